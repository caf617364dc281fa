# Recorded from fovea 0.1.0 by record_release.py. Do not edit.
callback.pipeline: |
  version: 1
  params: {input: null}
  streams:
    main:
    - decode: {uri: '${input}'}
    - {infer: yolox-nano}
    - boxes
    - output
docs/applications-1.c: |
  #include <fovea/fovea.h>

  #include <stdio.h>

  static fv_status detect(fv_manager *manager, const void *bytes, size_t size)
  {
      const char *text = "streams: {main: [input, infer: {model: yolox-nano}, boxes, output]}";
      FV_TRY(fv_manager_load_text(manager, text, NULL));
      FV_TRY(fv_manager_start(manager, "main"));
      const fv_input *picture = FV_OPTIONS(fv_input, .bytes = bytes, .byte_count = size);
      FV_TRY(fv_manager_send(manager, "main", picture, FV_FOREVER, NULL));

      fv_packet *result;
      FV_TRY(fv_manager_receive(manager, "main", FV_FOREVER, &result));
      if (fv_packet_frame(result)->error)
          puts(fv_packet_frame(result)->error);
      const fv_object *object;
      for (size_t i = 0; (object = fv_packet_object(result, i)); i++)
          printf("%s %.2f\n", object->label, object->score);
      fv_packet_free(result);
      return FV_OK;
  }

  int main(void)
  {
      static char bytes[1 << 24];
      const size_t size = fread(bytes, 1, sizeof bytes, stdin);
      fv_manager *manager = fv_manager_new();
      const fv_status status = detect(manager, bytes, size);
      if (status != FV_OK)
          fprintf(stderr, "%s\n", fv_error_message());
      fv_manager_free(manager);
      return status != FV_OK;
  }
docs/applications-2.c: |
  #include <fovea/fovea.h>

  #include <stdio.h>

  /* On the stream's own thread, so streams may call it at the same time. */
  static void print_count(const fv_packet *result, void *user)
  {
      const fv_frame *frame = fv_packet_frame(result);
      if (frame->index >= 0 && !frame->skipped && !frame->error)
          fprintf(user, "%s %ld: %zu\n", frame->stream, (long)frame->index,
                  fv_packet_object_count(result));
  }

  static fv_status run(fv_manager *manager, const char *file, const char *const *inputs)
  {
      FV_TRY(fv_manager_load_file(manager, file, FV_OPTIONS(fv_load_options, .inputs = inputs)));
      FV_TRY(fv_manager_on_result(manager, NULL, print_count, stdout));
      FV_TRY(fv_manager_start(manager, NULL));
      return fv_manager_wait(manager, NULL, FV_FOREVER);
  }

  int main(int argc, const char **argv)
  {
      if (argc < 2)
          return 2;
      fv_manager *manager = fv_manager_new();
      const fv_status status = run(manager, argv[1], argv + 2);
      if (status != FV_OK)
          fprintf(stderr, "%s\n", fv_error_message());
      fv_manager_free(manager);
      return status != FV_OK;
  }
docs/geometry-1.c: |
  #include <fovea/geometry.h>
  void example(fv_image *frame, float *input)
  {
  (void)!fv_image_to_tensor(frame,
                     FV_OPTIONS(fv_tensor_options, .width = 416, .height = 416, .color = FV_BGR,
                                .target = {0, 0, 416, 234}, .pad = {114, 114, 114}),
                     input);
  }
docs/mxvision-1.py: |
  from fovea.mxvision import MxDataInput, StreamManagerApi

  api = StreamManagerApi()  # takes models=, aipp_files= and device=
  api.InitManager()
  api.CreateMultipleStreamsFromFile(b"door.pipeline")

  sent = MxDataInput()
  with open("photo.jpg", "rb") as file:
      sent.data = file.read()
  unique_id = api.SendDataWithUniqueId(b"door", 0, sent)
  print(api.GetResultWithUniqueId(b"door", unique_id, 30000).data.decode())
  api.DestroyAllStreams()
docs/plugins-1.c: |
  #include <fovea/plugin.h>

  struct binarize {
      int32_t level;
  };

  static const fv_property properties[] = {
      FV_INT(struct binarize, level, .initial = 128, .min = 0, .max = 255,
             .help = "Lowest grey that turns white"),
  };

  static fv_status process(fv_node *node, void *state, fv_packet *packet)
  {
      const struct binarize *self = state;
      fv_pixels pixels;
      FV_TRY(fv_packet_edit_pixels(packet, FV_GRAY8, &pixels));

      const fv_plane *grey = &pixels.planes[0];
      for (int32_t y = 0; y < grey->height; y++) {
          uint8_t *row = grey->data + y * grey->stride;
          for (int32_t x = 0; x < grey->width; x++)
              row[x] = row[x] >= self->level ? 255 : 0;
      }
      return FV_OK;
  }

  FV_PLUGIN(.name = "binarize", .help = "Turn the image into a black and white mask",
            .needs = FV_IMAGE, .state_size = sizeof(struct binarize),
            .properties = FV_LIST(properties), .process = process);
