"""Models on the emulated GPU, through a runtime that pretends to have the GPU's providers."""

import json
from collections import Counter

import cv2
import numpy as np
import onnx
import onnxruntime
import pytest
from command import PROBES, fovea, write_pipeline
from onnx.helper import make_node
from onnx.reference import ReferenceEvaluator
from safetensors.numpy import load_file
from toy import save_model

from gpu import (
    FRAMES,
    asked_of_runtime,
    clip,
    counts,
    detector,
    emulator,
    on_both,
    pretended,
    transfers,
)
from support import DATA, needs_data, release_only

__all__ = ["clip", "emulator", "pretended"]  # fixtures
pytestmark = pytest.mark.usefixtures("pretended")
RANDOM = np.random.default_rng(1)
STRIPS = 8  # the regions that the step of that name runs a model on


def runs(kind=None):
    """The batch size of each run on an input that is on the GPU."""
    rows = asked_of_runtime("run")
    return [int(r[3].split("x")[0]) for r in rows if r[2] == "device" and kind in (None, r[4])]


def options_of(provider):
    return dict(option.split("=") for option in asked_of_runtime(provider)[-1])


def strip_outputs(folder, model, device, picture="noise.png", env=None, **keys):
    steps = [{"decode": picture}, {"regions": {"model": model, **keys}}]
    path = write_pipeline(folder, [*steps, {"write_tensors": f"{device}.st"}], plugins=[PROBES])
    outcome = fovea("run", path, "--device", device, env=env)
    return load_file(folder / f"{device}.st"), outcome.err


def small_network(folder, *tail, output=(1, 4, 196), **constants):
    """Conv, SiLU and Conv, for one image of 16x16; then `tail`, from `maps` to `out`."""
    cv2.imwrite(str(folder / "noise.png"), RANDOM.integers(0, 256, (16, 128, 3), np.uint8))
    nodes = [
        make_node("Conv", ["image", "first"], ["sums"]),
        make_node("Sigmoid", ["sums"], ["gates"]),
        make_node("Mul", ["sums", "gates"], ["active"]),
        make_node("Conv", ["active", "second"], ["maps"]),
        *(tail or [make_node("Reshape", ["maps", "rows"], ["out"])]),
    ]
    return save_model(
        folder / "small.onnx",
        nodes,
        {"image": [1, 3, 16, 16]},
        {"out": list(output)},
        first=RANDOM.normal(0, 0.01, (8, 3, 3, 3)).astype(np.float32),
        second=RANDOM.normal(0, 1, (4, 8, 1, 1)).astype(np.float32),
        **(constants or {"rows": np.int64([1, 4, -1])}),
    )


def assert_close(ours, expected, tolerance=1e-4):
    assert expected and ours.keys() == expected.keys()
    for name, values in expected.items():
        np.testing.assert_allclose(ours[name], values, rtol=tolerance, atol=tolerance)


class TestBatches:
    def test_the_input_is_bound_where_it_was_made(self, tmp_path, clip):
        steps = [clip, "equalize", *detector(tmp_path, batch="batch", workers=1)]
        outcome = on_both(write_pipeline(tmp_path, steps, device="cuda:1"))
        assert {row[1] for row in asked_of_runtime("run")} == {"cuda:1"}
        assert sum(runs()) >= FRAMES and transfers(outcome)["infer"][0] == "cuda:1"

    def test_waiting_crops_are_one_batch_and_one_launch(self, tmp_path, clip):
        regions = {"regions": detector(tmp_path, batch="batch")[0]["infer"]}
        on_both(write_pipeline(tmp_path, [clip, regions, "boxes", "write_json"], plugins=[PROBES]))
        assert runs() == [STRIPS] * FRAMES and counts()["launches"] == FRAMES

    @pytest.mark.parametrize("workers", [1, 3])
    def test_streams_share_a_few_sizes_and_none_is_planned_twice(self, tmp_path, clip, workers):
        steps = [{"decode": "${input}"}, *detector(tmp_path, workers=workers)]
        on_both(write_pipeline(tmp_path, steps, device="cuda"), *["in.mp4"] * 12)
        assert max(runs()) > FRAMES and set(runs()) <= {1, 2, 4, 8, 16, 32}
        assert 12 * FRAMES <= sum(runs()) <= 16 * FRAMES
        plans = asked_of_runtime("plan")[1:]  # the first is the trial as it loads
        assert set(Counter(session for session, _ in plans).values()) == {1}
        assert max(Counter(shape for _, shape in plans).values()) <= workers

    def test_a_card_that_is_short_of_memory_keeps_to_one_instance(self, tmp_path, clip):
        path = write_pipeline(tmp_path, [clip, *detector(tmp_path, workers=1)])
        assert "short of memory" in on_both(path, env={"FOVEA_EMULATOR_FAIL": "busy"}).err
        assert len(asked_of_runtime("CUDA")) == 1

    def test_a_trimmed_letterbox_is_the_cpus(self, tmp_path):
        model = save_model(
            tmp_path / "any.onnx",
            [make_node("Neg", ["image"], ["out"])],
            {"image": [1, 3, 416, 416]},
            {"out": [1, 3, 416, 416]},
        )
        cv2.imwrite("in.png", RANDOM.integers(0, 256, (48, 64, 3), np.uint8))
        sizes = {"fit": "letterbox", "width": 416, "height": 416, "multiple_of": 32}
        steps = [{"decode": "in.png"}, {"infer": {"model": model, "input": sizes}}]
        for device in ("cuda", "cpu"):
            path = write_pipeline(tmp_path, [*steps, {"write_tensors": f"{device}.st"}])
            fovea("run", path, "--device", device)
        assert runs() == [1]
        assert_close(load_file("cuda.st"), load_file("cpu.st"), 0)


