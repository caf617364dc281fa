# shellcheck shell=bash
# For ./dev: measuring on a GPU, this machine's or another's.

gpu_kit() {
    need_python tests/requirements.txt
    build_command
    say "Packing the GPU kit"
    build/venv/bin/python tools/dev/gpu-kit/pack.py
}

# Both benchmarks run even if the first misses its target.
bench_gpu() {
    local python status=0
    build release fovea_kernels
    grep -q fovea_cuda_kernels build/build.ninja ||
        fail "the GPU benchmarks need a working nvcc, on the PATH or in /usr/local/cuda/bin"
    cmake --build --preset release --target gpu_bandwidth gpu_fused_pass >&2
    build/bin/gpu_bandwidth || status=$?
    ((status != 77)) || fail "nothing was measured"

    # PyTorch takes gigabytes, so it is used where it is and never installed.
    for python in build/venv/bin/python python3; do
        if "$python" -c 'import cv2, torch' 2>/dev/null; then
            echo
            "$python" tests/bench/gpu/fused_pass.py build/lib/libgpu_fused_pass.so || status=$?
            return "$status"
        fi
    done
    fail "the fused pass was not measured: python3 needs PyTorch and OpenCV"
}