docs/plugins-2.c: |
  #include <fovea/harness.h>

  #include <stdio.h>

  static fv_status print_events(fv_harness *harness)
  {
      for (int people = 0; people < 5; people++) {
          fv_packet *packet;
          FV_TRY(fv_harness_packet(harness, NULL, &packet));
          for (int i = 0; i < people; i++)
              fv_packet_add_object(packet, "person");
          FV_TRY(fv_harness_push(harness, packet));
          FV_TRY(fv_harness_pull(harness, &packet));
          if (fv_packet_event(packet, 0))
              printf("%s at %.2f s\n", fv_packet_event(packet, 0)->type, fv_packet_frame(packet)->time);
          fv_packet_free(packet);
      }
      return fv_harness_drain(harness);
  }

  int main(void)
  {
      fv_harness *harness;
      fv_status status = fv_harness_new("crowd: {at_least: 2, frames: 2}",
                                        FV_OPTIONS(fv_harness_options, .library = "custom.so"), &harness);
      if (status == FV_OK)
          status = print_events(harness);
      if (status != FV_OK)
          fprintf(stderr, "%s\n", fv_error_message());
      fv_harness_free(harness);
      return status != FV_OK;
  }
docs/python-1.py: |
  import fovea

  for result in fovea.run("pedestrian", input="clip.mp4", min_score=0.5):
      for person in result.objects:
          print(result.frame, person.label, person.score, person.box)
docs/python-2.py: |
  run = fovea.run("pedestrian", input=["door.mp4", "yard.mp4"], video="${stream}-seen.mp4")
  for name, statistics in run.wait().items():
      print(name, statistics.frames)
docs/python-3.py: |
  import cv2

  for result in fovea.run("pedestrian", input="clip.mp4"):
      pixels = result.image.bgr()
      for person in result.objects:
          x0, y0, x1, y1 = map(round, person.box)
          cv2.imwrite(f"person-{result.frame}-{person.id}.png", pixels[y0:y1, x0:x1])
docs/python-4.py: |
  from pathlib import Path

  with fovea.Manager() as manager:
      manager.load("streams: {main: [input, infer: {model: yolox-nano}, boxes, output]}")
      manager.start()

      manager.send("main", cv2.imread("photo.jpg"))
      print([found.label for found in manager.receive("main").objects])

      ticket = manager.submit("main", Path("photo.jpg").read_bytes())
      print([found.label for found in ticket.result(timeout=60).objects])
door.pipeline: '{"door": {"stream_config": {"deviceId": "0"}, "appsrc0": {"factory": "appsrc", "next":
  "imagedecoder0"}, "imagedecoder0": {"factory": "mxpi_imagedecoder", "next": "imageresize0"}, "imageresize0":
  {"factory": "mxpi_imageresize", "next": "tensorinfer0"}, "tensorinfer0": {"factory": "mxpi_tensorinfer",
  "props": {"modelPath": "models/yolox-nano.om"}, "next": "objectpostprocessor0"}, "objectpostprocessor0":
  {"factory": "mxpi_objectpostprocessor", "props": {"postProcessLibPath": "/opt/mx/libyolov3postprocess.so",
  "postProcessConfigContent": {}}, "next": "dataserialize0"}, "dataserialize0": {"factory": "mxpi_dataserialize",
  "props": {"outputDataKeys": "objectpostprocessor0"}, "next": "appsink0"}, "appsink0": {"factory": "appsink"}}}'
glow/.gitignore: |
  build/
  out/
glow/CMakeLists.txt: |
  cmake_minimum_required(VERSION 3.22)
  project(glow LANGUAGES C)

  set(CMAKE_C_STANDARD 11)
  set(CMAKE_C_VISIBILITY_PRESET hidden)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE RelWithDebInfo)
  endif()
  add_compile_options(-Wall -Wextra)

  # The hint is the Fovea that wrote this project. CMAKE_PREFIX_PATH names another.
  find_package(Fovea REQUIRED HINTS [==[@PREFIX@]==])

  add_library(plugin MODULE glow.c)
  target_link_libraries(plugin PRIVATE Fovea::fovea)
  set_target_properties(plugin PROPERTIES PREFIX "" OUTPUT_NAME "glow")

  enable_testing()
  add_executable(test_glow test_glow.c)
  target_link_libraries(test_glow PRIVATE Fovea::fovea)
  add_test(NAME "glow" COMMAND test_glow $<TARGET_FILE:plugin>)
glow/Makefile: "# Short for the CMake commands.\n.PHONY: all test\nall:\n\tcmake -S . -B build\n\tcmake\
  \ --build build\n\ntest: all\n\tctest --test-dir build --output-on-failure\n"
glow/README.md: |
  # glow

  A Fovea plugin. It brightens the image, until you change `glow.c`.

  | Command | Does |
  |---|---|
  | `make` | builds `build/glow.so`, with CMake |
  | `fovea run glow.pipeline photo.jpg` | runs it, and writes the pictures to `out/` |
  | `make test` | runs `test_glow.c`: a test of its own, and the rules for all plugins |
  | `fovea test-plugin build/glow.so` | reports on each of those rules, even after a crash |