class TestBatchAxis:
    def test_a_fixed_batch_of_one_is_opened(self, tmp_path):
        model = small_network(tmp_path)
        assert_close(*(strip_outputs(tmp_path, model, each)[0] for each in ("cuda", "cpu")))
        assert runs() == [STRIPS]

    @pytest.mark.parametrize(
        "tail, output, constants",
        [
            # The shapes are right, and only the numbers show that the images mix.
            ([make_node("Softmax", ["maps"], ["out"], axis=0)], (1, 4, 14, 14), {"unused": 0}),
            (
                [
                    make_node("ReduceMax", ["maps"], ["most"]),
                    make_node("Div", ["maps", "most"], ["out"]),
                ],
                (1, 4, 14, 14),
                {"unused": 0},
            ),
            ([make_node("Reshape", ["maps", "flat"], ["out"])], (196, 4), {"flat": [-1, 4]}),
        ],
    )
    def test_but_not_if_any_output_would_change(self, tmp_path, tail, output, constants):
        model = small_network(tmp_path, *tail, output=output, **constants)
        assert_close(*(strip_outputs(tmp_path, model, each)[0] for each in ("cuda", "cpu")))
        assert runs() == [1] * STRIPS

    @needs_data
    @release_only
    def test_a_batch_of_8_gives_the_outputs_of_8_single_runs_of_yolox_nano(self, tmp_path):
        picture, env = min((DATA / "coco/images").iterdir()), {"FOVEA_MODEL_PATH": DATA / "models"}
        keys = {"input": {"width": 256, "height": 256}}  # which is quicker
        ours, expected = (
            strip_outputs(tmp_path, "yolox-nano", device, picture, env, batch=batch, **keys)[0]
            for device, batch in (("cuda", 8), ("cpu", 1))
        )
        assert runs() == [8]
        assert len({values.tobytes() for values in expected.values()}) == 8
        assert_close(ours, expected, 1e-3)


class TestCudaGraphs:
    @pytest.fixture
    def path(self, tmp_path, clip):
        steps = [clip, {"infer": detector(tmp_path, workers=1)[0]["infer"] | {"batch": 1}}]
        return write_pipeline(tmp_path, [*steps, "boxes", "write_json"])

    def test_the_second_run_captures_and_the_rest_replay(self, path):
        on_both(path)
        kinds = [row[4] for row in asked_of_runtime("run") if row[2] == "device"]
        assert kinds == ["plain", "capture", "replay", "replay"]

    @pytest.mark.parametrize("fault", ["graphs", "capture", "ends", None])
    def test_a_model_that_cannot_have_one_runs_without(self, path, fault):
        outcome = on_both(
            path, env={"PRETEND_BROKEN": fault} if fault else {"FOVEA_CUDA_GRAPHS": 0}
        )
        assert runs("plain") == [1] * FRAMES and "slow" not in outcome.err


