# Recorded from fovea 0.1.0 by record_release.py. Do not edit.
files:
  detect.pipeline: |
    version: 1
    params: {input: photos/00013.png, model: null}
    streams:
      main:
      - decode: {uri: '${input}'}
      - infer: {model: '${model}'}
      - boxes
      - write_json
  made/drafted.card: |
    file: "drafted.onnx"
    # By its shapes, this is an SSD; if its first class is no object, add 'background: true'.
    # They cannot tell how it was trained: check 'input' against its maker's code, or with 'fovea eval'.
    input: {color: rgb, mean: 127, std: 128}
    output:
      decoder: corners
      labels: # a list of 3, or a file with one on each line
  made/drafted.onnx: !!binary |
    CAg65gIKIAoMc2NvcmVzX3ZhbHVlEgZzY29yZXMiCElkZW50aXR5Ch4KC2JveGVzX3ZhbHVlEgVi
    b3hlcyIISWRlbnRpdHkSB2RyYWZ0ZWQqVAgBCAUIAxABQgxzY29yZXNfdmFsdWVKPAAAAABmZmY/
    AAAAAAAAAABmZmY/AAAAAAAAAABmZmY/AAAAAAAAAABmZmY/AAAAAAAAAABmZmY/AAAAACpnCAEI
    BQgEEAFCC2JveGVzX3ZhbHVlSlAAAIA+AACAPgAAAD8AAEA/AACAPgAAgD4AAAA/AABAPwAAgD4A
    AIA+AAAAPwAAQD8AAIA+AACAPgAAAD8AAEA/AACAPgAAgD4AAAA/AABAP1ofCgVpbWFnZRIWChQI
    ARIQCgIIAQoCCAMKAgggCgIIIGIcCgZzY29yZXMSEgoQCAESDAoCCAEKAggFCgIIA2IbCgVib3hl
    cxISChAIARIMCgIIAQoCCAUKAggEQgQKABAR
  made/guessed.card: |
    # By its shapes, this is an SSD; if its first class is no object, add 'background: true'.
    # They cannot tell how it was trained: check 'input' against its maker's code, or with 'fovea eval'.
    # 'output' needs 'labels': a list of 3, or a file with one on each line.
    name: guessed
    file: guessed.onnx
    input: {color: rgb, mean: 127, std: 128}
    output: {decoder: corners}
  made/guessed.onnx: !!binary |
    CAg6mgISB2RyYWZ0ZWQqYQgBCAUIBBABQgVib3hlc0pQAACAPgAAgD4AAAA/AABAPwAAgD4AAIA+
    AAAAPwAAQD8AAIA+AACAPgAAAD8AAEA/AACAPgAAgD4AAAA/AABAPwAAgD4AAIA+AAAAPwAAQD8q
    TggBCAUIAxABQgZzY29yZXNKPAAAAABmZmY/AAAAAAAAAABmZmY/AAAAAAAAAABmZmY/AAAAAAAA
    AABmZmY/AAAAAAAAAABmZmY/AAAAAFIAWh8KBWltYWdlEhYKFAgBEhAKAggBCgIIAwoCCCAKAggg
    YhwKBnNjb3JlcxISChAIARIMCgIIAQoCCAUKAggDYhsKBWJveGVzEhIKEAgBEgwKAggBCgIIBQoC
    CARCBAoAEBE=
  made/patches-int8.card: |
    # INT8 for CPUs, calibrated on 12 pictures, with 0 of 1 layers in float: 0.00% of objects missed,
    # added or moved, of 20.
    name: patches-int8
    file: patches-int8.onnx
    input: {color: rgb, fit: letterbox}
    output:
      decoder: corners
      units: pixels
      labels: [red, green, blue]
  made/patches-int8.onnx: !!binary |
    CAgSDW9ubngucXVhbnRpemUaBTAuMS4wOr4UCnYKBWltYWdlCgtpbWFnZV9zY2FsZQoQaW1hZ2Vf
    emVyb19wb2ludBIbaW1hZ2VfUXVhbnRpemVMaW5lYXJfT3V0cHV0GhRpbWFnZV9RdWFudGl6ZUxp
    bmVhciIOUXVhbnRpemVMaW5lYXIqCwoEYXhpcxgBoAECCuEBChtpbWFnZV9RdWFudGl6ZUxpbmVh
    cl9PdXRwdXQKC2ltYWdlX3NjYWxlChBpbWFnZV96ZXJvX3BvaW50ChBrZXJuZWxfcXVhbnRpemVk
    CgxrZXJuZWxfc2NhbGUKEWtlcm5lbF96ZXJvX3BvaW50CgtpbWFnZV9zY2FsZQoPc2FtZV96ZXJv
    X3BvaW50EhpzYW1lX1F1YW50aXplTGluZWFyX091dHB1dBoEY29udiILUUxpbmVhckNvbnYqDAoF
    Z3JvdXAYAaABAioVCghhdXRvX3BhZCIGTk9UU0VUoAEDCo4BChpzYW1lX1F1YW50aXplTGluZWFy
    X091dHB1dAoLaW1hZ2Vfc2NhbGUKD3NhbWVfemVyb19wb2ludBIcc2FtZV9EZXF1YW50aXplTGlu
    ZWFyX091dHB1dBoVc2FtZV9EZXF1YW50aXplTGluZWFyIhBEZXF1YW50aXplTGluZWFyKgsKBGF4
    aXMYAaABAgpFChxzYW1lX0RlcXVhbnRpemVMaW5lYXJfT3V0cHV0CgRoYWxmEgZicmlnaHQaDkdy
    ZWF0ZXIvYnJpZ2h0IgdHcmVhdGVyCioKBmJyaWdodBIEbWFzaxoJQ2FzdC9tYXNrIgRDYXN0KgkK
    AnRvGAGgAQIKRQoEbWFzaxIEcm93cxoOUmVkdWNlTWF4L3Jvd3MiCVJlZHVjZU1heCoPCghrZWVw
    ZGltcxgAoAECKgsKBGF4ZXNAA6ABBwooCgRyb3dzCgdmYWxsaW5nEgZ5X2Rvd24aCk11bC95X2Rv
    d24iA011bApTCgZ5X2Rvd24SCnlfZnJvbV9lbmQaFFJlZHVjZU1heC95X2Zyb21fZW5kIglSZWR1
    Y2VNYXgqDwoIa2VlcGRpbXMYAaABAioLCgRheGVzQAKgAQcKIwoEc2lkZQoKeV9mcm9tX2VuZBIC
    eTAaBlN1Yi95MCIDU3ViCiMKBHJvd3MKBnJpc2luZxIEeV91cBoITXVsL3lfdXAiA011bApBCgR5
    X3VwEgJ5MRoMUmVkdWNlTWF4L3kxIglSZWR1Y2VNYXgqDwoIa2VlcGRpbXMYAaABAioLCgRheGVz
    QAKgAQcKSwoEbWFzaxIHY29sdW1ucxoRUmVkdWNlTWF4L2NvbHVtbnMiCVJlZHVjZU1heCoPCghr
    ZWVwZGltcxgAoAECKgsKBGF4ZXNAAqABBworCgdjb2x1bW5zCgdmYWxsaW5nEgZ4X2Rvd24aCk11
    bC94X2Rvd24iA011bApTCgZ4X2Rvd24SCnhfZnJvbV9lbmQaFFJlZHVjZU1heC94X2Zyb21fZW5k
    IglSZWR1Y2VNYXgqDwoIa2VlcGRpbXMYAaABAioLCgRheGVzQAKgAQcKIwoEc2lkZQoKeF9mcm9t
    X2VuZBICeDAaBlN1Yi94MCIDU3ViCiYKB2NvbHVtbnMKBnJpc2luZxIEeF91cBoITXVsL3hfdXAi
    A011bApBCgR4X3VwEgJ4MRoMUmVkdWNlTWF4L3gxIglSZWR1Y2VNYXgqDwoIa2VlcGRpbXMYAaAB
    AioLCgRheGVzQAKgAQcKOgoCeDAKAnkwCgJ4MQoCeTESBWJveGVzGgxDb25jYXQvYm94ZXMiBkNv
    bmNhdCoLCgRheGlzGAKgAQIKSwoEcm93cxIHcHJlc2VudBoRUmVkdWNlTWF4L3ByZXNlbnQiCVJl
    ZHVjZU1heCoPCghrZWVwZGltcxgBoAECKgsKBGF4ZXNAAqABBwouCgdwcmVzZW50Cgpjb25maWRl
    bmNlEgZzY29yZXMaCk11bC9zY29yZXMiA011bBIHcGF0Y2hlcyoOEAFCBGhhbGZKBAAA/0IqDhAB
    QgRzaWRlSgQAAABCKjgIAwgDEAFCCmNvbmZpZGVuY2VKJGZmZj8AAAAAAAAAAAAAAADNzEw/AAAA
    AAAAAAAAAAAAMzMzPyqPAQggEAFCBnJpc2luZ0qAAQAAgD8AAABAAABAQAAAgEAAAKBAAADAQAAA
    4EAAAABBAAAQQQAAIEEAADBBAABAQQAAUEEAAGBBAABwQQAAgEEAAIhBAACQQQAAmEEAAKBBAACo
    QQAAsEEAALhBAADAQQAAyEEAANBBAADYQQAA4EEAAOhBAADwQQAA+EEAAABCKpABCCAQAUIHZmFs
    bGluZ0qAAQAAAEIAAPhBAADwQQAA6EEAAOBBAADYQQAA0EEAAMhBAADAQQAAuEEAALBBAACoQQAA
    oEEAAJhBAACQQQAAiEEAAIBBAABwQQAAYEEAAFBBAABAQQAAMEEAACBBAAAQQQAAAEEAAOBAAADA
    QAAAoEAAAIBAAABAQAAAAEAAAIA/KhcQAioBAEIQaW1hZ2VfemVyb19wb2ludCoVEAEiBAAAgD9C
    C2ltYWdlX3NjYWxlKhYQAioBAEIPc2FtZV96ZXJvX3BvaW50KicIAwgDCAEIARADQhBrZXJuZWxf
    cXVhbnRpemVkSgl/AAAAfwAAAH8qHAgDEAMqAwAAAEIRa2VybmVsX3plcm9fcG9pbnQqIAgDEAEi
    DAQCATwEAgE8BAIBPEIMa2VybmVsX3NjYWxlUgBaHwoFaW1hZ2USFgoUCAESEAoCCAEKAggDCgII
    IAoCCCBiHAoGc2NvcmVzEhIKEAgBEgwKAggBCgIIAwoCCANiGwoFYm94ZXMSEgoQCAESDAoCCAEK
    AggDCgIIBGogCgZicmlnaHQSFgoUCAkSEAoCCAEKAggDCgIIIAoCCCBqHQoHY29sdW1ucxISChAI
    ARIMCgIIAQoCCAMKAgggah4KBG1hc2sSFgoUCAESEAoCCAEKAggDCgIIIAoCCCBqHQoHcHJlc2Vu
    dBISChAIARIMCgIIAQoCCAMKAggBahoKBHJvd3MSEgoQCAESDAoCCAEKAggDCgIIIGoeCgRzYW1l
    EhYKFAgBEhAKAggBCgIIAwoCCCAKAgggahgKAngwEhIKEAgBEgwKAggBCgIIAwoCCAFqGAoCeDES
    EgoQCAESDAoCCAEKAggDCgIIAWocCgZ4X2Rvd24SEgoQCAESDAoCCAEKAggDCgIIIGogCgp4X2Zy
    b21fZW5kEhIKEAgBEgwKAggBCgIIAwoCCAFqGgoEeF91cBISChAIARIMCgIIAQoCCAMKAgggahgK
    AnkwEhIKEAgBEgwKAggBCgIIAwoCCAFqGAoCeTESEgoQCAESDAoCCAEKAggDCgIIAWocCgZ5X2Rv
    d24SEgoQCAESDAoCCAEKAggDCgIIIGogCgp5X2Zyb21fZW5kEhIKEAgBEgwKAggBCgIIAwoCCAFq
    GgoEeV91cBISChAIARIMCgIIAQoCCAMKAgggQgQKABARch8KCm9ubnguaW5mZXISEW9ubnhydW50
    aW1lLnF1YW50
  made/patches.card: |
    name: patches
    file: patches.onnx
    input: {color: rgb, fit: letterbox}
    output:
      decoder: corners
      units: pixels
      labels: [red, green, blue]
  made/patches.onnx: !!binary |
    CAg6wwkKIQoFaW1hZ2UKBmtlcm5lbBIEc2FtZRoEY29udiIEQ29udgodCgRzYW1lCgRoYWxmEgZi
    cmlnaHQiB0dyZWF0ZXIKHwoGYnJpZ2h0EgRtYXNrIgRDYXN0KgkKAnRvGAGgAQIKOAoEbWFzaxIH
    Y29sdW1ucyIJUmVkdWNlTWF4KgsKBGF4ZXNAAqABByoPCghrZWVwZGltcxgAoAECCjUKBG1hc2sS
    BHJvd3MiCVJlZHVjZU1heCoLCgRheGVzQAOgAQcqDwoIa2VlcGRpbXMYAKABAgonCgRyb3dzEgdw
    cmVzZW50IglSZWR1Y2VNYXgqCwoEYXhlc0ACoAEHCiIKB3ByZXNlbnQKCmNvbmZpZGVuY2USBnNj
    b3JlcyIDTXVsChwKB2NvbHVtbnMKBnJpc2luZxIEeF91cCIDTXVsCiIKBHhfdXASAngxIglSZWR1
    Y2VNYXgqCwoEYXhlc0ACoAEHCh8KB2NvbHVtbnMKB2ZhbGxpbmcSBnhfZG93biIDTXVsCiwKBnhf
    ZG93bhIKeF9mcm9tX2VuZCIJUmVkdWNlTWF4KgsKBGF4ZXNAAqABBwobCgRzaWRlCgp4X2Zyb21f
    ZW5kEgJ4MCIDU3ViChkKBHJvd3MKBnJpc2luZxIEeV91cCIDTXVsCiIKBHlfdXASAnkxIglSZWR1
    Y2VNYXgqCwoEYXhlc0ACoAEHChwKBHJvd3MKB2ZhbGxpbmcSBnlfZG93biIDTXVsCiwKBnlfZG93
    bhIKeV9mcm9tX2VuZCIJUmVkdWNlTWF4KgsKBGF4ZXNAAqABBwobCgRzaWRlCgp5X2Zyb21fZW5k
    EgJ5MCIDU3ViCiwKAngwCgJ5MAoCeDEKAnkxEgVib3hlcyIGQ29uY2F0KgsKBGF4aXMYAqABAhIH
    cGF0Y2hlcyoOEAFCBGhhbGZKBAAA/0IqDhABQgRzaWRlSgQAAABCKjgIAwgDEAFCCmNvbmZpZGVu
    Y2VKJGZmZj8AAAAAAAAAAAAAAADNzEw/AAAAAAAAAAAAAAAAMzMzPyqPAQggEAFCBnJpc2luZ0qA
    AQAAgD8AAABAAABAQAAAgEAAAKBAAADAQAAA4EAAAABBAAAQQQAAIEEAADBBAABAQQAAUEEAAGBB
    AABwQQAAgEEAAIhBAACQQQAAmEEAAKBBAACoQQAAsEEAALhBAADAQQAAyEEAANBBAADYQQAA4EEA
    AOhBAADwQQAA+EEAAABCKpABCCAQAUIHZmFsbGluZ0qAAQAAAEIAAPhBAADwQQAA6EEAAOBBAADY
    QQAA0EEAAMhBAADAQQAAuEEAALBBAACoQQAAoEEAAJhBAACQQQAAiEEAAIBBAABwQQAAYEEAAFBB
    AABAQQAAMEEAACBBAAAQQQAAAEEAAOBAAADAQAAAoEAAAIBAAABAQAAAAEAAAIA/KjgIAwgDCAEI
    ARABQgZrZXJuZWxKJAAAgD8AAAAAAAAAAAAAAAAAAIA/AAAAAAAAAAAAAAAAAACAP1ofCgVpbWFn
    ZRIWChQIARIQCgIIAQoCCAMKAgggCgIIIGIcCgZzY29yZXMSEgoQCAESDAoCCAEKAggDCgIIA2Ib
    CgVib3hlcxISChAIARIMCgIIAQoCCAMKAggEQgQKABAR