glow/glow.c: |
  #include <fovea/plugin.h>

  /* Each step of each stream has one of these, zeroed, with the properties filled in. */
  struct state {
      int32_t amount;
  };

  static const fv_property properties[] = {
      FV_INT(struct state, amount, .initial = 40, .min = 0, .max = 255,
             .help = "How much to add to each colour"),
  };

  static fv_status process(fv_node *node, void *state, fv_packet *packet)
  {
      (void)node;
      const struct state *self = state;
      fv_pixels pixels;
      FV_TRY(fv_packet_edit_pixels(packet, FV_RGB, &pixels));

      const fv_plane *rgb = &pixels.planes[0];
      for (int32_t y = 0; y < rgb->height; y++) {
          uint8_t *row = rgb->data + y * rgb->stride;
          for (int32_t x = 0; x < rgb->width * 3; x++)
              row[x] = row[x] + self->amount > 255 ? 255 : row[x] + self->amount;
      }
      return FV_OK;
  }

  FV_PLUGIN(.name = "glow", .help = "Brighten the image", .needs = FV_IMAGE,
            .state_size = sizeof(struct state), .properties = FV_LIST(properties),
            .process = process);
glow/glow.pipeline: |
  version: 1
  plugins: [build/glow.so]
  params:
    input:  # a picture, a folder or a video
    output: "out/{stem}-{frame}.jpg"
  streams:
    main:
      - decode: {uri: "${input}"}
      - glow: {amount: 60}
      - write_images: {path: "${output}"}
glow/test_glow.c: |
  /* Tests the plugin alone, with no pipeline. The argument is its library. */
  #include <fovea/harness.h>

  #include <stdio.h>

  static fv_status brightens(const fv_harness_options *options)
  {
      fv_harness *harness;
      FV_TRY(fv_harness_new("glow: {amount: 10}", options, &harness));

      uint8_t rgb[] = {0, 100, 250};
      fv_image *image;
      FV_TRY(fv_image_wrap(&(fv_image_info){.format = FV_RGB, .width = 1, .height = 1},
                           (uint8_t *[]){rgb}, (ptrdiff_t[]){sizeof rgb}, NULL, NULL, &image));
      fv_packet *packet;
      FV_TRY(fv_harness_packet(harness, FV_OPTIONS(fv_harness_frame, .image = image), &packet));
      fv_image_unref(image);

      FV_TRY(fv_harness_push(harness, packet));
      FV_TRY(fv_harness_pull(harness, &packet));

      fv_pixels pixels;
      FV_TRY(fv_image_pixels(fv_packet_image(packet, NULL), &pixels));
      const uint8_t *got = pixels.planes[0].data;
      fv_status status = FV_OK;
      if (got[0] != 10 || got[1] != 110 || got[2] != 255)
          status = fv_fail(FV_FAILED, "the pixel is %d %d %d", got[0], got[1], got[2]);
      fv_packet_free(packet);
      fv_harness_free(harness);
      return status;
  }

  int main(int argc, char **argv)
  {
      const fv_harness_options *options =
          FV_OPTIONS(fv_harness_options, .library = argc > 1 ? argv[1] : "build/glow.so");
      const fv_conformance_options *rules = FV_OPTIONS(fv_conformance_options, .harness = options);
      if (brightens(options) == FV_OK && fv_conformance_check("glow", rules) == FV_OK)
          return 0;
      fprintf(stderr, "%s\n", fv_error_message());
      return 1;
  }
pipelines/faces.pipeline: |
  # Finds people, and then the face of each in a crop of its own, which keeps a small face's detail.
  #
  #   fovea run faces clip.mp4 --set video=annotated.mp4
  version: 1
  params:
    input: # a video, a picture, a folder, a glob, an address or a camera
    json: "-" # where the results go: a file, or "-" for standard output
    video: "" # where an annotated video goes; empty for none
    duration: "" # how much of a video to read, such as 30s; empty for all
  streams:
    faces:
      - decode: {uri: "${input}", duration: "${duration}"}
      - infer: {name: people, model: yolox-nano}
      - boxes: {labels: [person], min_score: 0.4}
      - infer:
          name: faces
          model: yunet
          objects: [person]
          margin: 0.1
          min_size: 16
          input: {width: 256, height: 256}
      - boxes: {min_score: 0.5, max_objects: 1}
      - write_json: {path: "${json}", enabled: "${json}"}
      - draw: {enabled: "${video}"}
      - write_video: {path: "${video}", enabled: "${video}"}
pipelines/low-light.pipeline: |
  # Finds objects in dim footage, by lifting the contrast of each part of the frame first.
  # docs/filters.md measures what that gains, beside other choices.
  #
  #   fovea run low-light.pipeline night.mp4 --set video=annotated.mp4
  version: 1
  params:
    input: # a video, a picture, a folder, a glob, an address or a camera
    model: yolox-nano
    json: "-" # where the results go: a file, or "-" for standard output
    video: "" # where an annotated video goes; empty for none
    min_score: 0.4
    duration: "" # how much of a video to read, such as 30s; empty for all
  streams:
    low-light:
      - decode: {uri: "${input}", duration: "${duration}"}
      - clahe: {name: lifted, clip_limit: 4}
      - infer: {model: "${model}"}
      - boxes: {min_score: "${min_score}"}
      - write_json: {path: "${json}", enabled: "${json}"}
      - draw: {image: lifted, enabled: "${video}"}
      - write_video: {path: "${video}", enabled: "${video}"}
