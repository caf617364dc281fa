# shellcheck shell=bash
# For ./dev: checking and measuring on a GPU, this machine's or another's.

test_gpu_install() {
    need_python tests/requirements.txt
    build release stand_in_driver
    build/venv/bin/pytest --capture=no "tests/gpu/install_routes.py${1:+::test_$1}"
}

gpu_kit() {
    need_libraries ffmpeg fontconfig
    need_python tests/requirements.txt
    build release installable engine_alone nvdec_alone
    need_demo_clip
    say "Packing the GPU kit"
    build/venv/bin/python tools/dev/gpu-kit/pack.py "$@"
}

bench_gpu() {
    need_libraries ffmpeg
    need_python tests/requirements.txt
    FOVEA_CUDA=${FOVEA_CUDA:-ON} build release installable gpu_benchmarks video_driver
    need_demo_clip
    PYTHONPATH=tests build/venv/bin/python -m bench.gpu "$@"
}
