site_name: Fovea
site_dir: build/manual
strict: true
use_directory_urls: false
hooks: [tools/dev/manual/mkdocs_hook.py]
theme:
  name: readthedocs
  sticky_navigation: false
  highlightjs: false # the site loads nothing from elsewhere
extra_css: [docs/site.css]
markdown_extensions: [{codehilite: {noclasses: true, guess_lang: false}}, {toc: {permalink: true}}]
validation:
  omitted_files: warn
  absolute_links: warn
  unrecognized_links: warn
  anchors: warn
not_in_nav: /samples/*/
nav:
  - Fovea: README.md
  - Start:
      - docs/install.md
      - docs/first-pipeline.md
      - docs/first-plugin.md
      - docs/samples.md
      - docs/migrating.md
      - docs/mxvision.md
      - docs/troubleshooting.md
  - Pipelines:
      - docs/pipelines.md
      - docs/media.md
      - docs/live.md
      - docs/preprocessing.md
      - samples/README.md
  - Tasks:
      - docs/detection.md
      - docs/attention.md
      - docs/tracking.md
      - docs/analytics.md
      - docs/tasks.md
      - docs/ocr.md
      - docs/embeddings.md
      - docs/image-to-image.md
  - Outputs:
      - docs/results.md
      - docs/drawing.md
      - docs/recording.md
      - docs/notifications.md
      - docs/privacy.md
  - Models:
      - docs/models.md
      - docs/any-model.md
      - docs/convert.md
      - docs/measuring.md
  - Running a site:
      - docs/serve.md
      - docs/history.md
      - docs/gpu.md
      - docs/large-jobs.md
      - docs/deployment.md
  - Programming:
      - docs/python.md
      - docs/python-steps.md
      - docs/applications.md
      - docs/plugins.md
  - Reference:
      - docs/reference.md
      - docs/reference-commands.md
      - docs/reference-pipelines.md
      - docs/limits.md
      - docs/formats.md
      - docs/glossary.md
  - The project:
      - docs/performance.md
      - docs/testing.md
      - docs/architecture.md
      - CHANGELOG.md