pipelines/mask-alert.pipeline: |
  # Raises one alert for each face that stays bare.
  #
  #   fovea run mask-alert.pipeline entrance.mp4 --set 'snapshots=bare/{frame}.jpg'
  version: 1
  params:
    input: # a video, an address or a camera
    for: 1s # how long a face must be bare
    min_height: 0.08 # of a face, as a fraction of the frame; the model misjudges smaller ones
    min_score: 0.7 # that a face needs to start a track
    model: face-mask
    alerts: "-" # where the alerts go: a file, or "-" for standard output
    snapshots: "" # where a picture of each alert goes; empty for none
    video: "" # where an annotated video goes; empty for none
  streams:
    masks:
      - decode: {uri: "${input}"}
      - infer: {model: "${model}"}
      - boxes: {min_score: 0.3, iou: 0.3}
      - track: {min_score: "${min_score}"}
      - alert: {name: bare_face, objects: [no_mask], min_height: "${min_height}", for: "${for}"}
      - write_json: {path: "${alerts}", enabled: "${alerts}", when: alert}
      - draw: {enabled: "${video}${snapshots}"}
      - write_images: {path: "${snapshots}", enabled: "${snapshots}", when: alert}
      - write_video: {path: "${video}", enabled: "${video}"}
pipelines/mask.pipeline: |
  # Finds faces, and tells those with a mask from those without.
  #
  #   fovea run mask.pipeline clip.mp4 --set video=annotated.mp4
  version: 1
  params:
    input: # a video, a picture, a folder, a glob, an address or a camera
    model: face-mask
    json: "-" # where the results go: a file, or "-" for standard output
    video: "" # where an annotated video goes; empty for none
    min_score: 0.5
    duration: "" # how much of a video to read, such as 30s; empty for all
  streams:
    mask:
      - decode: {uri: "${input}", duration: "${duration}"}
      - infer: {model: "${model}"}
      - boxes: {min_score: "${min_score}", iou: 0.3}
      - write_json: {path: "${json}", enabled: "${json}"}
      - draw: {enabled: "${video}"}
      - write_video: {path: "${video}", enabled: "${video}"}
pipelines/pedestrian.pipeline: |
  # Finds people.
  #
  #   fovea run pedestrian.pipeline clip.mp4 --set video=annotated.mp4
  version: 1
  params:
    input: # a video, a picture, a folder, a glob, an address or a camera
    model: yolox-nano
    json: "-" # where the results go: a file, or "-" for standard output
    video: "" # where an annotated video goes; empty for none
    min_score: 0.4
    duration: "" # how much of a video to read, such as 30s; empty for all
  streams:
    pedestrian:
      - decode: {uri: "${input}", duration: "${duration}"}
      - infer: {model: "${model}"}
      - boxes: {labels: [person], min_score: "${min_score}"}
      - write_json: {path: "${json}", enabled: "${json}"}
      - draw: {enabled: "${video}"}
      - write_video: {path: "${video}", enabled: "${video}"}
pipelines/people-count.pipeline: |
  # Counts the people who go in and out through a door.
  #
  #   fovea run people-count.pipeline clip.mp4 --set 'line=[[0.2, 0.6], [0.8, 0.6]]'
  version: 1
  params:
    input: # a video, an address or a camera
    line: [[0, 0.5], [1, 0.5]] # on the floor; from left to right, going down the frame is `in`
    period: 1m # of each count
    every: 1 # run the model on one in this many frames
    model: yolox-nano
    counts: "-" # where the counts go: a file, or "-" for standard output
    json: "" # where every frame's results go; empty for nowhere
    video: "" # where an annotated video goes; empty for none
  streams:
    people:
      - decode: {uri: "${input}"}
      - every: "${every}"
      - infer: {model: "${model}"}
      - boxes: {labels: [person], min_score: 0.1}
      - track
      - lines: {name: door, points: "${line}"}
      - count: {of: door, period: "${period}"}
      - write_json: {path: "${counts}", enabled: "${counts}", when: count}
      - write_json: {path: "${json}", enabled: "${json}"}
      - draw: {enabled: "${video}"}
      - write_video: {path: "${video}", enabled: "${video}"}
pipelines/vehicle-count.pipeline: |
  # Counts vehicles by kind and direction.
  #
  #   fovea run vehicle-count.pipeline road.mp4 --set directions=south,north
  version: 1
  params:
    input: # a video, an address or a camera
    line: [[0, 0.6], [1, 0.6]] # across the road
    directions: [towards, away] # for a line from left to right: down the frame, and up it
    period: 1m # of each count
    every: 1 # run the model on one in this many frames
    model: yolox-nano
    counts: "-" # where the counts go: a file, or "-" for standard output
    json: "" # where every frame's results go; empty for nowhere
    video: "" # where an annotated video goes; empty for none
  streams:
    vehicles:
      - decode: {uri: "${input}"}
      - every: "${every}"
      - infer: {model: "${model}"}
      - boxes: {labels: [car, truck, bus, motorcycle, bicycle], min_score: 0.1}
      - track
      - lines: {name: road, points: "${line}", directions: "${directions}"}
      - count: {of: road, period: "${period}"}
      - write_json: {path: "${counts}", enabled: "${counts}", when: count}
      - write_json: {path: "${json}", enabled: "${json}"}
      - draw: {enabled: "${video}"}
      - write_video: {path: "${video}", enabled: "${video}"}
