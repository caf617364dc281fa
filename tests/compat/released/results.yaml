# Recorded from fovea 0.1.0 by record_release.py. Do not edit.
./detect samples/c-app/detect.pipeline photo.jpg: ['photo.jpg: person 0.90 at 16 16 48 48']
./one-picture <photo.jpg: [person 0.90]
./plugin-test: [gathered at 0.12 s]
./with-callback callback.pipeline photo.jpg: ['main 0: 1']
? cp pipelines/pedestrian.pipeline pedestrian; cp clip.mp4 door.mp4; cp clip.mp4 yard.mp4; cat docs/python-?.py
  | python; ls person-* *-seen.mp4
: ['0 person 0.8999999761581421 Box(x0=8.0, y0=4.0, x1=40.0, y1=44.0)', '1 person 0.8999999761581421 Box(x0=8.0,
    y0=12.0, x1=40.0, y1=52.0)', '2 person 0.8999999761581421 Box(x0=8.0, y0=20.0, x1=40.0, y1=60.0)',
  '3 person 0.8999999761581421 Box(x0=8.0, y0=28.0, x1=40.0, y1=68.0)', '4 person 0.8999999761581421 Box(x0=8.0,
    y0=36.0, x1=40.0, y1=76.0)', '5 person 0.8999999761581421 Box(x0=8.0, y0=44.0, x1=40.0, y1=84.0)',
  door 6, yard 6, '[''person'']', '[''person'']', door-seen.mp4, person-0-1.png, person-1-1.png, person-2-1.png,
  person-3-1.png, person-4-1.png, person-5-1.png, yard-seen.mp4]
