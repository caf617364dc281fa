/* The little that a benchmark needs of a GPU. A failed call throws. */
#ifndef FOVEA_TESTS_BENCH_GPU_CARD_CUH
#define FOVEA_TESTS_BENCH_GPU_CARD_CUH

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

#ifdef FV_EMULATED_CUDA
constexpr bool EMULATED = true;
#else
constexpr bool EMULATED = false;
#endif

inline void check(cudaError_t status)
{
    if (status != cudaSuccess)
        throw std::runtime_error(cudaGetErrorString(status));
}

/* NULL if there is one. */
inline const char *why_no_gpu()
{
    int count = 0;
    const cudaError_t status = cudaGetDeviceCount(&count);
    return status != cudaSuccess ? cudaGetErrorString(status) : count ? nullptr : "none was found";
}

/* The first GPU, with a stream and the memory taken on it. */
class card
{
  public:
    std::string name;
    cudaStream_t stream = nullptr;

    card()
    {
        cudaDeviceProp properties;
        check(cudaGetDeviceProperties(&properties, 0));
        name = properties.name;
        check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
        check(cudaEventCreateWithFlags(&start, 0));
        check(cudaEventCreateWithFlags(&stop, 0));
    }

    card(const card &) = delete;
    card &operator=(const card &) = delete;

    ~card()
    {
        for (uint8_t *memory : taken)
            cudaFreeAsync(memory, stream);
        cudaStreamSynchronize(stream);
        cudaEventDestroy(start);
        cudaEventDestroy(stop);
        cudaStreamDestroy(stream);
    }

    uint8_t *take(size_t size)
    {
        void *memory = nullptr;
        check(cudaMallocAsync(&memory, size, stream));
        return taken.emplace_back(static_cast<uint8_t *>(memory));
    }

    /* The seconds that `launch(turn)` takes when it is called `turns` times with no waiting in
     * between: the median of several such rounds, after one to warm up. */
    template <typename Launch> double time(int32_t turns, Launch launch)
    {
        std::vector<float> rounds(EMULATED ? 2 : 8);
        for (float &milliseconds : rounds) {
            check(cudaEventRecord(start, stream));
            for (int32_t turn = 0; turn < turns; turn++)
                check(launch(turn));
            check(cudaEventRecord(stop, stream));
            check(cudaEventSynchronize(stop));
            check(cudaEventElapsedTime(&milliseconds, start, stop));
        }
        std::sort(rounds.begin() + 1, rounds.end());
        return rounds[rounds.size() / 2] / 1e3 / turns;
    }

  private:
    cudaEvent_t start = nullptr, stop = nullptr;
    std::vector<uint8_t *> taken;
};

#endif