pipelines/vehicle.pipeline: |
  # Finds road vehicles, each with its kind.
  #
  #   fovea run vehicle.pipeline clip.mp4 --set video=annotated.mp4
  version: 1
  params:
    input: # a video, a picture, a folder, a glob, an address or a camera
    model: yolox-nano
    json: "-" # where the results go: a file, or "-" for standard output
    video: "" # where an annotated video goes; empty for none
    min_score: 0.4
    duration: "" # how much of a video to read, such as 30s; empty for all
  streams:
    vehicle:
      - decode: {uri: "${input}", duration: "${duration}"}
      - infer: {model: "${model}"}
      - boxes: {labels: [car, truck, bus, motorcycle, bicycle], min_score: "${min_score}"}
      - write_json: {path: "${json}", enabled: "${json}"}
      - draw: {enabled: "${video}"}
      - write_video: {path: "${video}", enabled: "${video}"}
samples/c-app/CMakeLists.txt: |
  cmake_minimum_required(VERSION 3.22)
  project(detect LANGUAGES C)

  find_package(Fovea 0.1 REQUIRED)
  find_package(Threads REQUIRED)

  add_executable(detect detect.c)
  target_link_libraries(detect PRIVATE Fovea::fovea Threads::Threads)
samples/c-app/detect.c: |
  /* Four threads share one stream. Each sends JPEGs, and gets their results back by ticket. */
  #include <fovea/fovea.h>

  #include <errno.h>
  #include <pthread.h>
  #include <stdatomic.h>
  #include <stdio.h>
  #include <stdlib.h>
  #include <string.h>
  #include <sys/stat.h>

  #define THREADS 4

  struct job {
      fv_manager *manager;
      char **paths;
      int path_count;
      atomic_int next, failures;
  };

  static fv_status read_file(const char *path, void **bytes, size_t *size)
  {
      FILE *file = fopen(path, "rb");
      struct stat facts;
      *size = file && stat(path, &facts) == 0 ? (size_t)facts.st_size : 0;
      *bytes = file ? malloc(*size + 1) : NULL;
      const bool read = *bytes && fread(*bytes, 1, *size, file) == *size;
      const fv_status status = read ? FV_OK : fv_fail(FV_BAD_DATA, "%s", strerror(errno));
      if (file)
          fclose(file);
      return status;
  }

  static fv_status send_file(fv_manager *manager, const char *path, fv_ticket **ticket)
  {
      void *bytes;
      size_t size;
      fv_status status = read_file(path, &bytes, &size);
      if (status == FV_OK) {
          const fv_input *input =
              FV_OPTIONS(fv_input, .bytes = bytes, .byte_count = size, .source = path);
          status = fv_manager_send(manager, "main", input, FV_FOREVER, ticket);
      }
      free(bytes); /* the send has copied them */
      return status;
  }

  /* A corrupt picture still has a result, which says what was wrong. The stream carries on. */
  static fv_status print_result(const fv_packet *result)
  {
      const fv_frame *frame = fv_packet_frame(result);
      if (frame->error)
          return fv_fail(FV_BAD_DATA, "%s", frame->error);
      const fv_object *object;
      for (size_t i = 0; (object = fv_packet_object(result, i)); i++)
          printf("%s: %s %.2f at %.0f %.0f %.0f %.0f\n", frame->source, object->label, object->score,
                 object->box.x0, object->box.y0, object->box.x1, object->box.y1);
      return FV_OK;
  }

  static fv_status detect(fv_manager *manager, const char *path)
  {
      fv_ticket *ticket;
      FV_TRY(send_file(manager, path, &ticket));
      fv_packet *result;
      fv_status status = fv_ticket_wait(ticket, FV_FOREVER, &result);
      if (status == FV_OK)
          status = print_result(result);
      fv_packet_free(result);
      fv_ticket_free(ticket);
      return status;
  }

  static void *work(void *data)
  {
      struct job *job = data;
      for (int i; (i = job->next++) < job->path_count;) {
          if (detect(job->manager, job->paths[i]) != FV_OK) {
              fprintf(stderr, "%s: %s\n", job->paths[i], fv_error_message());
              job->failures++;
          }
      }
      return NULL;
  }

  static fv_status run(struct job *job, const char *pipeline)
  {
      FV_TRY(fv_manager_load_file(job->manager, pipeline, NULL));
      FV_TRY(fv_manager_start(job->manager, "main"));
      pthread_t threads[THREADS];
      int started = 0;
      while (started < THREADS && pthread_create(&threads[started], NULL, work, job) == 0)
          started++;
      for (int i = 0; i < started; i++)
          pthread_join(threads[i], NULL);
      if (started == 0)
          return fv_fail(FV_FAILED, "cannot start a thread");
      return fv_manager_drain(job->manager, "main", FV_FOREVER);
  }

  int main(int argc, char **argv)
  {
      if (argc < 3) {
          fprintf(stderr, "Usage: detect PIPELINE PICTURE...\n");
          return 2;
      }
      struct job job = {.manager = fv_manager_new(), .paths = argv + 2, .path_count = argc - 2};
      const fv_status status = run(&job, argv[1]);
      if (status != FV_OK)
          fprintf(stderr, "%s\n", fv_error_message());
      fv_manager_free(job.manager);
      return status != FV_OK || job.failures;
  }
