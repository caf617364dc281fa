"""`device: auto` and the doctor, on the emulator: every fault of a card ends on the CPU."""

import re

import pytest
from command import fovea, write_pipeline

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
from support import BUILD

__all__ = ["clip", "emulator", "pretended"]  # fixtures
pytestmark = pytest.mark.usefixtures("pretended")
CPU_RUNTIME = BUILD / "lib/fovea/onnxruntime/libonnxruntime.so.1"


@pytest.fixture(autouse=True)
def checked(isolated_cache, monkeypatch):
    monkeypatch.delenv("FOVEA_GPU_CHECK")


@pytest.fixture
def path(tmp_path, clip):
    return write_pipeline(tmp_path, [{"decode": "${input}"}, "equalize", *detector(tmp_path)])


def devices(outcome):
    return {device for device, _, _ in transfers(outcome).values()}


def notices(outcome):
    return [line for line in outcome.err.splitlines() if "auto" in line or "runs on the" in line]


@pytest.mark.parametrize(
    "fault, cause_and_fix",
    [
        ({"FOVEA_EMULATOR_FAIL": "old-driver"}, "is for CUDA 11.4.*update the driver"),
        ({"FOVEA_EMULATOR_FAIL": "code"}, "has no code.*FOVEA_CUDA_ARCHITECTURES=75"),
        ({"FOVEA_EMULATOR_FAIL": "full"}, "only 100 MB.*nvidia-smi"),
        ({"FOVEA_EMULATOR_FAIL": "allocate"}, "out of memory.*doctor --gpu"),
        ({"FOVEA_EMULATOR_FAIL": "launch"}, "launch failure.*another driver"),
        ({"FOVEA_EMULATOR_FAIL": "flipped-bit"}, "other pixels than the CPU's.*another driver"),
        ({"FOVEA_ONNXRUNTIME": CPU_RUNTIME}, "has no CUDAExecutionProvider.*fovea-cuda"),
        ({"PRETEND_BROKEN": "CUDA"}, "a library is missing.*fovea-cuda"),
        ({"PRETEND_BROKEN": "cuDNN"}, "cuDNN is not available.*needs cuDNN 9"),
        ({"PRETEND_BROKEN": "sums"}, r"convolution failed: it gave \d+ for \d+.*FOVEA_ONNXRUNTIME"),
    ],
)
def test_a_fault_ends_on_the_cpu_with_one_notice(path, fault, cause_and_fix):
    outcome = fovea("run", path, "in.mp4", "in.mp4", "--profile", env=fault)
    assert outcome.out.count('"green"') == 2 * FRAMES
    [notice] = notices(outcome)
    assert re.search(f"'device: auto' uses the CPU.*{cause_and_fix}", notice)
    assert devices(outcome) == {"cpu"}


def test_a_machine_with_no_driver_hears_nothing(path):
    outcome = fovea("run", path, "in.mp4", "--profile", env={"FOVEA_EMULATOR_FAIL": "no-driver"})
    assert devices(outcome) == {"cpu"} and not notices(outcome)


def test_a_pass_is_remembered_but_the_card_must_still_have_room(path):
    launches = []
    for _ in range(2):
        assert transfers(fovea("run", path, "in.mp4", "--profile"))["infer"][0] == "cuda:0"
        launches.append(counts()["launches"])
    assert launches[0] > launches[1] + 20 and len(asked_of_runtime("check")) == 2  # twice in one
    assert "only 100 MB" in fovea("run", path, "in.mp4", env={"FOVEA_EMULATOR_FAIL": "full"}).err

    # cuDNN has gone since: the model's own first run shows it.
    outcome = on_both(path, "in.mp4", env={"PRETEND_BROKEN": "cuDNN"})
    assert transfers(outcome)["infer"][0] == "cpu" and "cuDNN" in notices(outcome)[0]


def test_a_wrong_result_is_remembered_until_the_doctor_clears_it(tmp_path, clip):
    path = write_pipeline(tmp_path, [clip, "equalize"])
    fovea("run", path, env={"FOVEA_EMULATOR_FAIL": "flipped-bit"})
    assert "other pixels" in fovea("run", path).err
    assert re.search("CUDA +absent +cuda:0 .*other pixels", fovea("doctor").out)
    report = fovea("doctor", "--gpu").out
    assert re.search(r"Kernels +ok +on cuda:1 .*mean_filter \d", report)
    assert re.search(r"CUDA models +ok +a convolution on cuda:1 is right: \d+ ms", report)
    # Without a model, a stream does not need the runtime.
    outcome = fovea("run", path, "--devices", env={"PRETEND_BROKEN": "CUDA"})
    assert "where each step ran: decode cpu, equalize cuda:0" in outcome.err


def test_the_doctor_fails_a_gpu_that_cannot_convolve():
    broken = {"PRETEND_BROKEN": "cuDNN"}
    assert re.search("CUDA models +absent .*cuDNN", fovea("doctor", env=broken).out)
    assert re.search("CUDA models +BROKEN", fovea("doctor", "--gpu", env=broken, expect=1).out)
    no_driver = {"FOVEA_EMULATOR_FAIL": "no-driver"}
    assert "no NVIDIA driver" in fovea("doctor", "--gpu", env=no_driver, expect=1).out


def test_streams_are_spread_over_the_gpus_that_work(path):
    def placed(**options):
        outcome = on_both(path, *["in.mp4"] * 4, **options)
        return re.findall(r"^  infer .*  (\S+) +\d+ +\S+ +\d+ ", outcome.err, re.M), notices(
            outcome
        )

    assert placed() == (["cuda:0", "cuda:1"] * 2, [])
    used, [notice] = placed(env={"FOVEA_EMULATOR_FAIL": "full:0"})
    assert used == ["cuda:1"] * 4 and "leaves out cuda:0: only 100 MB" in notice
