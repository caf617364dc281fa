/* The jobs that the bandwidth benchmark times. */
#ifndef FOVEA_TESTS_BENCH_GPU_CASES_CUH
#define FOVEA_TESTS_BENCH_GPU_CASES_CUH

#include "kernels/cuda/kernels.cuh"

#include <functional>
#include <string>
#include <vector>

constexpr int32_t ROOM_PER_PIXEL = 4; /* bytes of `input` and of `output` */
constexpr int32_t TILES_EACH_WAY = 8;
constexpr size_t TABLES_PER_FRAME = TILES_EACH_WAY * TILES_EACH_WAY;

/* Frames that lie one below the other, and so make one tall image. */
struct frames {
    int32_t width, height, count;
    uint8_t *input, *output;
    uint8_t *tables;  /* TABLES_PER_FRAME for each frame */
    uint32_t *counts; /* as many histograms */
    cudaStream_t stream;
};

struct bench_case {
    std::string name;
    bool streaming;
    double bytes_per_pixel; /* read plus written, for each pixel of a frame */
    std::function<cudaError_t(const frames &)> launch;
};

std::vector<bench_case> all_cases();

#endif