samples/c-app/detect.pipeline: |
  # The application sends pictures to `input`, and gets their results from `output`.
  version: 1
  params:
    model: yolox-nano
  streams:
    main:
      - input
      - infer: {model: "${model}"}
      - boxes: {min_score: 0.4}
      - output
samples/custom-plugin/CMakeLists.txt: |
  cmake_minimum_required(VERSION 3.22)
  project(custom_plugin LANGUAGES C)
  option(WITH_CUDA "Build the plugin that has a CUDA kernel, if nvcc is found" ON)

  set(CMAKE_C_VISIBILITY_PRESET hidden)
  if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release)
  endif()
  if(NOT TARGET Fovea::fovea)
    find_package(Fovea REQUIRED HINTS ${CMAKE_CURRENT_SOURCE_DIR}/../../build)
  endif()

  # One library holds any number of plugins and decoders, a source file each.
  add_library(custom MODULE sepia.c crowd.c peaks.c)
  target_link_libraries(custom PRIVATE Fovea::fovea)
  set_target_properties(custom PROPERTIES PREFIX "")

  if(WITH_CUDA)
    include(CheckLanguage)
    check_language(CUDA)
  endif()
  if(WITH_CUDA AND CMAKE_CUDA_COMPILER)
    enable_language(CUDA)
    add_library(solarize MODULE solarize.c solarize_kernel.cu)
    target_link_libraries(solarize PRIVATE Fovea::fovea)
    set_target_properties(solarize PROPERTIES PREFIX "")
  endif()
samples/custom-plugin/crowd.c: |
  /* A step that keeps state from frame to frame, has a list property and raises events. */
  #include <fovea/plugin.h>

  #include <stdio.h>

  struct crowd {
      fv_texts objects;
      int32_t at_least, frames;

      bool crowded;
      int32_t frames_otherwise; /* in a row, that said the opposite of `crowded` */
  };

  static const fv_property properties[] = {
      FV_LABELS(struct crowd, objects, .help = "The labels to count; by default all"),
      FV_INT(struct crowd, at_least, .initial = 5, .min = 1, .max = 10000,
             .help = "How many make a crowd"),
      FV_INT(struct crowd, frames, .initial = 3, .min = 1, .max = 10000,
             .help = "How many frames in a row must agree, so that one missed object is no event"),
  };

  /* Skipped and failed frames say nothing of the crowd. Core keeps them away by default. */
  static fv_status process(fv_node *node, void *state, fv_packet *packet)
  {
      (void)node;
      struct crowd *self = state;
      int32_t count = 0;
      const fv_object *object;
      for (size_t i = 0; (object = fv_packet_object(packet, i)); i++)
          count += fv_labels_include(self->objects, object->label);

      const bool crowded = count >= self->at_least;
      if (crowded == self->crowded || fv_packet_frame(packet)->discontinuity)
          self->frames_otherwise = 0;
      if (crowded == self->crowded || ++self->frames_otherwise < self->frames)
          return FV_OK;
      self->crowded = crowded;
      self->frames_otherwise = 0;

      char data[32];
      snprintf(data, sizeof data, "{\"count\": %d}", count);
      return fv_packet_add_event(
          packet, FV_OPTIONS(fv_event, .type = crowded ? "gathered" : "dispersed", .data = data));
  }

  FV_PLUGIN(.name = "crowd", .help = "Raise an event when a crowd gathers, and when it disperses",
            .needs = FV_OBJECTS, .makes = FV_EVENTS, .events = FV_CHOICES("gathered", "dispersed"),
            .state_size = sizeof(struct crowd), .properties = FV_LIST(properties),
            .process = process);
samples/custom-plugin/custom.pipeline: |
  # Finds people, says when a crowd gathers, and saves a sepia picture of each crowd.
  version: 1
  plugins: ["${library}"]
  params:
    input:
    library: build/custom.so
    model: yolox-nano
    label: person
    pictures: "out/{frame}.jpg"
  streams:
    main:
      - decode: {uri: "${input}"}
      - infer: {model: "${model}"}
      - boxes
      - crowd: {objects: ["${label}"], at_least: 3}
      - write_json
      - sepia: {when: gathered}
      - write_images: {path: "${pictures}", when: gathered}
