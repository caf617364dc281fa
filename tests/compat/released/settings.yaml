# Recorded from fovea 0.1.0 by record_release.py. Do not edit.
slow.pipeline: |
  version: 1
  params: {careful: true}
  streams:
    main:
    - counter: {frames: 8}
    - act: {name: slow, action: wait, seconds: 0.07, enabled: '${careful}'}
    - act: {name: finder}
    - write_json: {path: careful.jsonl, enabled: '${careful}'}
    - write_json
slow.settings: |
  # From 'fovea tune' on 1 cores: 647.48 times as fast (23880.6 against 37.4 frames a second); agreement 100.00 against 100.00
  careful=false