class TestHalfPrecision:
    def test_without_tensorrt_the_convolutions_are_converted(self, tmp_path):
        tail = [make_node("Mul", ["maps", "stride"], ["out"])]
        model = small_network(tmp_path, *tail, output=(1, 4, 14, 14), stride=np.float32(32))
        env = {"PRETEND_BROKEN": "TensorRT", "PRETEND_MODEL": "half.onnx"}
        _, errors = strip_outputs(tmp_path, model, "cuda", env=env, precision="fp16")
        assert runs() == [STRIPS] and "precision" not in errors

        half = onnx.shape_inference.infer_shapes(onnx.load("half.onnx"), True, True)
        types = {v.name: v.type.tensor_type.elem_type for v in half.graph.value_info}
        kinds = [(n.op_type, types.get(n.input[0])) for n in half.graph.node if n.op_type != "Cast"]
        short, single = onnx.TensorProto.FLOAT16, onnx.TensorProto.FLOAT
        assert kinds == [(op, short) for op in ("Conv", "Sigmoid", "Mul", "Conv")] + [
            ("Mul", single)
        ]
        # NumPy really rounds to half precision, which ONNX Runtime's CPU provider does not.
        image = {"image": RANDOM.uniform(0, 255, (1, 3, 16, 16)).astype(np.float32)}
        [expected] = onnxruntime.InferenceSession(model).run(None, image)
        with np.errstate(all="ignore"):
            [ours] = ReferenceEvaluator(half).run(None, image)
        assert 0 < np.abs(ours - expected).max() < 0.01 * np.abs(expected).max()

    def test_a_model_with_nothing_to_convert_says_so(self, tmp_path, clip):
        path = write_pipeline(tmp_path, [clip, *detector(tmp_path, precision="fp16")])
        assert "keeps its own precision" in on_both(path, env={"PRETEND_BROKEN": "TensorRT"}).err


class TestTensorRT:
    def test_engines_are_cached_by_model_and_options_and_timings_by_gpu(self, tmp_path, clip):
        def options(**keys):
            fovea("run", write_pipeline(tmp_path, [clip, *detector(tmp_path, **keys)]))
            return options_of("TensorRT")

        half = options(precision="fp16")
        assert (half["trt_fp16_enable"], half["trt_engine_cache_enable"]) == ("1", "1")
        assert half["trt_engine_cache_path"].startswith(f"{tmp_path}/cache/fovea/engines/")
        assert half["trt_profile_min_shapes"] == "image:1x3x128x128"
        assert half["trt_profile_max_shapes"] == "image:32x3x128x128"
        assert options(precision="fp16") == half
        full = options(provider="tensorrt")
        assert full["trt_fp16_enable"] == "0" and runs() == runs("tensorrt")
        assert full["trt_engine_cache_path"] != half["trt_engine_cache_path"]
        assert full["trt_timing_cache_path"] == half["trt_timing_cache_path"]

    def test_a_short_side_has_a_profile_and_cuda_takes_what_is_outside(self, tmp_path):
        model = save_model(
            tmp_path / "any.onnx",
            [make_node("GlobalMaxPool", ["image"], ["out"])],
            {"image": [1, 3, None, None]},
            {"out": [1, 3, 1, 1]},
        )
        (tmp_path / "in").mkdir()
        for height in (2, 90):
            cv2.imwrite(f"in/{height}.png", np.zeros((height, 120, 3), np.uint8))
        sizes = {"fit": "short-side", "short_side": 48, "max_aspect": 2}
        infer = {"model": model, "input": sizes, "provider": "tensorrt"}
        fovea("run", write_pipeline(tmp_path, [{"decode": "in"}, {"infer": infer}]))
        assert options_of("TensorRT")["trt_profile_max_shapes"] == "image:32x3x96x96"
        seen = {row[3]: row[4] for row in asked_of_runtime("run") if row[2] == "device"}
        assert seen == {"1x3x48x64": "tensorrt", "1x3x2x96": "plain"}

    @pytest.mark.parametrize(
        "fault, notice, kind",
        [("profile", "as larger shapes come", "tensorrt"), ("engine", "without TensorRT", "plain")],
    )
    def test_a_build_that_fails_takes_the_next_best_way(self, tmp_path, fault, notice, kind):
        model, env = small_network(tmp_path), {"PRETEND_BROKEN": fault}
        _, errors = strip_outputs(tmp_path, model, "cuda", env=env, precision="fp16")
        assert notice in errors and runs(kind) == [STRIPS]

    def test_a_provider_that_is_named_must_work(self, tmp_path, clip):
        path = write_pipeline(tmp_path, [clip, *detector(tmp_path, provider="tensorrt")])
        errors = fovea("run", path, env={"PRETEND_BROKEN": "TensorRT"}, expect=1).err
        assert "a library is missing" in errors and "TensorRT 10" in errors


def test_an_int8_model_runs_on_the_cpu_with_a_notice(tmp_path):
    tail = [
        make_node("DynamicQuantizeLinear", ["maps"], ["levels", "scale", "zero"]),
        make_node("Cast", ["levels"], ["out"], to=onnx.TensorProto.FLOAT),
    ]
    model = small_network(tmp_path, *tail, output=(1, 4, 14, 14), unused=0)
    ours, errors = strip_outputs(tmp_path, model, "cuda")
    assert "small.onnx runs on the CPU" in errors and "DynamicQuantizeLinear" in errors
    assert not asked_of_runtime("run")
    assert_close(ours, strip_outputs(tmp_path, model, "cpu")[0], 0)
    # It has the rewrites of a model that was always on the CPU, and no others were cached.
    assert len(list((tmp_path / "cache/fovea/engines").glob("*.onnx"))) <= 1