samples/custom-plugin/peaks.c: |
  /* A decoder, for models that mark each object's centre in a heat map, as CenterNet does.
   * They give scores as [1, classes, rows, columns], then widths and heights as [1, 2, rows,
   * columns]. `boxes` does the rest: labels, thresholds, and the way back to the source image. */
  #include <fovea/plugin.h>

  struct peaks {
      int32_t radius;
  };

  static const fv_property properties[] = {
      FV_INT(struct peaks, radius, .initial = 1, .min = 0, .max = 8,
             .help = "A centre has no higher score within this many cells"),
  };

  static bool is_maps(const fv_tensor *tensor)
  {
      return tensor->dtype == FV_FLOAT32 && tensor->rank == 4 && tensor->shape[0] == 1;
  }

  static bool is_peak(const float *map, int64_t rows, int64_t columns, int64_t cell, int32_t radius)
  {
      for (int64_t y = cell / columns - radius; y <= cell / columns + radius; y++) {
          for (int64_t x = cell % columns - radius; x <= cell % columns + radius; x++) {
              if (y >= 0 && y < rows && x >= 0 && x < columns && map[y * columns + x] > map[cell])
                  return false;
          }
      }
      return true;
  }

  static fv_status decode(const void *state, const fv_inference *inference,
                          const fv_candidate_sink *sink)
  {
      const struct peaks *self = state;
      const fv_tensor *heat = inference->tensors, *sizes = heat + 1;
      if (inference->tensor_count != 2 || !is_maps(heat) || !is_maps(sizes) || sizes->shape[1] != 2 ||
          sizes->shape[2] != heat->shape[2] || sizes->shape[3] != heat->shape[3])
          return fv_fail(FV_FAILED, "it needs float32 outputs of [1, classes, rows, columns] and "
                                    "[1, 2, rows, columns]");

      const int64_t rows = heat->shape[2], columns = heat->shape[3], cells = rows * columns;
      const float across = (float)inference->input_width / (float)columns;
      const float down = (float)inference->input_height / (float)rows;
      const float *widths = sizes->data, *heights = widths + cells;
      for (int32_t class_id = 0; class_id < heat->shape[1]; class_id++) {
          const float *map = (const float *)heat->data + class_id * cells;
          for (int64_t cell = 0; cell < cells; cell++) {
              if (!(map[cell] > sink->min_score) || !is_peak(map, rows, columns, cell, self->radius))
                  continue;
              const int64_t row = cell / columns, column = cell % columns;
              const float x = (float)column + 0.5f, y = (float)row + 0.5f;
              const fv_box box = {(x - widths[cell] / 2) * across, (y - heights[cell] / 2) * down,
                                  (x + widths[cell] / 2) * across, (y + heights[cell] / 2) * down};
              sink->add(sink->user, FV_OPTIONS(fv_candidate, .box = box, .score = map[cell],
                                               .class_id = class_id));
          }
      }
      return FV_OK;
  }

  FV_DECODER(.name = "peaks", .help = "Centres in a heat map, with sizes in cells", .distinct = true,
             .state_size = sizeof(struct peaks), .properties = FV_LIST(properties), .decode = decode);
samples/custom-plugin/sepia.c: |
  /* An image filter. */
  #include <fovea/plugin.h>

  struct sepia {
      int32_t warmth;
  };

  static const fv_property properties[] = {
      FV_INT(struct sepia, warmth, .initial = 30, .min = 0, .max = 100,
             .help = "How far red goes above grey, and blue below it"),
  };

  static fv_status process(fv_node *node, void *state, fv_packet *packet)
  {
      (void)node;
      const struct sepia *self = state;
      fv_pixels pixels;
      FV_TRY(fv_packet_edit_pixels(packet, FV_RGB, &pixels));

      const fv_plane *plane = &pixels.planes[0];
      for (int32_t y = 0; y < plane->height; y++) {
          uint8_t *rgb = plane->data + y * plane->stride;
          for (int32_t x = 0; x < plane->width; x++, rgb += 3) {
              const int32_t grey = (rgb[0] + 2 * rgb[1] + rgb[2]) / 4;
              rgb[0] = grey + self->warmth > 255 ? 255 : grey + self->warmth;
              rgb[1] = grey;
              rgb[2] = grey < self->warmth ? 0 : grey - self->warmth;
          }
      }
      return FV_OK;
  }

  FV_PLUGIN(.name = "sepia", .help = "Tint the image like an old photograph", .needs = FV_IMAGE,
            .flags = FV_PARALLEL | FV_STATELESS, .state_size = sizeof(struct sepia),
            .properties = FV_LIST(properties), .process = process);
samples/custom-plugin/solarize.c: |
  /* A step with a CUDA kernel, and the same work for a machine that has no GPU. */
  #include "solarize.h"

  #include <fovea/plugin.h>

  struct solarize {
      int32_t level;
  };

  static const fv_property properties[] = {
      FV_INT(struct solarize, level, .initial = 128, .min = 0, .max = 255,
             .help = "The lowest value that is inverted"),
  };

  static fv_status process(fv_node *node, void *state, fv_packet *packet)
  {
      const struct solarize *self = state;
      fv_queue *queue = fv_node_queue(node);
      fv_image *copy;
      fv_pixels pixels;
      FV_TRY(fv_image_copy_on(queue, fv_packet_image(packet, NULL), &copy, &pixels));
      fv_packet_set_image(packet, copy, NULL);

      /* The luma of YUV, or else every channel. */
      const fv_plane plane = pixels.planes[0];
      if (queue)
          return solarize_on_gpu(queue, plane, self->level);
      for (int32_t y = 0; y < plane.height; y++) {
          uint8_t *row = plane.data + y * plane.stride;
          for (int32_t x = 0; x < plane.width * plane.channels; x++)
              row[x] = row[x] >= self->level ? 255 - row[x] : row[x];
      }
      return FV_OK;
  }

  FV_PLUGIN(.name = "solarize", .help = "Invert the bright parts of the image", .needs = FV_IMAGE,
            .flags = FV_ON_DEVICE | FV_STATELESS, .state_size = sizeof(struct solarize),
            .properties = FV_LIST(properties), .process = process);
