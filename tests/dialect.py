"""Writing files in mxVision's dialect, and toy models for them."""

import json

from onnx import helper

from e2e.toy import save_model

YUV_TO = {
    "rgb": [(256, 0, 359), (256, -88, -183), (256, 454, 0)],
    "bgr": [(256, 454, 0), (256, -88, -183), (256, 0, 359)],
}


def element(factory, next=None, **props):
    plain = ("appsrc", "appsink", "queue", "tee", "filesink", "fakesink")
    written = {"factory": factory if factory in plain else f"mxpi_{factory}"}
    if props:
        written["props"] = {k: v if isinstance(v, dict) else str(v) for k, v in props.items()}
    return written | ({"next": next} if next else {})


def chain(*steps, **others):
    """Each step is a factory, or one with its props. They are named FACTORY0, FACTORY1, ..."""
    stream, previous = {"stream_config": {"deviceId": "0"}}, None
    for step in steps:
        factory, props = (step, {}) if isinstance(step, str) else step
        name = next(f"{factory}{n}" for n in range(99) if f"{factory}{n}" not in stream)
        stream[name] = element(factory, **props)
        if previous:
            stream[previous].setdefault("next", name)
        previous = name
    return stream | others


def write(folder, stream, name="mx.pipeline"):
    path = folder / name
    path.write_text(json.dumps({"main": stream}, indent="\t"))
    return path


def write_aipp(path, yuv_to=None, **keys):
    if yuv_to:
        rows = enumerate(YUV_TO[yuv_to])
        matrix = {f"matrix_r{r}c{c}": value for r, row in rows for c, value in enumerate(row)}
        keys = {"input_format": "YUV420SP_U8", "csc_switch": "true", **matrix, **keys}
    keys = {"aipp_mode": "static", "input_format": "RGB888_U8"} | keys
    lines = [f"    {key} : {value}  # note" for key, value in keys.items()]
    path.write_text("\r\n".join(["# made for a test", "aipp_op {", *lines, "}"]))


def levels(mean, std):
    return {f"min_chn_{i}": mean[i] for i in range(3)} | {
        f"var_reci_chn_{i}": 1 / std[i] for i in range(3)
    }


def library(name, labels=None, **config):
    props = {"postProcessLibPath": f"/opt/mx/lib{name}.so"}
    props["postProcessConfigContent"] = {key: str(value) for key, value in config.items()}
    return props | ({"labelPath": labels} if labels else {})


def mirror_model(path, width, height):
    """Gives what it was fed."""
    shape = [1, 3, height, width]
    return save_model(
        path, [helper.make_node("Identity", ["x"], ["y"])], {"x": shape}, {"y": shape}
    )


def color_model(path, side=16):
    """A classifier whose scores are the mean of each channel."""
    node = helper.make_node("ReduceMean", ["x"], ["y"], axes=[2, 3], keepdims=0)
    return save_model(path, [node], {"x": [1, 3, side, side]}, {"y": [1, 3]})
