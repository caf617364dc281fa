# shellcheck shell=bash
# For ./dev: the demo.

demo_folder=build/demo
demo_clip=build/clips/vtest.avi

# OpenCV's sample clip of people walking, from the distribution's package, which is not installed.
need_demo_clip() {
    [[ ! -s $demo_clip ]] || return 0
    command -v apt-get >/dev/null || fail "save OpenCV's sample clip vtest.avi as $demo_clip"
    say "Unpacking the sample clip from the opencv-doc package (about 95 MB)"
    local download=build/clips/download
    rm -rf "$download"
    mkdir -p "$download"
    if ! (cd "$download" && apt-get download -qq opencv-doc 2>/dev/null); then
        refresh_package_lists
        (cd "$download" && apt-get download -qq opencv-doc)
    fi
    dpkg-deb --fsys-tarfile "$download"/opencv-doc_*.deb |
        tar -xO --wildcards '*/examples/data/vtest.avi' >"$download/clip"
    mv "$download/clip" "$demo_clip"
    rm -r "$download"
}

summarise_demo() {
    awk '{ n = gsub(/"label":"person"/, ""); seen += n > 0; total += n; if (n > most) most = n }
         END { printf "Found people in %d of %d frames: %.1f in each on average, and up to %d.\n",
                      seen, NR, total / NR, most }' "$1"
}

demo() {
    local model=${1:-yolox-nano} duration=""
    build_command
    need_demo_clip
    if (($# == 0)) && ! prepare_model "$model" >/dev/null; then
        model=detr-resnet-50
        say "The weights of yolox-nano can't be had here, so the demo uses $model, which is" \
            "more accurate and much slower"
    fi
    prepare_model "$model" >/dev/null
    [[ $model != detr-resnet-50 ]] || duration=5s

    say "Finding people in ${duration:+the first $duration of }$demo_clip with $model"
    build/bin/fovea run pipelines/pedestrian.pipeline "$demo_clip" --set "model=$model" \
        --set "duration=$duration" --set json=$demo_folder/people.jsonl \
        --set video=$demo_folder/people.mp4 --devices

    local run="build/bin/fovea run pipelines/pedestrian.pipeline"
    [[ $model == yolox-nano ]] || run+=" --set model=$model"
    cat <<TEXT

$(summarise_demo $demo_folder/people.jsonl)
  The annotated video:   $demo_folder/people.mp4
  The results as JSON:   $demo_folder/people.jsonl

Try your own clip, or a camera (Ctrl-C ends it):
  $run clip.mp4 --set video=out.mp4
  $run /dev/video0
  $run rtsp://user:password@camera/stream
TEXT
}