samples/custom-plugin/solarize.h: |
  #ifndef SOLARIZE_H
  #define SOLARIZE_H

  #include <fovea/device.h>

  FV_BEGIN_DECLS

  /* Puts the work on the queue, and does not wait for it. */
  fv_status solarize_on_gpu(fv_queue *queue, fv_plane plane, int32_t level);

  FV_END_DECLS

  #endif
samples/custom-plugin/solarize_kernel.cu: |
  #include "solarize.h"

  #include <cuda_runtime.h>

  static __global__ void solarize(uint8_t *data, ptrdiff_t stride, int32_t row_bytes, int32_t level)
  {
      const int32_t x = blockIdx.x * blockDim.x + threadIdx.x;
      if (x >= row_bytes)
          return;
      uint8_t *value = data + blockIdx.y * stride + x;
      if (*value >= level)
          *value = 255 - *value;
  }

  fv_status solarize_on_gpu(fv_queue *queue, fv_plane plane, int32_t level)
  {
      const int32_t row_bytes = plane.width * plane.channels, threads = 256;
      cudaLaunchConfig_t config = {};
      config.gridDim = dim3((row_bytes + threads - 1) / threads, plane.height);
      config.blockDim = dim3(threads);
      config.stream = static_cast<cudaStream_t>(fv_queue_cuda_stream(queue));

      /* A step is not always called on the same thread, so it chooses its GPU each time. */
      cudaError_t error = cudaSetDevice(fv_queue_device(queue));
      if (error == cudaSuccess)
          error = cudaLaunchKernelEx(&config, solarize, plane.data, plane.stride, row_bytes, level);
      return error == cudaSuccess ? FV_OK : fv_fail(FV_FAILED, "%s", cudaGetErrorString(error));
  }
samples/mask/photos.pipeline: |
  # Marks the bare faces in a folder of pictures.
  version: 1
  params:
    input:
    out: # the folder for the results
  streams:
    photos:
      - decode: {uri: "${input}"}
      - infer: {model: face-mask}
      - boxes: {labels: [no_mask], min_score: 0.7, iou: 0.3}
      - write_json: {path: "${out}/faces.jsonl"}
      - draw
      - write_images: {path: "${out}/{stem}.jpg"}
samples/pedestrian/doorway.pipeline: |
  # Finds people in one part of the frame.
  #
  #   fovea run doorway.pipeline clip.mp4 --set x=200 --set y=0
  version: 1
  params: {input: , x: 0, y: 0, width: 416, height: 416}
  streams:
    doorway:
      - decode: {uri: "${input}"}
      - crop: {x: "${x}", y: "${y}", width: "${width}", height: "${height}"}
      - infer: {model: yolox-nano}
      - boxes: {labels: [person], min_score: 0.4}
      - write_json
samples/python/count_people.py: |
  """Prints the most people that each video shows at once, and when."""

  import sys

  import fovea

  if len(sys.argv) < 2:
      sys.exit("Usage: count_people.py VIDEO...")

  busiest: dict[str, tuple[int, float]] = {}
  for result in fovea.run("pedestrian", input=sys.argv[1:]):
      if result.error or result.source is None:
          continue
      if result.source not in busiest or len(result.objects) > busiest[result.source][0]:
          busiest[result.source] = len(result.objects), result.time or 0

  for source, (people, time) in sorted(busiest.items()):
      print(f"{source}: {people} at {time:.1f} s")
samples/python/label_pictures.py: |
  """Prints what is in each picture. Four threads share one stream, as a web server's would."""

  import sys
  from concurrent.futures import ThreadPoolExecutor
  from pathlib import Path

  import fovea

  PIPELINE = """
  streams:
    pictures:
      - input
      - infer: {model: yolox-nano}
      - boxes: {min_score: 0.4}
      - output
  """

  with fovea.Manager() as manager, ThreadPoolExecutor(4) as threads:
      manager.load(PIPELINE)
      manager.start()

      def describe(path: str) -> str:
          result = manager.submit("pictures", Path(path).read_bytes(), source=path).result()
          labels = ", ".join(found.label for found in result.objects)
          return f"{path}: {result.error or labels or 'nothing'}"

      for line in threads.map(describe, sys.argv[1:]):
          print(line)
samples/vehicle/by-kind.pipeline: |
  # Sorts vehicles into two files, from one run of the model.
  version: 1
  params:
    input:
    out: # the folder for the results
  streams:
    road:
      - decode: {uri: "${input}"}
      - infer: {model: yolox-nano}

      - boxes: {name: heavy, labels: [truck, bus], min_score: 0.4}
      - write_json: {path: "${out}/heavy.jsonl"}

      - boxes: {name: light, from: infer, labels: [motorcycle, bicycle], min_score: 0.25}
      - write_json: {path: "${out}/two-wheelers.jsonl"}

      - draw: {from: [heavy, light]}
      - write_video: {path: "${out}/both.mp4"}