class TestCandidates:
    CELLS, CLASSES = 336, 3  # of 128x128

    def table_model(self, folder, decoder, spoil=None):
        """Gives a table with few good scores, plus a little of the image, so that it batches."""
        first = 4 if decoder == "yolov8" else 5
        table = RANDOM.uniform(0.01, 0.25, (self.CELLS, first + self.CLASSES)).astype(np.float32)
        if decoder != "yolox":
            table[:, :4] = RANDOM.uniform(20, 100, (self.CELLS, 4))
        table[[0, 100, 200], 4:] = RANDOM.uniform(0.7, 0.9, (3, first - 4 + self.CLASSES))
        if spoil:
            table[7, 2] = spoil
        table = table.T[None] if decoder == "yolov8" else table[None]
        nodes = [
            make_node("ReduceMean", ["image"], ["means"], axes=[1, 2, 3]),
            make_node("Reshape", ["means", "shape"], ["mean"]),
            make_node("Mul", ["mean", "little"], ["offset"]),
            make_node("Add", ["offset", "table"], ["out"]),
        ]
        inputs, outputs = {"image": [1, 3, 128, 128]}, {"out": list(table.shape)}
        constants = {"table": table, "shape": [1, 1, 1], "little": np.float32(1e-4)}
        save_model(folder / "table.onnx", nodes, inputs, outputs, **constants)
        (folder / "table.card").write_text(json.dumps({"output": {"decoder": decoder}}))
        return {"model": "table.card"}, table

    @pytest.mark.parametrize("decoder", ["yolox", "yolov5", "yolov8"])
    def test_only_they_are_downloaded(self, tmp_path, clip, decoder):
        model, table = self.table_model(tmp_path, decoder)
        steps = [clip, {"infer": model | {"tiles": [4, 2], "whole": False}}, "boxes", "write_json"]
        outcome = on_both(write_pipeline(tmp_path, steps))
        assert all(result["objects"] for result in outcome.results)
        inputs = sum(runs()) * 3 * 128 * 128 * 4  # which the pretended runtime fetches
        # A count for each batch; for each tile, three good ones and the last, with their indices.
        expected = 4 * len(runs()) + FRAMES * 8 * 4 * (4 + table.nbytes // self.CELLS)
        assert counts()["download_bytes"] - inputs == expected and max(runs()) >= 8

    def test_another_reader_gets_the_whole_output(self, tmp_path, clip):
        model, table = self.table_model(tmp_path, "yolox")
        writer = {"write_tensors": "{frame}.st"}
        fovea("run", write_pipeline(tmp_path, [clip, {"infer": model}, writer, "boxes"]))
        np.testing.assert_allclose(
            *load_file(min(tmp_path.glob("*.st"))).values(), table, atol=0.03
        )

    def test_a_nan_is_still_noticed(self, tmp_path, clip):
        model, _ = self.table_model(tmp_path, "yolox", spoil=np.nan)
        path = write_pipeline(tmp_path, [clip, {"infer": model}, "boxes", "write_json"])
        assert "infinite or NaN" in on_both(path).err


@needs_data
@release_only
def test_attention_keeps_to_whole_times_the_cards_size_and_finds_the_same_people(tmp_path):
    decode = {"uri": DATA / "video" / "pedestrians.mp4", "start": 3, "duration": 0.3}
    infer = {"model": "yolox-nano", "attention": True, "input": {"width": 224, "height": 224}}
    steps = [{"decode": decode}, {"infer": infer}, {"boxes": {"labels": "person"}}]
    steps += ["track", "write_json"]
    path, env = write_pipeline(tmp_path, steps), {"FOVEA_MODEL_PATH": DATA / "models"}
    ours, expected = (
        fovea("run", path, "--device", device, env=env).out.count("person")
        for device in ("cuda", "cpu")
    )
    sides = {int(side) for row in asked_of_runtime("run") for side in row[3].split("x")[2:]}
    assert sides <= {224, 448, 672} and len(runs()) > 1
    assert expected and ours == pytest.approx(expected, abs=2)


@needs_data
@release_only
@pytest.mark.parametrize("model", ["face-mask", "yunet"])
def test_the_other_bundled_models_take_batches(tmp_path, model):
    infer = {"model": model, "tiles": [2, 1], "whole": False}
    cv2.imwrite("in.png", np.zeros((32, 256, 3), np.uint8))
    path = write_pipeline(tmp_path, [{"decode": "in.png"}, {"infer": infer}, "boxes"])
    fovea("run", path, env={"FOVEA_MODEL_PATH": DATA / "models"})
    assert runs() == [2]
