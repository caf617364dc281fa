# Recorded from fovea 0.1.0 by record_release.py. Do not edit.
model:
  arguments: [job.pipeline, photos, --at-once, '1']
  files:
    job.pipeline: |
      version: 1
      params: {input: null}
      streams:
        main:
        - decode: {uri: '${input}'}
        - infer: {model: models/yolox-nano.card}
        - {write_tensors: 'out/raw/{frame}.safetensors'}
        - boxes
        - {write_json: out/all.jsonl}
        - {write_json: 'out/each/{stem}.json'}
        - {write_csv: out/all.csv}
        - {write_coco: out/coco.json}
        - mxvision_json:
            records: [objects]
        - {write_payload: out/payloads.jsonl}
        - write_images: {path: 'out/drawn/{stem}.png'}
        - tally: {path: out/tally.txt}
        - trip
    out/all.csv: "\uFEFFstream,source,frame,time,utc,width,height,status,error,id,parent,label,class,score,x0,y0,x1,y1,track,attributes\n\
      main,photos/00004.png,0,,,32,32,found,,1,,bicycle,2,0.7,3.0,12.0,15.0,24.0,,\nmain,photos/00005.png,1,,,32,32,found,,1,,bicycle,2,0.7,11.0,0.0,23.0,12.0,,\n\
      main,photos/00006.png,2,,,32,32,empty,,,,,,,,,,,,\nmain,photos/00007.png,3,,,32,32,found,,1,,person,0,0.9,3.0,11.0,15.0,23.0,,\n\
      main,photos/00007.png,3,,,32,32,found,,2,,bicycle,2,0.7,1.0,2.0,13.0,14.0,,\nmain,photos/00008.png,4,,,32,32,found,,1,,bicycle,2,0.7,4.0,6.0,16.0,18.0,,\n\
      main,photos/00009.png,5,,,32,32,found,,1,,person,0,0.9,0.0,10.0,12.0,22.0,,\nmain,photos/00009.png,5,,,32,32,found,,2,,bicycle,2,0.7,4.0,5.0,16.0,17.0,,\n\
      main,photos/00010.png,6,,,32,32,found,,1,,person,0,0.9,14.0,15.0,26.0,27.0,,\nmain,photos/00010.png,6,,,32,32,found,,2,,bicycle,2,0.7,0.0,6.0,12.0,18.0,,\n\
      main,photos/00011.png,7,,,32,32,found,,1,,person,0,0.9,6.0,5.0,18.0,17.0,,\nmain,photos/00011.png,7,,,32,32,found,,2,,bicycle,2,0.7,14.0,14.0,26.0,26.0,,\n"
    out/all.jsonl: |
      {"stream":"main","source":"photos/00004.png","frame":0,"width":32,"height":32,"objects":[{"label":"bicycle","class":2,"score":0.7,"box":[3.0,12.0,15.0,24.0]}]}
      {"stream":"main","source":"photos/00005.png","frame":1,"width":32,"height":32,"objects":[{"label":"bicycle","class":2,"score":0.7,"box":[11.0,0.0,23.0,12.0]}]}
      {"stream":"main","source":"photos/00006.png","frame":2,"width":32,"height":32,"objects":[]}
      {"stream":"main","source":"photos/00007.png","frame":3,"width":32,"height":32,"objects":[{"label":"person","class":0,"score":0.9,"box":[3.0,11.0,15.0,23.0]},{"label":"bicycle","class":2,"score":0.7,"box":[1.0,2.0,13.0,14.0]}]}
      {"stream":"main","source":"photos/00008.png","frame":4,"width":32,"height":32,"objects":[{"label":"bicycle","class":2,"score":0.7,"box":[4.0,6.0,16.0,18.0]}]}
      {"stream":"main","source":"photos/00009.png","frame":5,"width":32,"height":32,"objects":[{"label":"person","class":0,"score":0.9,"box":[0.0,10.0,12.0,22.0]},{"label":"bicycle","class":2,"score":0.7,"box":[4.0,5.0,16.0,17.0]}]}
      {"stream":"main","source":"photos/00010.png","frame":6,"width":32,"height":32,"objects":[{"label":"person","class":0,"score":0.9,"box":[14.0,15.0,26.0,27.0]},{"label":"bicycle","class":2,"score":0.7,"box":[0.0,6.0,12.0,18.0]}]}
      {"stream":"main","source":"photos/00011.png","frame":7,"width":32,"height":32,"objects":[{"label":"person","class":0,"score":0.9,"box":[6.0,5.0,18.0,17.0]},{"label":"bicycle","class":2,"score":0.7,"box":[14.0,14.0,26.0,26.0]}]}
    out/coco.json: |
      {"annotations": [
       {"id":1,"image_id":1,"category_id":1,"bbox":[3.0,12.0,12.0,12.0],"score":0.7,"area":144.0,"iscrowd":0}
      ,{"id":2,"image_id":2,"category_id":1,"bbox":[11.0,0.0,12.0,12.0],"score":0.7,"area":144.0,"iscrowd":0}
      ,{"id":3,"image_id":4,"category_id":2,"bbox":[3.0,11.0,12.0,12.0],"score":0.9,"area":144.0,"iscrowd":0}
      ,{"id":4,"image_id":4,"category_id":1,"bbox":[1.0,2.0,12.0,12.0],"score":0.7,"area":144.0,"iscrowd":0}
      ,{"id":5,"image_id":5,"category_id":1,"bbox":[4.0,6.0,12.0,12.0],"score":0.7,"area":144.0,"iscrowd":0}
      ,{"id":6,"image_id":6,"category_id":2,"bbox":[0.0,10.0,12.0,12.0],"score":0.9,"area":144.0,"iscrowd":0}
      ,{"id":7,"image_id":6,"category_id":1,"bbox":[4.0,5.0,12.0,12.0],"score":0.7,"area":144.0,"iscrowd":0}
      ,{"id":8,"image_id":7,"category_id":2,"bbox":[14.0,15.0,12.0,12.0],"score":0.9,"area":144.0,"iscrowd":0}
      ,{"id":9,"image_id":7,"category_id":1,"bbox":[0.0,6.0,12.0,12.0],"score":0.7,"area":144.0,"iscrowd":0}
      ,{"id":10,"image_id":8,"category_id":2,"bbox":[6.0,5.0,12.0,12.0],"score":0.9,"area":144.0,"iscrowd":0}
      ,{"id":11,"image_id":8,"category_id":1,"bbox":[14.0,14.0,12.0,12.0],"score":0.7,"area":144.0,"iscrowd":0}
    out/drawn/00004.png: !!binary |
      iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAIAAAD8GO2jAAAACXBIWXMAAAAAAAAAAQCEeRdzAAAA
      VElEQVR4Xu2UOQ4AIAgEV///Z22NzUiB1RDK5dgJYaQ5ZnP/OAAJi0hESAAFX69oJZi48S346qC8
      3UuBDpCSiESEBFBwXtFIMLGhv0hEZQJY0P7sNvjWDEBibz5wAAAAAElFTkSuQmCC
    out/drawn/00005.png: !!binary |
      iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAIAAAD8GO2jAAAACXBIWXMAAAAAAAAAAQCEeRdzAAAA
      UElEQVR4Xu2UwQkAIAzEWvffWV2gRvBTIcVnilw4msEzGYmsmHGx/IT4AepTkYrQAAItWrTvDL4y
      SYsE6PkEmAD1qUhFaAABW6QiNIDA/y1a5TkBTKv8ubAAAAAASUVORK5CYII=
    out/drawn/00006.png: !!binary |
      iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAIAAAD8GO2jAAAACXBIWXMAAAAAAAAAAQCEeRdzAAAA
      PUlEQVR4Xu3SsQ0AIAwEscD+Q2cEV+mO+kQk698cv3/8/3SAwhFFRAEGrSgiCjBoRRFRgEEriogC
      DFoRiRaQLwBAZGDYygAAAABJRU5ErkJggg==
    out/drawn/00007.png: !!binary |
      iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAIAAAD8GO2jAAAACXBIWXMAAAAAAAAAAQCEeRdzAAAA
      XklEQVR4Xu2TwQoAIAhDV///zxV0DbYGBoni0al7YkNw9OD+2AOGkOYmjxyY2ymyckApFaILREHP
      luUGDaBJaZ8LsiAy7SuyQkQpZUJEP20VGJEJkWFfkRQiSul/RBPIehhAd5xQ2wAAAABJRU5ErkJg
      gg==
    out/drawn/00008.png: !!binary |
      iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAIAAAD8GO2jAAAACXBIWXMAAAAAAAAAAQCEeRdzAAAA
      U0lEQVR4Xu2UOw4AIAjFnt7/zjrrUhlwKmFs+DSEkeaYzfVjAzT8W9FKMHHoA/i9QW26F9oN0JKK
      VIQGELiuaCSYWNNfpKKaAaR9dipCAwi0X9EGHnoMQM2YdjAAAAAASUVORK5CYII=
    out/drawn/00009.png: !!binary |
      iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAIAAAD8GO2jAAAACXBIWXMAAAAAAAAAAQCEeRdzAAAA
      YElEQVR4Xu2UQQoAIAgEt/7/5+paBBOI1WEXj2rrKBUlqyb3lx9AwguiJmFgzynBO0Be+YhwpyMh
      ovwJIu5Oaj0BUrqNqEgYaNp/0W+IcKcjIaLbZxrxuq/1BMjUiN4j6q/zGEAon4HTAAAAAElFTkSu
      QmCC
    out/drawn/00010.png: !!binary |
      iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAIAAAD8GO2jAAAACXBIWXMAAAAAAAAAAQCEeRdzAAAA
      ZUlEQVR4Xu2UQQ7AIAgEV///59aDN9MMIcUDWcJxUXYUhopjFp8vX4CEbyB6JExs9FNww0G+u0il
      HSAlI/oTEU7jEpzR4g2GhImovYuMKE8AK1sMGrrcApzGJWi6i6KIcrryX/QC/kAYQGd0EHsAAAAA
      SUVORK5CYII=
    out/drawn/00011.png: !!binary |
      iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAIAAAD8GO2jAAAACXBIWXMAAAAAAAAAAQCEeRdzAAAA
      XElEQVR4Xu2UwQ4AEAxDy///M04SQh4HB3TZsZl4axd0uOLh+fIDSHiAKEnYOLcKvANkZURG1BLA
      /BVBX0+6KEjYaB7fIiNaJ4DKJ4M2/zXmrwi+uEVojC3B/S7KPscYQOPugtMAAAAASUVORK5CYII=
    out/each/00004.json: |
      {"stream":"main","source":"photos/00004.png","frame":0,"width":32,"height":32,"objects":[{"label":"bicycle","class":2,"score":0.7,"box":[3.0,12.0,15.0,24.0]}]}
    out/each/00005.json: |
      {"stream":"main","source":"photos/00005.png","frame":1,"width":32,"height":32,"objects":[{"label":"bicycle","class":2,"score":0.7,"box":[11.0,0.0,23.0,12.0]}]}
    out/each/00006.json: |
      {"stream":"main","source":"photos/00006.png","frame":2,"width":32,"height":32,"objects":[]}
    out/each/00007.json: |
      {"stream":"main","source":"photos/00007.png","frame":3,"width":32,"height":32,"objects":[{"label":"person","class":0,"score":0.9,"box":[3.0,11.0,15.0,23.0]},{"label":"bicycle","class":2,"score":0.7,"box":[1.0,2.0,13.0,14.0]}]}
    out/each/00008.json: |
      {"stream":"main","source":"photos/00008.png","frame":4,"width":32,"height":32,"objects":[{"label":"bicycle","class":2,"score":0.7,"box":[4.0,6.0,16.0,18.0]}]}
    out/each/00009.json: |
      {"stream":"main","source":"photos/00009.png","frame":5,"width":32,"height":32,"objects":[{"label":"person","class":0,"score":0.9,"box":[0.0,10.0,12.0,22.0]},{"label":"bicycle","class":2,"score":0.7,"box":[4.0,5.0,16.0,17.0]}]}
    out/each/00010.json: |
      {"stream":"main","source":"photos/00010.png","frame":6,"width":32,"height":32,"objects":[{"label":"person","class":0,"score":0.9,"box":[14.0,15.0,26.0,27.0]},{"label":"bicycle","class":2,"score":0.7,"box":[0.0,6.0,12.0,18.0]}]}
    out/each/00011.json: |
      {"stream":"main","source":"photos/00011.png","frame":7,"width":32,"height":32,"objects":[{"label":"person","class":0,"score":0.9,"box":[6.0,5.0,18.0,17.0]},{"label":"bicycle","class":2,"score":0.7,"box":[14.0,14.0,26.0,26.0]}]}
    out/payloads.jsonl: |
      {"MxpiObject":[{"classVec":[{"classId":2,"className":"bicycle","confidence":0.699999988,"headerVec":[]}],"x0":3.0,"x1":15.0,"y0":12.0,"y1":24.0}]}
      {"MxpiObject":[{"classVec":[{"classId":2,"className":"bicycle","confidence":0.699999988,"headerVec":[]}],"x0":11.0,"x1":23.0,"y0":0.0,"y1":12.0}]}
      {}
      {"MxpiObject":[{"classVec":[{"classId":0,"className":"person","confidence":0.899999976,"headerVec":[]}],"x0":3.0,"x1":15.0,"y0":11.0,"y1":23.0},{"classVec":[{"classId":2,"className":"bicycle","confidence":0.699999988,"headerVec":[]}],"x0":1.0,"x1":13.0,"y0":2.0,"y1":14.0}]}
      {"MxpiObject":[{"classVec":[{"classId":2,"className":"bicycle","confidence":0.699999988,"headerVec":[]}],"x0":4.0,"x1":16.0,"y0":6.0,"y1":18.0}]}
      {"MxpiObject":[{"classVec":[{"classId":0,"className":"person","confidence":0.899999976,"headerVec":[]}],"x0":0.0,"x1":12.0,"y0":10.0,"y1":22.0},{"classVec":[{"classId":2,"className":"bicycle","confidence":0.699999988,"headerVec":[]}],"x0":4.0,"x1":16.0,"y0":5.0,"y1":17.0}]}
      {"MxpiObject":[{"classVec":[{"classId":0,"className":"person","confidence":0.899999976,"headerVec":[]}],"x0":14.0,"x1":26.0,"y0":15.0,"y1":27.0},{"classVec":[{"classId":2,"className":"bicycle","confidence":0.699999988,"headerVec":[]}],"x0":0.0,"x1":12.0,"y0":6.0,"y1":18.0}]}
      {"MxpiObject":[{"classVec":[{"classId":0,"className":"person","confidence":0.899999976,"headerVec":[]}],"x0":6.0,"x1":18.0,"y0":5.0,"y1":17.0},{"classVec":[{"classId":2,"className":"bicycle","confidence":0.699999988,"headerVec":[]}],"x0":14.0,"x1":26.0,"y0":14.0,"y1":26.0}]}
    out/raw/.855cdefbec57.fovea-journal: |
      {"fovea_journal":1,"written_by":"0.1.0","job":{"stream":"main","steps":"decode, infer, write_tensors, boxes, write_json, write_json, write_csv, write_coco, mxvision_json, write_payload, write_images, tally, trip","decode.uri":"photos","infer.model":"models/yolox-nano.card","infer.model (weights)":"ac3948e73267829a","infer.model (card)":"2d0449f8317493ee","infer.model (labels)":"66da92e4d81a6885","write_tensors.path":"out/raw/{frame}.safetensors","write_json#1.path":"out/all.jsonl","write_json#2.path":"out/each/{stem}.json","write_csv.path":"out/all.csv","write_coco.path":"out/coco.json","mxvision_json.records":"[objects]","write_payload.path":"out/payloads.jsonl","write_images.path":"out/drawn/{stem}.png","tally.path":"out/tally.txt"}}
      {"finished":false,"frames":1,"failed":0,"inputs":["161@1600000000.123456789 photos/00004.png"],"files":{"out/all.jsonl":{"size":160,"tail":"29c6d8c00f632f97"},"out/each/00004.json":{"size":160,"tail":"29c6d8c00f632f97"},"out/all.csv":{"size":192,"tail":"486835936b31475b"},"out/coco.json":{"size":122,"tail":"65692ed574da1952"},"out/payloads.jsonl":{"size":147,"tail":"f13a0cbdf29918d4"},"out/tally.txt":{"size":2,"tail":"4355a46b19d348dc"}},"notes":[[],[],[],[],[],[],[],["n00004.png","i {\"id\":1,\"file_name\":\"00004.png\",\"width\":32,\"height\":32}","cbicycle","a1"],[],[],["out/drawn/00004.png","photos/00004.png"],["1%0A"],[]]}
      {"finished":false,"frames":2,"failed":0,"inputs":["159@1600000000.123456789 photos/00005.png"],"files":{"out/all.jsonl":{"size":320,"tail":"ec4da908af60a250"},"out/each/00005.json":{"size":160,"tail":"bd35ad03fb10ab31"},"out/all.csv":{"size":269,"tail":"13deaf16130d6c7c"},"out/coco.json":{"size":226,"tail":"41aa87e2617a6f12"},"out/payloads.jsonl":{"size":294,"tail":"57968f48be33971c"},"out/tally.txt":{"size":4,"tail":"a6e2b7a040683432"}},"notes":[[],[],[],[],[],[],[],["n00005.png","i,{\"id\":2,\"file_name\":\"00005.png\",\"width\":32,\"height\":32}","a2"],[],[],["out/drawn/00005.png","photos/00005.png"],["2%0A"],[]]}
      {"finished":false,"frames":3,"failed":0,"inputs":["121@1600000000.123456789 photos/00006.png"],"files":{"out/all.jsonl":{"size":412,"tail":"18f3110dede557f7"},"out/each/00006.json":{"size":92,"tail":"58fcc930e7fb8cf4"},"out/all.csv":{"size":319,"tail":"02030e07fd30910f"},"out/payloads.jsonl":{"size":297,"tail":"478f1d93a290648d"},"out/tally.txt":{"size":6,"tail":"4a1ad737f99cef0b"}},"notes":[[],[],[],[],[],[],[],["n00006.png","i,{\"id\":3,\"file_name\":\"00006.png\",\"width\":32,\"height\":32}","a2"],[],[],["out/drawn/00006.png","photos/00006.png"],["2%0A"],[]]}
      {"finished":false,"frames":4,"failed":0,"inputs":["196@1600000000.123456789 photos/00007.png"],"files":{"out/all.jsonl":{"size":639,"tail":"ecb5885438bb1704"},"out/each/00007.json":{"size":227,"tail":"23dd21d20344d299"},"out/all.csv":{"size":471,"tail":"f532a711468943eb"},"out/coco.json":{"size":433,"tail":"2d43555772065893"},"out/payloads.jsonl":{"size":572,"tail":"b3bc3cf55442ec7a"},"out/tally.txt":{"size":8,"tail":"f65322b5e9fad588"}},"notes":[[],[],[],[],[],[],[],["n00007.png","i,{\"id\":4,\"file_name\":\"00007.png\",\"width\":32,\"height\":32}","cperson","a4"],[],[],["out/drawn/00007.png","photos/00007.png"],["4%0A"],[]]}
      {"finished":false,"frames":5,"failed":0,"inputs":["162@1600000000.123456789 photos/00008.png"],"files":{"out/all.jsonl":{"size":798,"tail":"c08f2c1eb3c55324"},"out/each/00008.json":{"size":159,"tail":"ed66d951ac476cb1"},"out/all.csv":{"size":547,"tail":"c5f522a30918b458"},"out/coco.json":{"size":536,"tail":"96bdc51e3427022d"},"out/payloads.jsonl":{"size":718,"tail":"b8d997d02362e03e"},"out/tally.txt":{"size":10,"tail":"0f408b7aaccf001b"}},"notes":[[],[],[],[],[],[],[],["n00008.png","i,{\"id\":5,\"file_name\":\"00008.png\",\"width\":32,\"height\":32}","a5"],[],[],["out/drawn/00008.png","photos/00008.png"],["5%0A"],[]]}
      {"finished":false,"frames":6,"failed":0,"inputs":["188@1600000000.123456789 photos/00009.png"],"files":{"out/all.jsonl":{"size":1025,"tail":"c00bfc70df65d4df"},"out/each/00009.json":{"size":227,"tail":"38b3dfc52fafb957"},"out/all.csv":{"size":699,"tail":"cb83b55f5d210a0a"},"out/coco.json":{"size":743,"tail":"33baf4b55af16fe9"},"out/payloads.jsonl":{"size":993,"tail":"b46cb6f06f989b57"},"out/tally.txt":{"size":12,"tail":"f0b1c6ac60ea5dc5"}},"notes":[[],[],[],[],[],[],[],["n00009.png","i,{\"id\":6,\"file_name\":\"00009.png\",\"width\":32,\"height\":32}","a7"],[],[],["out/drawn/00009.png","photos/00009.png"],["7%0A"],[]]}
      {"finished":false,"frames":7,"failed":0,"inputs":["187@1600000000.123456789 photos/00010.png"],"files":{"out/all.jsonl":{"size":1253,"tail":"a76551bff3c465f3"},"out/each/00010.json":{"size":228,"tail":"3dbc08d9270860e2"},"out/all.csv":{"size":852,"tail":"93fbe2002f3e52ee"},"out/coco.json":{"size":951,"tail":"a3d8557f032d5f4b"},"out/payloads.jsonl":{"size":1269,"tail":"449b005e6bb7127c"},"out/tally.txt":{"size":14,"tail":"1e18fdce9ba675c3"}},"notes":[[],[],[],[],[],[],[],["n00010.png","i,{\"id\":7,\"file_name\":\"00010.png\",\"width\":32,\"height\":32}","a9"],[],[],["out/drawn/00010.png","photos/00010.png"],["9%0A"],[]]}
    out/raw/000000.safetensors: !!binary |
      gAAAAAAAAAB7InNjb3JlcyI6eyJkdHlwZSI6IkYzMiIsInNoYXBlIjpbMSwzLDddLCJkYXRhX29m
      ZnNldHMiOlswLDg0XX0sImJveGVzIjp7ImR0eXBlIjoiRjMyIiwic2hhcGUiOlsxLDMsNF0sImRh
      dGFfb2Zmc2V0cyI6Wzg0LDEzMl19fQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
      AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAzMzM/AAAAAAAAAAAAAAAAAAAAAAAAAEMAAABD
      AAAAAAAAAAAAAABDAAAAQwAAAAAAAAAAAABAQQAAQEIAAHBCAADAQg==
    out/raw/000001.safetensors: !!binary |
      gAAAAAAAAAB7InNjb3JlcyI6eyJkdHlwZSI6IkYzMiIsInNoYXBlIjpbMSwzLDddLCJkYXRhX29m
      ZnNldHMiOlswLDg0XX0sImJveGVzIjp7ImR0eXBlIjoiRjMyIiwic2hhcGUiOlsxLDMsNF0sImRh
      dGFfb2Zmc2V0cyI6Wzg0LDEzMl19fQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
      AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAzMzM/AAAAAAAAAAAAAAAAAAAAAAAAAEMAAABD
      AAAAAAAAAAAAAABDAAAAQwAAAAAAAAAAAAAwQgAAAAAAALhCAABAQg==
    out/raw/000002.safetensors: !!binary |
      gAAAAAAAAAB7InNjb3JlcyI6eyJkdHlwZSI6IkYzMiIsInNoYXBlIjpbMSwzLDddLCJkYXRhX29m
      ZnNldHMiOlswLDg0XX0sImJveGVzIjp7ImR0eXBlIjoiRjMyIiwic2hhcGUiOlsxLDMsNF0sImRh
      dGFfb2Zmc2V0cyI6Wzg0LDEzMl19fQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
      AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAEMAAABD
      AAAAAAAAAAAAAABDAAAAQwAAAAAAAAAAAAAAQwAAAEMAAAAAAAAAAA==
    out/raw/000003.safetensors: !!binary |
      gAAAAAAAAAB7InNjb3JlcyI6eyJkdHlwZSI6IkYzMiIsInNoYXBlIjpbMSwzLDddLCJkYXRhX29m
      ZnNldHMiOlswLDg0XX0sImJveGVzIjp7ImR0eXBlIjoiRjMyIiwic2hhcGUiOlsxLDMsNF0sImRh
      dGFfb2Zmc2V0cyI6Wzg0LDEzMl19fWZmZj8AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
      AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAzMzM/AAAAAAAAAAAAAAAAAAAAAAAAQEEAADBC
      AABwQgAAuEIAAABDAAAAQwAAAAAAAAAAAACAQAAAAEEAAFBCAABgQg==
    out/raw/000004.safetensors: !!binary |
      gAAAAAAAAAB7InNjb3JlcyI6eyJkdHlwZSI6IkYzMiIsInNoYXBlIjpbMSwzLDddLCJkYXRhX29m
      ZnNldHMiOlswLDg0XX0sImJveGVzIjp7ImR0eXBlIjoiRjMyIiwic2hhcGUiOlsxLDMsNF0sImRh
      dGFfb2Zmc2V0cyI6Wzg0LDEzMl19fQAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
      AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAzMzM/AAAAAAAAAAAAAAAAAAAAAAAAAEMAAABD
      AAAAAAAAAAAAAABDAAAAQwAAAAAAAAAAAACAQQAAwEEAAIBCAACQQg==
    out/raw/000005.safetensors: !!binary |
      gAAAAAAAAAB7InNjb3JlcyI6eyJkdHlwZSI6IkYzMiIsInNoYXBlIjpbMSwzLDddLCJkYXRhX29m
      ZnNldHMiOlswLDg0XX0sImJveGVzIjp7ImR0eXBlIjoiRjMyIiwic2hhcGUiOlsxLDMsNF0sImRh
      dGFfb2Zmc2V0cyI6Wzg0LDEzMl19fWZmZj8AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
      AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAzMzM/AAAAAAAAAAAAAAAAAAAAAAAAAAAAACBC
      AABAQgAAsEIAAABDAAAAQwAAAAAAAAAAAACAQQAAoEEAAIBCAACIQg==
    out/raw/000006.safetensors: !!binary |
      gAAAAAAAAAB7InNjb3JlcyI6eyJkdHlwZSI6IkYzMiIsInNoYXBlIjpbMSwzLDddLCJkYXRhX29m
      ZnNldHMiOlswLDg0XX0sImJveGVzIjp7ImR0eXBlIjoiRjMyIiwic2hhcGUiOlsxLDMsNF0sImRh
      dGFfb2Zmc2V0cyI6Wzg0LDEzMl19fWZmZj8AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
      AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAzMzM/AAAAAAAAAAAAAAAAAAAAAAAAYEIAAHBC
      AADQQgAA2EIAAABDAAAAQwAAAAAAAAAAAAAAAAAAwEEAAEBCAACQQg==
    out/raw/000007.safetensors: !!binary |
      gAAAAAAAAAB7InNjb3JlcyI6eyJkdHlwZSI6IkYzMiIsInNoYXBlIjpbMSwzLDddLCJkYXRhX29m
      ZnNldHMiOlswLDg0XX0sImJveGVzIjp7ImR0eXBlIjoiRjMyIiwic2hhcGUiOlsxLDMsNF0sImRh
      dGFfb2Zmc2V0cyI6Wzg0LDEzMl19fWZmZj8AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAA
      AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAzMzM/AAAAAAAAAAAAAAAAAAAAAAAAwEEAAKBB
      AACQQgAAiEIAAABDAAAAQwAAAAAAAAAAAABgQgAAYEIAANBCAADQQg==
    out/tally.txt: |
      1
      2
      2
      4
      5
      7
      9
      11
pictures:
  arguments: [job.pipeline, photos, --at-once, '1']
  files:
    job.pipeline: |
      version: 1
      params: {input: null}
      streams:
        main:
        - decode: {uri: '${input}'}
        - {write_images: 'out/{stem}.png'}
        - {write_json: out/all.jsonl}
        - trip
    out/.3358f46213af.fovea-journal: |
      {"fovea_journal":1,"written_by":"0.1.0","job":{"stream":"main","steps":"decode, write_images, write_json, trip","decode.uri":"photos","write_images.path":"out/{stem}.png","write_json.path":"out/all.jsonl"}}
      {"finished":false,"frames":1,"failed":0,"inputs":["161@1600000000.123456789 photos/00004.png"],"files":{"out/all.jsonl":{"size":79,"tail":"1d3c5833976ef996"}},"notes":[[],["out/00004.png","photos/00004.png"],[],[]]}
      {"finished":false,"frames":2,"failed":0,"inputs":["159@1600000000.123456789 photos/00005.png"],"files":{"out/all.jsonl":{"size":158,"tail":"1d703d1a70633af9"}},"notes":[[],["out/00005.png","photos/00005.png"],[],[]]}
      {"finished":false,"frames":3,"failed":0,"inputs":["121@1600000000.123456789 photos/00006.png"],"files":{"out/all.jsonl":{"size":237,"tail":"18ecf57b7029ba56"}},"notes":[[],["out/00006.png","photos/00006.png"],[],[]]}
      {"finished":false,"frames":4,"failed":0,"inputs":["196@1600000000.123456789 photos/00007.png"],"files":{"out/all.jsonl":{"size":316,"tail":"fd16064daf799c3e"}},"notes":[[],["out/00007.png","photos/00007.png"],[],[]]}
      {"finished":false,"frames":5,"failed":0,"inputs":["162@1600000000.123456789 photos/00008.png"],"files":{"out/all.jsonl":{"size":395,"tail":"d30a440f03d658d1"}},"notes":[[],["out/00008.png","photos/00008.png"],[],[]]}
      {"finished":false,"frames":6,"failed":0,"inputs":["188@1600000000.123456789 photos/00009.png"],"files":{"out/all.jsonl":{"size":474,"tail":"d31b16dc37f5c836"}},"notes":[[],["out/00009.png","photos/00009.png"],[],[]]}
      {"finished":false,"frames":7,"failed":0,"inputs":["187@1600000000.123456789 photos/00010.png"],"files":{"out/all.jsonl":{"size":553,"tail":"d3f178aacba41964"}},"notes":[[],["out/00010.png","photos/00010.png"],[],[]]}
    out/00004.png: !!binary |
      iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAIAAAD8GO2jAAAACXBIWXMAAAAAAAAAAQCEeRdzAAAA
      VElEQVR4Xu2UOQ4AIAgEV///Z22NzUiB1RDK5dgJYaQ5ZnP/OAAJi0hESAAFX69oJZi48S346qC8
      3UuBDpCSiESEBFBwXtFIMLGhv0hEZQJY0P7sNvjWDEBibz5wAAAAAElFTkSuQmCC
    out/00005.png: !!binary |
      iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAIAAAD8GO2jAAAACXBIWXMAAAAAAAAAAQCEeRdzAAAA
      UElEQVR4Xu2UwQkAIAzEWvffWV2gRvBTIcVnilw4msEzGYmsmHGx/IT4AepTkYrQAAItWrTvDL4y
      SYsE6PkEmAD1qUhFaAABW6QiNIDA/y1a5TkBTKv8ubAAAAAASUVORK5CYII=
    out/00006.png: !!binary |
      iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAIAAAD8GO2jAAAACXBIWXMAAAAAAAAAAQCEeRdzAAAA
      PUlEQVR4Xu3SsQ0AIAwEscD+Q2cEV+mO+kQk698cv3/8/3SAwhFFRAEGrSgiCjBoRRFRgEEriogC
      DFoRiRaQLwBAZGDYygAAAABJRU5ErkJggg==
    out/00007.png: !!binary |
      iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAIAAAD8GO2jAAAACXBIWXMAAAAAAAAAAQCEeRdzAAAA
      XklEQVR4Xu2TwQoAIAhDV///zxV0DbYGBoni0al7YkNw9OD+2AOGkOYmjxyY2ymyckApFaILREHP
      luUGDaBJaZ8LsiAy7SuyQkQpZUJEP20VGJEJkWFfkRQiSul/RBPIehhAd5xQ2wAAAABJRU5ErkJg
      gg==
    out/00008.png: !!binary |
      iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAIAAAD8GO2jAAAACXBIWXMAAAAAAAAAAQCEeRdzAAAA
      U0lEQVR4Xu2UOw4AIAjFnt7/zjrrUhlwKmFs+DSEkeaYzfVjAzT8W9FKMHHoA/i9QW26F9oN0JKK
      VIQGELiuaCSYWNNfpKKaAaR9dipCAwi0X9EGHnoMQM2YdjAAAAAASUVORK5CYII=
    out/00009.png: !!binary |
      iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAIAAAD8GO2jAAAACXBIWXMAAAAAAAAAAQCEeRdzAAAA
      YElEQVR4Xu2UQQoAIAgEt/7/5+paBBOI1WEXj2rrKBUlqyb3lx9AwguiJmFgzynBO0Be+YhwpyMh
      ovwJIu5Oaj0BUrqNqEgYaNp/0W+IcKcjIaLbZxrxuq/1BMjUiN4j6q/zGEAon4HTAAAAAElFTkSu
      QmCC
    out/00010.png: !!binary |
      iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAIAAAD8GO2jAAAACXBIWXMAAAAAAAAAAQCEeRdzAAAA
      ZUlEQVR4Xu2UQQ7AIAgEV///59aDN9MMIcUDWcJxUXYUhopjFp8vX4CEbyB6JExs9FNww0G+u0il
      HSAlI/oTEU7jEpzR4g2GhImovYuMKE8AK1sMGrrcApzGJWi6i6KIcrryX/QC/kAYQGd0EHsAAAAA
      SUVORK5CYII=
    out/00011.png: !!binary |
      iVBORw0KGgoAAAANSUhEUgAAACAAAAAgCAIAAAD8GO2jAAAACXBIWXMAAAAAAAAAAQCEeRdzAAAA
      XElEQVR4Xu2UwQ4AEAxDy///M04SQh4HB3TZsZl4axd0uOLh+fIDSHiAKEnYOLcKvANkZURG1BLA
      /BVBX0+6KEjYaB7fIiNaJ4DKJ4M2/zXmrwi+uEVojC3B/S7KPscYQOPugtMAAAAASUVORK5CYII=
    out/all.jsonl: |
      {"stream":"main","source":"photos/00004.png","frame":0,"width":32,"height":32}
      {"stream":"main","source":"photos/00005.png","frame":1,"width":32,"height":32}
      {"stream":"main","source":"photos/00006.png","frame":2,"width":32,"height":32}
      {"stream":"main","source":"photos/00007.png","frame":3,"width":32,"height":32}
      {"stream":"main","source":"photos/00008.png","frame":4,"width":32,"height":32}
      {"stream":"main","source":"photos/00009.png","frame":5,"width":32,"height":32}
      {"stream":"main","source":"photos/00010.png","frame":6,"width":32,"height":32}
      {"stream":"main","source":"photos/00011.png","frame":7,"width":32,"height":32}
videos:
  arguments: [job.pipeline, a.mp4, b.mp4, c.mp4, --at-once, '1']
  files:
    job.pipeline: |
      version: 1
      params: {input: null}
      streams:
        main:
        - decode: {uri: '${input}'}
        - infer: {model: models/yolox-nano.card}
        - boxes
        - track
        - {write_json: 'out/${stream}.jsonl'}
        - write_video: {path: 'out/${stream}.mp4'}
        - trip
    out/.a.jsonl.fovea-journal: |
      {"fovea_journal":1,"written_by":"0.1.0","job":{"stream":"a","steps":"decode, infer, boxes, track, write_json, write_video, trip","decode.uri":"a.mp4","decode.uri (size@time)":"2075@1600000000.123456789","infer.model":"models/yolox-nano.card","infer.model (weights)":"ac3948e73267829a","infer.model (card)":"2d0449f8317493ee","infer.model (labels)":"66da92e4d81a6885","write_json.path":"out/a.jsonl","write_video.path":"out/a.mp4"}}
      {"finished":true,"frames":6,"failed":0,"inputs":[],"files":{"out/a.jsonl":{"size":1847,"tail":"7705c9a72d502d93"}},"notes":[[],[],[],[],[],[],[]]}
    out/.b.jsonl.fovea-journal: ''
    out/a.jsonl: |
      {"stream":"a","source":"a.mp4","frame":0,"time":0.0,"width":128,"height":128,"objects":[{"label":"person","class":0,"score":0.9,"box":[8.0,4.0,40.0,44.0]},{"label":"truck","class":1,"score":0.8,"box":[72.0,4.0,120.0,44.0]}]}
      {"stream":"a","source":"a.mp4","frame":1,"time":0.25,"width":128,"height":128,"objects":[{"label":"person","class":0,"score":0.9,"box":[8.0,11.9,40.0,51.9],"track":1},{"label":"truck","class":1,"score":0.8,"box":[72.0,11.9,120.0,51.9],"track":2}],"events":[{"type":"track_start","step":"track","track":1,"label":"person"},{"type":"track_start","step":"track","track":2,"label":"truck"}]}
      {"stream":"a","source":"a.mp4","frame":2,"time":0.5,"width":128,"height":128,"objects":[{"label":"person","class":0,"score":0.9,"box":[8.0,20.0,40.0,60.0],"track":1},{"label":"truck","class":1,"score":0.8,"box":[72.0,20.0,120.0,60.0],"track":2}]}
      {"stream":"a","source":"a.mp4","frame":3,"time":0.75,"width":128,"height":128,"objects":[{"label":"person","class":0,"score":0.9,"box":[8.0,28.0,40.0,68.0],"track":1},{"label":"truck","class":1,"score":0.8,"box":[72.0,28.0,120.0,68.0],"track":2}]}
      {"stream":"a","source":"a.mp4","frame":4,"time":1.0,"width":128,"height":128,"objects":[{"label":"person","class":0,"score":0.9,"box":[8.0,36.0,40.0,76.0],"track":1},{"label":"truck","class":1,"score":0.8,"box":[72.0,36.0,120.0,76.0],"track":2}]}
      {"stream":"a","source":"a.mp4","frame":5,"time":1.25,"width":128,"height":128,"objects":[{"label":"person","class":0,"score":0.9,"box":[8.0,44.0,40.0,84.0],"track":1},{"label":"truck","class":1,"score":0.8,"box":[72.0,44.0,120.0,84.0],"track":2}]}
      {"stream":"a","skipped":true,"events":[{"type":"track_end","step":"track","track":1,"label":"person","data":{"seconds":1.25,"reason":"end"}},{"type":"track_end","step":"track","track":2,"label":"truck","data":{"seconds":1.25,"reason":"end"}}]}
    out/a.mp4: !!binary |
      AAAAHGZ0eXBpc281AAACAGlzbzVpc282bXA0MQAAAxVtb292AAAAbG12aGQAAAAAAAAAAAAAAAAA
      AAPoAAAAAAABAAABAAAAAAAAAAAAAAAAAQAAAAAAAAAAAAAAAAAAAAEAAAAAAAAAAAAAAAAAAEAA
      AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAACAAACF3RyYWsAAABcdGtoZAAAAAMAAAAAAAAA
      AAAAAAEAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAQAAAAAAAAAAAAAAAAAAAAEAAAAAAAAAAAAA
      AAAAAEAAAAAAgAAAAIAAAAAAACRlZHRzAAAAHGVsc3QAAAAAAAAAAQAAAAAAAAAAAAEAAAAAAY9t
      ZGlhAAAAIG1kaGQAAAAAAAAAAAAAAAAAAV+QAAAAAFXEAAAAAAAtaGRscgAAAAAAAAAAdmlkZQAA
      AAAAAAAAAAAAAFZpZGVvSGFuZGxlcgAAAAE6bWluZgAAABR2bWhkAAAAAQAAAAAAAAAAAAAAJGRp
      bmYAAAAcZHJlZgAAAAAAAAABAAAADHVybCAAAAABAAAA+nN0YmwAAACuc3RzZAAAAAAAAAABAAAA
      nmF2YzEAAAAAAAAAAQAAAAAAAAAAAAAAAAAAAAAAgACAAEgAAABIAAAAAAAAAAEAAAAAAAAAAAAA
      AAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAY//8AAAA1YXZjQwFkAAr/4QAaZ2QACqy0ECNNQEBBkAAA
      AwAQAAADAIjxImoBAARo7w/L/fj4AAAAABNjb2xybmNseAABAAEABgAAAAAQc3R0cwAAAAAAAAAA
      AAAAEHN0c2MAAAAAAAAAAAAAABRzdHN6AAAAAAAAAAAAAAAAAAAAEHN0Y28AAAAAAAAAAAAAACht
      dmV4AAAAIHRyZXgAAAAAAAAAAQAAAAEAAAAAAAAAAAAAAAAAAABidWR0YQAAAFptZXRhAAAAAAAA
      ACFoZGxyAAAAAAAAAABtZGlyYXBwbAAAAAAAAAAAAAAAAC1pbHN0AAAAJal0b28AAAAdZGF0YQAA
      AAEAAAAATGF2ZjU5LjI3LjEwMAAAAHhtb29mAAAAEG1maGQAAAAAAAAAAQAAAGB0cmFmAAAAHHRm
      aGQAAgA4AAAAAQAAV+QAAAN3AQEAAAAAABR0ZmR0AQAAAAAAAAAAAAAAAAAAKHRydW4AAAIFAAAA
      BAAAAIACAAAAAAADdwAAAFEAAABUAAAApwAABMttZGF0AAACdgYF//9y3EXpvebZSLeWLNgg2SPu
      73gyNjQgLSBjb3JlIDE2NCByMzA5NSBiYWVlNDAwIC0gSC4yNjQvTVBFRy00IEFWQyBjb2RlYyAt
      IENvcHlsZWZ0IDIwMDMtMjAyMiAtIGh0dHA6Ly93d3cudmlkZW9sYW4ub3JnL3gyNjQuaHRtbCAt
      IG9wdGlvbnM6IGNhYmFjPTEgcmVmPTEgZGVibG9jaz0xOjA6MCBhbmFseXNlPTB4MzoweDExMyBt
      ZT1oZXggc3VibWU9MiBwc3k9MSBwc3lfcmQ9MS4wMDowLjAwIG1peGVkX3JlZj0wIG1lX3Jhbmdl
      PTE2IGNocm9tYV9tZT0xIHRyZWxsaXM9MCA4eDhkY3Q9MSBjcW09MCBkZWFkem9uZT0yMSwxMSBm
      YXN0X3Bza2lwPTEgY2hyb21hX3FwX29mZnNldD0wIHRocmVhZHM9MiBsb29rYWhlYWRfdGhyZWFk
      cz0yIHNsaWNlZF90aHJlYWRzPTEgc2xpY2VzPTIgbnI9MCBkZWNpbWF0ZT0xIGludGVybGFjZWQ9
      MCBibHVyYXlfY29tcGF0PTAgY29uc3RyYWluZWRfaW50cmE9MCBiZnJhbWVzPTAgd2VpZ2h0cD0x
      IGtleWludD0zMiBrZXlpbnRfbWluPTMgc2NlbmVjdXQ9NDAgaW50cmFfcmVmcmVzaD0wIHJjX2xv
      b2thaGVhZD0yIHJjPWNyZiBtYnRyZWU9MSBjcmY9MjMuMCBxY29tcD0wLjYwIHFwbWluPTAgcXBt
      YXg9NjkgcXBzdGVwPTQgaXBfcmF0aW89MS40MCBhcT0xOjEuMDAAgAAAAMZliIQj/+zk44o+f8Fr
      O91fAlBAvoJbE+3SeEevtduktZwO+uLM/ql85xmp24mHXXkHHkT8+kGVFIgpxADIf9pd5ylPDGD3
      scvTZMY28kIqL6+Jvnc35bmnHPdcfTE2KHvxa/bn8E9XV6B/vq4mVb3A6NMp118BVQJZQJaomyxc
      h+D9B+auMO3IO961odlCqzlYcj3cJDoqd60a8La9QBnPZeDQffKeeZOYPiZ18rjDHdU41KBggrcC
      QAL6KcY3CndBSe1GRJUAAAAvZQQiIQEr/+T/BeD+9Dtfd7P++8d+aZVCc9ku/HWBdWNwf+n7jf4y
      gjE2/eAAf4EAAAA9QZomN//gYT5KAPJ/T8C8rf4B+teBfowANrSdYwEILwWU/Qoj+VqPO82sVSVQ
      IPLPhKZAlCl0ROw87e2q4AAAAAxBBCaJiCN//rUqghYAAABAQZpGIKX/xKhwrWerD//Xoq2/4DqY
      36CtNq/aC1ajT2VtstuQeB/f4A4mAvSS7a1kIr2+wgA8GMuL31KaRR9ZgQAAAAxBBCaRiCF//qpV
      BC0AAAAtQZpmIIX//qj3Fcj7idbkIKXGPg7Fs6j3nKgEuQdCZyVvnVTzD0usvBnmoXmgAAAAckEE
      JpmJH77aL//8cTZaXnUVvw08vrZeiO50YrZLC+eBW7GT2A1kQBhsoRE9re9VmGewohT17UpLHSff
      L0IdvgeyJPhzduYMxfcmcmFJE4VSg1dsPySnY5BUuJbhdW/Py1/Xjzj6XXG5XoA7HJLZkqfLqwAA
      AGxtb29mAAAAEG1maGQAAAAAAAAAAgAAAFR0cmFmAAAAHHRmaGQAAgA4AAAAAQAAV+QAAABOAQEA
      AAAAABR0ZmR0AQAAAAAAAAAAAV+QAAAAHHRydW4AAAIBAAAAAgAAAHQAAABOAAAAQQAAAJdtZGF0
      AAAAIEGahiCF//6pVroErGwT04EpdkIjOrandUKUlVxW7aDnAAAAJkEEJqGIh/+//4uQACq+CQAd
      PE1dMnM2SXrnnmg0TPnm9tv8gAcVAAAAIkGapiCF//6qV406ei1luvIQhCroTQLZ1HvDiAtiDgvA
      Nt8AAAAXQQQmqYiH/7/7rAHIARzWrcAAgQWzc6cAAABWbWZyYQAAAD50ZnJhAQAAAAAAAAEAAAAA
      AAAAAgAAAAAAAAAAAAAAAAAAAzEBAQEAAAAAAAFfkAAAAAAAAAh0AQEBAAAAEG1mcm8AAAAAAAAA
      Vg==
    out/b.jsonl: |
      {"stream":"b","source":"b.mp4","frame":0,"time":0.0,"width":128,"height":128,"objects":[{"label":"person","class":0,"score":0.9,"box":[8.0,4.0,40.0,44.0]},{"label":"truck","class":1,"score":0.8,"box":[72.0,4.0,120.0,44.0]}]}
      {"stream":"b","source":"b.mp4","frame":1,"time":0.25,"width":128,"height":128,"objects":[{"label":"person","class":0,"score":0.9,"box":[8.0,11.9,40.0,51.9],"track":1},{"label":"truck","class":1,"score":0.8,"box":[72.0,11.9,120.0,51.9],"track":2}],"events":[{"type":"track_start","step":"track","track":1,"label":"person"},{"type":"track_start","step":"track","track":2,"label":"truck"}]}
      {"stream":"b","source":"b.mp4","frame":2,"time":0.5,"width":128,"height":128,"objects":[{"label":"person","class":0,"score":0.9,"box":[8.0,20.0,40.0,60.0],"track":1},{"label":"truck","class":1,"score":0.8,"box":[72.0,20.0,120.0,60.0],"track":2}]}
      {"stream":"b","source":"b.mp4","frame":3,"time":0.75,"width":128,"height":128,"objects":[{"label":"person","class":0,"score":0.9,"box":[8.0,28.0,40.0,68.0],"track":1},{"label":"truck","class":1,"score":0.8,"box":[72.0,28.0,120.0,68.0],"track":2}]}
      {"stream":"b","source":"b.mp4","frame":4,"time":1.0,"width":128,"height":128,"objects":[{"label":"person","class":0,"score":0.9,"box":[8.0,36.0,40.0,76.0],"track":1},{"label":"truck","class":1,"score":0.8,"box":[72.0,36.0,120.0,76.0],"track":2}]}
      {"stream":"b","source":"b.mp4","frame":5,"time":1.25,"width":128,"height":128,"objects":[{"label":"person","class":0,"score":0.9,"box":[8.0,44.0,40.0,84.0],"track":1},{"label":"truck","class":1,"score":0.8,"box":[72.0,44.0,120.0,84.0],"track":2}]}
      {"stream":"b","skipped":true,"events":[{"type":"track_end","step":"track","track":1,"label":"person","data":{"seconds":1.25,"reason":"end"}},{"type":"track_end","step":"track","track":2,"label":"truck","data":{"seconds":1.25,"reason":"end"}}]}
    out/b.mp4: !!binary ""
