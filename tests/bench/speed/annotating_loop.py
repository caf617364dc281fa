"""The loop, with Roboflow's ByteTrack and supervision's boxes, captions and trails, saved as H.264.

usage: annotating_loop.py MODEL.onnx THREADS CLIP OUTPUT.mp4

The encoder has the settings of `write_video`. It is a process of its own, which overlaps with the
loop, and is sent I420 because OpenCV converts faster than FFmpeg.
"""

import subprocess
import sys

import cv2
import supervision
import trackers
from loop import CORES, detector, frames_of, report


def encoder_for(clip, path):
    video = cv2.VideoCapture(clip)
    width, height = video.get(cv2.CAP_PROP_FRAME_WIDTH), video.get(cv2.CAP_PROP_FRAME_HEIGHT)
    options = f"""-v error -y -f rawvideo -pix_fmt yuv420p -s {width:.0f}x{height:.0f}
        -r {video.get(cv2.CAP_PROP_FPS)} -i - -c:v libx264 -preset veryfast -crf 23 -bf 0
        -rc-lookahead 6 -g 240 -force_key_frames expr:gte(t,n_forced*4) -thread_type slice
        -threads {min(CORES, 4)} -x264-params sync-lookahead=0:force-cfr=1"""
    return subprocess.Popen(["ffmpeg", *options.split(), path], stdin=subprocess.PIPE)


def main(model, setting, clip, output):
    detect = detector(model, setting)
    tracker = trackers.ByteTrackTracker(track_activation_threshold=0.5, high_conf_det_threshold=0.5)
    trails, outlines = supervision.TraceAnnotator(), supervision.BoxAnnotator()
    captions = supervision.LabelAnnotator()
    with encoder_for(clip, output) as encoder:
        for index, frame in enumerate(frames_of(clip, setting)):
            boxes, scores, classes = detect(frame)
            corners = supervision.xywh_to_xyxy(boxes)
            found = supervision.Detections(corners, confidence=scores, class_id=classes)
            found = tracker.update(found)
            found = found[found.tracker_id >= 0]
            pairs = zip(found.class_id, found.tracker_id, strict=True)
            trails.annotate(frame, found)
            outlines.annotate(frame, found)
            captions.annotate(frame, found, [f"class {kind} #{track}" for kind, track in pairs])
            encoder.stdin.write(cv2.cvtColor(frame, cv2.COLOR_BGR2YUV_I420))
            report(index, boxes, scores, classes)
    sys.exit(encoder.returncode)


if __name__ == "__main__":
    main(*sys.argv[1:])