results:
  made/drafted.card:
  - frame: 0
    height: 32
    objects:
    - box: [8.0, 8.0, 16.0, 24.0]
      class: 1
      label: '1'
      score: 0.9
    source: photos/00013.png
    stream: main
    width: 32
  made/guessed.card:
  - frame: 0
    height: 32
    objects:
    - box: [8.0, 8.0, 16.0, 24.0]
      class: 1
      label: '1'
      score: 0.9
    source: photos/00013.png
    stream: main
    width: 32
  made/patches-int8.card:
  - frame: 0
    height: 32
    objects:
    - box: [4.0, 7.0, 16.0, 19.0]
      class: 0
      label: red
      score: 0.9
    - box: [5.0, 4.0, 17.0, 16.0]
      class: 1
      label: green
      score: 0.8
    - box: [5.0, 7.0, 17.0, 19.0]
      class: 2
      label: blue
      score: 0.7
    source: photos/00013.png
    stream: main
    width: 32
  made/patches.card:
  - frame: 0
    height: 32
    objects:
    - box: [4.0, 7.0, 16.0, 19.0]
      class: 0
      label: red
      score: 0.9
    - box: [5.0, 4.0, 17.0, 16.0]
      class: 1
      label: green
      score: 0.8
    - box: [5.0, 7.0, 17.0, 19.0]
      class: 2
      label: blue
      score: 0.7
    source: photos/00013.png
    stream: main
    width: 32
