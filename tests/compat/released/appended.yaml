# Recorded from fovea 0.1.0 by record_release.py. Do not edit.
append.pipeline: |
  version: 1
  params: {input: clip.mp4}
  streams:
    main:
    - decode: {uri: '${input}'}
    - infer: {model: models/yolox-nano.card}
    - boxes
    - track
    - lines:
        points:
        - [0, 0.5]
        - [1, 0.5]
    - write_json: {path: out/all.jsonl, append: true}
    - write_csv: {path: out/objects.csv, append: true}
    - write_csv: {path: out/events.csv, append: true, rows: events}
out/all.jsonl: |
  {"stream":"main","source":"clip.mp4","frame":0,"time":0.0,"width":128,"height":128,"objects":[{"label":"person","class":0,"score":0.9,"box":[8.0,4.0,40.0,44.0]},{"label":"truck","class":1,"score":0.8,"box":[72.0,4.0,120.0,44.0]}]}
  {"stream":"main","source":"clip.mp4","frame":1,"time":0.25,"width":128,"height":128,"objects":[{"label":"person","class":0,"score":0.9,"box":[8.0,11.9,40.0,51.9],"track":1},{"label":"truck","class":1,"score":0.8,"box":[72.0,11.9,120.0,51.9],"track":2}],"events":[{"type":"track_start","step":"track","track":1,"label":"person"},{"type":"track_start","step":"track","track":2,"label":"truck"}]}
  {"stream":"main","source":"clip.mp4","frame":2,"time":0.5,"width":128,"height":128,"objects":[{"label":"person","class":0,"score":0.9,"box":[8.0,20.0,40.0,60.0],"track":1},{"label":"truck","class":1,"score":0.8,"box":[72.0,20.0,120.0,60.0],"track":2}]}
  {"stream":"main","source":"clip.mp4","frame":3,"time":0.75,"width":128,"height":128,"objects":[{"label":"person","class":0,"score":0.9,"box":[8.0,28.0,40.0,68.0],"track":1},{"label":"truck","class":1,"score":0.8,"box":[72.0,28.0,120.0,68.0],"track":2}]}
  {"stream":"main","source":"clip.mp4","frame":4,"time":1.0,"width":128,"height":128,"objects":[{"label":"person","class":0,"score":0.9,"box":[8.0,36.0,40.0,76.0],"track":1},{"label":"truck","class":1,"score":0.8,"box":[72.0,36.0,120.0,76.0],"track":2}],"events":[{"type":"cross","step":"lines","name":"lines","track":1,"label":"person","data":{"direction":"in","total":1}},{"type":"cross","step":"lines","name":"lines","track":2,"label":"truck","data":{"direction":"in","total":2}}]}
  {"stream":"main","source":"clip.mp4","frame":5,"time":1.25,"width":128,"height":128,"objects":[{"label":"person","class":0,"score":0.9,"box":[8.0,44.0,40.0,84.0],"track":1},{"label":"truck","class":1,"score":0.8,"box":[72.0,44.0,120.0,84.0],"track":2}]}
  {"stream":"main","skipped":true,"events":[{"type":"track_end","step":"track","track":1,"label":"person","data":{"seconds":1.25,"reason":"end"}},{"type":"track_end","step":"track","track":2,"label":"truck","data":{"seconds":1.25,"reason":"end"}}]}
out/events.csv: "\uFEFFstream,source,frame,time,utc,type,step,name,track,label,data\nmain,clip.mp4,1,0.25,,track_start,track,,1,person,\n\
  main,clip.mp4,1,0.25,,track_start,track,,2,truck,\nmain,clip.mp4,4,1.0,,cross,lines,lines,1,person,\"\
  {\"\"direction\"\":\"\"in\"\",\"\"total\"\":1}\"\nmain,clip.mp4,4,1.0,,cross,lines,lines,2,truck,\"\
  {\"\"direction\"\":\"\"in\"\",\"\"total\"\":2}\"\nmain,,,,,track_end,track,,1,person,\"{\"\"seconds\"\
  \":1.25,\"\"reason\"\":\"\"end\"\"}\"\nmain,,,,,track_end,track,,2,truck,\"{\"\"seconds\"\":1.25,\"\"\
  reason\"\":\"\"end\"\"}\"\n"
out/objects.csv: "\uFEFFstream,source,frame,time,utc,width,height,status,error,id,parent,label,class,score,x0,y0,x1,y1,track,attributes\n\
  main,clip.mp4,0,0.0,,128,128,found,,1,,person,0,0.9,8.0,4.0,40.0,44.0,,\nmain,clip.mp4,0,0.0,,128,128,found,,2,,truck,1,0.8,72.0,4.0,120.0,44.0,,\n\
  main,clip.mp4,1,0.25,,128,128,found,,1,,person,0,0.9,8.0,11.9,40.0,51.9,1,\nmain,clip.mp4,1,0.25,,128,128,found,,2,,truck,1,0.8,72.0,11.9,120.0,51.9,2,\n\
  main,clip.mp4,2,0.5,,128,128,found,,1,,person,0,0.9,8.0,20.0,40.0,60.0,1,\nmain,clip.mp4,2,0.5,,128,128,found,,2,,truck,1,0.8,72.0,20.0,120.0,60.0,2,\n\
  main,clip.mp4,3,0.75,,128,128,found,,1,,person,0,0.9,8.0,28.0,40.0,68.0,1,\nmain,clip.mp4,3,0.75,,128,128,found,,2,,truck,1,0.8,72.0,28.0,120.0,68.0,2,\n\
  main,clip.mp4,4,1.0,,128,128,found,,1,,person,0,0.9,8.0,36.0,40.0,76.0,1,\nmain,clip.mp4,4,1.0,,128,128,found,,2,,truck,1,0.8,72.0,36.0,120.0,76.0,2,\n\
  main,clip.mp4,5,1.25,,128,128,found,,1,,person,0,0.9,8.0,44.0,40.0,84.0,1,\nmain,clip.mp4,5,1.25,,128,128,found,,2,,truck,1,0.8,72.0,44.0,120.0,84.0,2,\n"