cp pipelines/pedestrian.pipeline pedestrian; python samples/python/count_people.py clip.mp4: ['clip.mp4:
    1 at 0.0 s']
fovea run door.pipeline photo.jpg:
- MxpiObject:
  - classVec:
    - classId: 0
      className: person
      confidence: 0.899999976
      headerVec: []
    x0: 16.0
    x1: 48.0
    y0: 16.0
    y1: 48.0
fovea run pipelines/faces.pipeline clip.mp4:
- frame: 0
  height: 128
  objects:
  - box: [8.0, 4.0, 40.0, 44.0]
    children:
    - box: [7.9, 3.9, 40.0, 44.1]
      class: 0
      label: face
      score: 0.9
    class: 0
    label: person
    score: 0.9
  source: clip.mp4
  stream: faces
  time: 0.0
  width: 128
- frame: 1
  height: 128
  objects:
  - box: [8.0, 12.0, 40.0, 52.0]
    children:
    - box: [7.9, 11.9, 40.0, 52.1]
      class: 0
      label: face
      score: 0.9
    class: 0
    label: person
    score: 0.9
  source: clip.mp4
  stream: faces
  time: 0.25
  width: 128
- frame: 2
  height: 128
  objects:
  - box: [8.0, 20.0, 40.0, 60.0]
    children:
    - box: [7.9, 19.9, 40.0, 60.1]
      class: 0
      label: face
      score: 0.9
    class: 0
    label: person
    score: 0.9
  source: clip.mp4
  stream: faces
  time: 0.5
  width: 128
- frame: 3
  height: 128
  objects:
  - box: [8.0, 28.0, 40.0, 68.0]
    children:
    - box: [7.9, 27.9, 40.0, 68.1]
      class: 0
      label: face
      score: 0.9
    class: 0
    label: person
    score: 0.9
  source: clip.mp4
  stream: faces
  time: 0.75
  width: 128
- frame: 4
  height: 128
  objects:
  - box: [8.0, 36.0, 40.0, 76.0]
    children:
    - box: [7.9, 35.9, 40.0, 76.1]
      class: 0
      label: face
      score: 0.9
    class: 0
    label: person
    score: 0.9
  source: clip.mp4
  stream: faces
  time: 1.0
  width: 128
- frame: 5
  height: 128
  objects:
  - box: [8.0, 44.0, 40.0, 84.0]
    children:
    - box: [7.9, 43.9, 40.0, 84.1]
      class: 0
      label: face
      score: 0.9
    class: 0
    label: person
    score: 0.9
  source: clip.mp4
  stream: faces
  time: 1.25
  width: 128
fovea run pipelines/low-light.pipeline clip.mp4:
- frame: 0
  height: 128
  objects:
  - box: [8.0, 4.0, 40.0, 44.0]
    class: 0
    label: person
    score: 0.9
  - box: [72.0, 4.0, 120.0, 44.0]
    class: 1
    label: truck
    score: 0.8
  source: clip.mp4
  stream: low-light
  time: 0.0
  width: 128
- frame: 1
  height: 128
  objects:
  - box: [8.0, 12.0, 40.0, 52.0]
    class: 0
    label: person
    score: 0.9
  - box: [72.0, 12.0, 120.0, 52.0]
    class: 1
    label: truck
    score: 0.8
  source: clip.mp4
  stream: low-light
  time: 0.25
  width: 128
- frame: 2
  height: 128
  objects:
  - box: [8.0, 20.0, 40.0, 60.0]
    class: 0
    label: person
    score: 0.9
  - box: [72.0, 20.0, 120.0, 60.0]
    class: 1
    label: truck
    score: 0.8
  source: clip.mp4
  stream: low-light
  time: 0.5
  width: 128
- frame: 3
  height: 128
  objects:
  - box: [8.0, 28.0, 40.0, 68.0]
    class: 0
    label: person
    score: 0.9
  - box: [72.0, 28.0, 120.0, 68.0]
    class: 1
    label: truck
    score: 0.8
  source: clip.mp4
  stream: low-light
  time: 0.75
  width: 128
- frame: 4
  height: 128
  objects:
  - box: [8.0, 36.0, 40.0, 76.0]
    class: 0
    label: person
    score: 0.9
  - box: [72.0, 36.0, 120.0, 76.0]
    class: 1
    label: truck
    score: 0.8
  source: clip.mp4
  stream: low-light
  time: 1.0
  width: 128
- frame: 5
  height: 128
  objects:
  - box: [8.0, 44.0, 40.0, 84.0]
    class: 0
    label: person
    score: 0.9
  - box: [72.0, 44.0, 120.0, 84.0]
    class: 1
    label: truck
    score: 0.8
  source: clip.mp4
  stream: low-light
  time: 1.25
  width: 128
? fovea run pipelines/mask-alert.pipeline clip.mp4 --set for=0.5 --set 'snapshots=bare/{frame}.jpg' |
  grep -c bare_face; ls bare | wc -l
: ['1', '1']
fovea run pipelines/mask.pipeline clip.mp4:
- frame: 0
  height: 128
  objects:
  - box: [8.0, 4.0, 40.0, 44.0]
    class: 0
    label: no_mask
    score: 0.9
  - box: [72.0, 4.0, 120.0, 44.0]
    class: 1
    label: mask
    score: 0.8
  source: clip.mp4
  stream: mask
  time: 0.0
  width: 128
- frame: 1
  height: 128
  objects:
  - box: [8.0, 12.0, 40.0, 52.0]
    class: 0
    label: no_mask
    score: 0.9
  - box: [72.0, 12.0, 120.0, 52.0]
    class: 1
    label: mask
    score: 0.8
  source: clip.mp4
  stream: mask
  time: 0.25
  width: 128
- frame: 2
  height: 128
  objects:
  - box: [8.0, 20.0, 40.0, 60.0]
    class: 0
    label: no_mask
    score: 0.9
  - box: [72.0, 20.0, 120.0, 60.0]
    class: 1
    label: mask
    score: 0.8
  source: clip.mp4
  stream: mask
  time: 0.5
  width: 128
- frame: 3
  height: 128
  objects:
  - box: [8.0, 28.0, 40.0, 68.0]
    class: 0
    label: no_mask
    score: 0.9
  - box: [72.0, 28.0, 120.0, 68.0]
    class: 1
    label: mask
    score: 0.8
  source: clip.mp4
  stream: mask
  time: 0.75
  width: 128
- frame: 4
  height: 128
  objects:
  - box: [8.0, 36.0, 40.0, 76.0]
    class: 0
    label: no_mask
    score: 0.9
  - box: [72.0, 36.0, 120.0, 76.0]
    class: 1
    label: mask
    score: 0.8
  source: clip.mp4
  stream: mask
  time: 1.0
  width: 128
- frame: 5
  height: 128
  objects:
  - box: [8.0, 44.0, 40.0, 84.0]
    class: 0
    label: no_mask
    score: 0.9
  - box: [72.0, 44.0, 120.0, 84.0]
    class: 1
    label: mask
    score: 0.8
  source: clip.mp4
  stream: mask
  time: 1.25
  width: 128
fovea run pipelines/pedestrian.pipeline clip.mp4:
- frame: 0
  height: 128
  objects:
  - box: [8.0, 4.0, 40.0, 44.0]
    class: 0
    label: person
    score: 0.9
  source: clip.mp4
  stream: pedestrian
  time: 0.0
  width: 128
- frame: 1
  height: 128
  objects:
  - box: [8.0, 12.0, 40.0, 52.0]
    class: 0
    label: person
    score: 0.9
  source: clip.mp4
  stream: pedestrian
  time: 0.25
  width: 128
- frame: 2
  height: 128
  objects:
  - box: [8.0, 20.0, 40.0, 60.0]
    class: 0
    label: person
    score: 0.9
  source: clip.mp4
  stream: pedestrian
  time: 0.5
  width: 128
- frame: 3
  height: 128
  objects:
  - box: [8.0, 28.0, 40.0, 68.0]
    class: 0
    label: person
    score: 0.9
  source: clip.mp4
  stream: pedestrian
  time: 0.75
  width: 128
- frame: 4
  height: 128
  objects:
  - box: [8.0, 36.0, 40.0, 76.0]
    class: 0
    label: person
    score: 0.9
  source: clip.mp4
  stream: pedestrian
  time: 1.0
  width: 128
- frame: 5
  height: 128
  objects:
  - box: [8.0, 44.0, 40.0, 84.0]
    class: 0
    label: person
    score: 0.9
  source: clip.mp4
  stream: pedestrian
  time: 1.25
  width: 128
fovea run pipelines/people-count.pipeline clip.mp4:
- events:
  - data: {reason: end, seconds: 1.25}
    label: person
    step: track
    track: 1
    type: track_end
  - data:
      counts:
      - {count: 1, direction: in, label: person, name: door, type: cross}
      end: 1.5
      frames: 6
      partial: true
      start: 0.0
      total: 1
    name: count
    step: count
    type: count
  skipped: true
  stream: people
fovea run pipelines/vehicle-count.pipeline clip.mp4:
- events:
  - data: {reason: end, seconds: 1.25}
    label: truck
    step: track
    track: 1
    type: track_end
  - data: {direction: towards, total: 1}
    label: truck
    name: road
    step: road
    track: 1
    type: cross
  - data:
      counts:
      - {count: 1, direction: towards, label: truck, name: road, type: cross}
      end: 1.5
      frames: 6
      partial: true
      start: 0.0
      total: 1
    name: count
    step: count
    type: count
  skipped: true
  stream: vehicles
fovea run pipelines/vehicle.pipeline clip.mp4:
- frame: 0
  height: 128
  objects:
  - box: [72.0, 4.0, 120.0, 44.0]
    class: 1
    label: truck
    score: 0.8
  source: clip.mp4
  stream: vehicle
  time: 0.0
  width: 128
- frame: 1
  height: 128
  objects:
  - box: [72.0, 12.0, 120.0, 52.0]
    class: 1
    label: truck
    score: 0.8
  source: clip.mp4
  stream: vehicle
  time: 0.25
  width: 128
- frame: 2
  height: 128
  objects:
  - box: [72.0, 20.0, 120.0, 60.0]
    class: 1
    label: truck
    score: 0.8
  source: clip.mp4
  stream: vehicle
  time: 0.5
  width: 128
- frame: 3
  height: 128
  objects:
  - box: [72.0, 28.0, 120.0, 68.0]
    class: 1
    label: truck
    score: 0.8
  source: clip.mp4
  stream: vehicle
  time: 0.75
  width: 128
- frame: 4
  height: 128
  objects:
  - box: [72.0, 36.0, 120.0, 76.0]
    class: 1
    label: truck
    score: 0.8
  source: clip.mp4
  stream: vehicle
  time: 1.0
  width: 128
- frame: 5
  height: 128
  objects:
  - box: [72.0, 44.0, 120.0, 84.0]
    class: 1
    label: truck
    score: 0.8
  source: clip.mp4
  stream: vehicle
  time: 1.25
  width: 128
? fovea run samples/custom-plugin/custom.pipeline clip.mp4 --set library=$PWD/custom.so --set crowd.at_least=1
  --set 'pictures=crowds/{frame}.jpg'; ls crowds
: - frame: 0
    height: 128
    objects:
    - box: [8.0, 4.0, 40.0, 44.0]
      class: 0
      label: person
      score: 0.9
    - box: [72.0, 4.0, 120.0, 44.0]
      class: 1
      label: truck
      score: 0.8
    source: clip.mp4
    stream: main
    time: 0.0
    width: 128
  - frame: 1
    height: 128
    objects:
    - box: [8.0, 12.0, 40.0, 52.0]
      class: 0
      label: person
      score: 0.9
    - box: [72.0, 12.0, 120.0, 52.0]
      class: 1
      label: truck
      score: 0.8
    source: clip.mp4
    stream: main
    time: 0.25
    width: 128
  - events:
    - data: {count: 1}
      step: crowd
      type: gathered
    frame: 2
    height: 128
    objects:
    - box: [8.0, 20.0, 40.0, 60.0]
      class: 0
      label: person
      score: 0.9
    - box: [72.0, 20.0, 120.0, 60.0]
      class: 1
      label: truck
      score: 0.8
    source: clip.mp4
    stream: main
    time: 0.5
    width: 128
  - frame: 3
    height: 128
    objects:
    - box: [8.0, 28.0, 40.0, 68.0]
      class: 0
      label: person
      score: 0.9
    - box: [72.0, 28.0, 120.0, 68.0]
      class: 1
      label: truck
      score: 0.8
    source: clip.mp4
    stream: main
    time: 0.75
    width: 128
  - frame: 4
    height: 128
    objects:
    - box: [8.0, 36.0, 40.0, 76.0]
      class: 0
      label: person
      score: 0.9
    - box: [72.0, 36.0, 120.0, 76.0]
      class: 1
      label: truck
      score: 0.8
    source: clip.mp4
    stream: main
    time: 1.0
    width: 128
  - frame: 5
    height: 128
    objects:
    - box: [8.0, 44.0, 40.0, 84.0]
      class: 0
      label: person
      score: 0.9
    - box: [72.0, 44.0, 120.0, 84.0]
      class: 1
      label: truck
      score: 0.8
    source: clip.mp4
    stream: main
    time: 1.25
    width: 128
  - 000002.jpg
fovea run samples/mask/photos.pipeline photo.jpg --set out=masks; cat masks/*.jsonl; ls masks:
- frame: 0
  height: 64
  objects:
  - box: [16.0, 16.0, 48.0, 48.0]
    class: 0
    label: no_mask
    score: 0.9
  source: photo.jpg
  stream: photos
  width: 64
- faces.jsonl
- photo.jpg
fovea run samples/pedestrian/doorway.pipeline clip.mp4 --set width=64 --set height=128:
- frame: 0
  height: 128
  objects:
  - box: [8.0, 4.0, 40.0, 44.0]
    class: 0
    label: person
    score: 0.9
  source: clip.mp4
  stream: doorway
  time: 0.0
  width: 128
- frame: 1
  height: 128
  objects:
  - box: [8.0, 12.0, 40.0, 52.0]
    class: 0
    label: person
    score: 0.9
  source: clip.mp4
  stream: doorway
  time: 0.25
  width: 128
- frame: 2
  height: 128
  objects:
  - box: [8.0, 20.0, 40.0, 60.0]
    class: 0
    label: person
    score: 0.9
  source: clip.mp4
  stream: doorway
  time: 0.5
  width: 128
- frame: 3
  height: 128
  objects:
  - box: [8.0, 28.0, 40.0, 68.0]
    class: 0
    label: person
    score: 0.9
  source: clip.mp4
  stream: doorway
  time: 0.75
  width: 128
- frame: 4
  height: 128
  objects:
  - box: [8.0, 36.0, 40.0, 76.0]
    class: 0
    label: person
    score: 0.9
  source: clip.mp4
  stream: doorway
  time: 1.0
  width: 128
- frame: 5
  height: 128
  objects:
  - box: [8.0, 44.0, 40.0, 84.0]
    class: 0
    label: person
    score: 0.9
  source: clip.mp4
  stream: doorway
  time: 1.25
  width: 128
fovea run samples/vehicle/by-kind.pipeline clip.mp4 --set out=kinds; cat kinds/*.jsonl; ls kinds:
- frame: 0
  height: 128
  objects:
  - box: [72.0, 4.0, 120.0, 44.0]
    class: 1
    label: truck
    score: 0.8
  source: clip.mp4
  stream: road
  time: 0.0
  width: 128
- frame: 1
  height: 128
  objects:
  - box: [72.0, 12.0, 120.0, 52.0]
    class: 1
    label: truck
    score: 0.8
  source: clip.mp4
  stream: road
  time: 0.25
  width: 128
- frame: 2
  height: 128
  objects:
  - box: [72.0, 20.0, 120.0, 60.0]
    class: 1
    label: truck
    score: 0.8
  source: clip.mp4
  stream: road
  time: 0.5
  width: 128
- frame: 3
  height: 128
  objects:
  - box: [72.0, 28.0, 120.0, 68.0]
    class: 1
    label: truck
    score: 0.8
  source: clip.mp4
  stream: road
  time: 0.75
  width: 128
- frame: 4
  height: 128
  objects:
  - box: [72.0, 36.0, 120.0, 76.0]
    class: 1
    label: truck
    score: 0.8
  source: clip.mp4
  stream: road
  time: 1.0
  width: 128
- frame: 5
  height: 128
  objects:
  - box: [72.0, 44.0, 120.0, 84.0]
    class: 1
    label: truck
    score: 0.8
  source: clip.mp4
  stream: road
  time: 1.25
  width: 128
- frame: 0
  height: 128
  objects: []
  source: clip.mp4
  stream: road
  time: 0.0
  width: 128
- frame: 1
  height: 128
  objects: []
  source: clip.mp4
  stream: road
  time: 0.25
  width: 128
- frame: 2
  height: 128
  objects: []
  source: clip.mp4
  stream: road
  time: 0.5
  width: 128
- frame: 3
  height: 128
  objects: []
  source: clip.mp4
  stream: road
  time: 0.75
  width: 128
- frame: 4
  height: 128
  objects: []
  source: clip.mp4
  stream: road
  time: 1.0
  width: 128
- frame: 5
  height: 128
  objects: []
  source: clip.mp4
  stream: road
  time: 1.25
  width: 128
- both.mp4
- heavy.jsonl
- two-wheelers.jsonl
fovea test-plugin ./binarize.so >&2; fovea test-plugin ./custom.so >&2: []
python docs/mxvision-1.py:
- MxpiObject:
  - classVec:
    - classId: 0
      className: person
      confidence: 0.899999976
      headerVec: []
    x0: 16.0
    x1: 48.0
    y0: 16.0
    y1: 48.0
python samples/python/label_pictures.py photo.jpg: ['photo.jpg: person']
