/* usage: gpu_bandwidth [--tiny] [PART OF A CASE'S NAME]
 *
 * Times each kernel against the card's own copy, and prints Markdown. Exits with 1 if a streaming
 * kernel misses the target, 2 on an error and 77 without a GPU. With --tiny, and always under the
 * emulator, it only shows that every case runs, and prints no figures. */
#include "card.cuh"
#include "cases.cuh"

#include <cstdio>
#include <cstring>

namespace
{

constexpr double TARGET = 0.7;

struct workload {
    int32_t width, height;
    int32_t batch;   /* frames */
    int32_t batches; /* taken in turn, so that none is still in the L2 cache when it comes again */
    int32_t turns;

    size_t frame_room() const
    {
        return (size_t)width * height * ROOM_PER_PIXEL;
    }
};

/* Thirty frames make the tallest image that there can be. */
constexpr workload FULL = {1920, 1080, 30, 4, 12}, TINY = {192, 48, 2, 1, 1};

/* Noise is the hardest picture for histograms and tables. */
__global__ void make_noise(uint32_t *words, size_t count)
{
    const size_t i = (size_t)blockIdx.x * blockDim.x + threadIdx.x;
    uint64_t bits = (i + 1) * 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 32) * 0x9e3779b97f4a7c15;
    if (i < count)
        words[i] = (uint32_t)(bits >> 32);
}

uint8_t *take_noise(card &gpu, size_t size)
{
    uint8_t *memory = gpu.take(size);
    const size_t count = size / sizeof(uint32_t);
    check(fv_launch(make_noise, (uint32_t)(count / 256 + 1), 256, 0, gpu.stream, (uint32_t *)memory,
                    count));
    return memory;
}

struct bench {
    const workload size;
    card gpu;
    frames all = {};

    explicit bench(const workload &chosen) : size(chosen)
    {
        const size_t entries = size.batch * TABLES_PER_FRAME * FV_LEVELS;
        all = {size.width, size.height, size.batch * size.batches, {}, {}, {}, {}, gpu.stream};
        all.input = take_noise(gpu, size.frame_room() * all.count);
        all.output = gpu.take(size.frame_room() * all.count);
        all.tables = take_noise(gpu, entries);
        all.counts = (uint32_t *)gpu.take(entries * sizeof(uint32_t));
        check(cudaMemsetAsync(all.counts, 0, entries * sizeof(uint32_t), gpu.stream));
    }

    /* Seconds for one launch on `count` frames. */
    template <typename Launch> double time(int32_t count, int32_t turns, const Launch &launch)
    {
        return gpu.time(turns, [&](int32_t turn) {
            const size_t offset = size.frame_room() * (turn * count % all.count);
            frames some = all;
            some.count = count;
            some.input += offset;
            some.output += offset;
            return launch(some);
        });
    }

    /* Bytes read plus written a second. */
    double copy_bandwidth()
    {
        const size_t bytes = size.frame_room() * size.batch;
        return 2.0 * bytes / time(size.batch, size.turns, [&](const frames &some) {
                   return cudaMemcpyAsync(some.output, some.input, bytes, cudaMemcpyDeviceToDevice,
                                          some.stream);
               });
    }
};

void print_heading(const bench &test, double copy)
{
    printf("%s copies %.0f GB/s within its memory. All rates count bytes read plus written.\n\n",
           test.gpu.name.c_str(), copy / 1e9);
    printf(
        "A batch is %d frames of %dx%d noise, stacked as one tall image and given to one launch;\n"
        "to_tensors takes them as separate frames, in one launch. %d batches take turns, so that\n"
        "none is found in the L2 cache. A pipeline launches every kernel but to_tensors once for\n"
        "each frame, so what a stream sees is \"One frame\": such launches, one after another on\n"
        "one CUDA stream.\n\n",
        test.size.batch, test.size.width, test.size.height, test.size.batches);
    printf(
        "Streaming kernels do a few operations for each byte, and are held to %.0f%% of the copy\n"
        "on a batch. The others sort, follow a projection, or weigh large windows; to_tensors has\n"
        "a target of its own.\n\n",
        100 * TARGET);
    puts("| Kernel | Batch, µs | GB/s | Of the copy | Target | One frame, µs | Of the copy |\n"
         "|---|--:|--:|--:|---|--:|--:|");
}

int run(bool tiny, const char *wanted)
{
    bench test(tiny ? TINY : FULL);
    const workload &size = test.size;
    const double copy = test.copy_bandwidth();
    std::vector<bench_case> cases = all_cases();
    std::stable_partition(cases.begin(), cases.end(), [](auto &one) { return one.streaming; });
    if (!tiny)
        print_heading(test, copy);

    int32_t ran = 0, streaming = 0, met = 0;
    for (const bench_case &one : cases) {
        if (!strstr(one.name.c_str(), wanted))
            continue;
        const double batch = test.time(size.batch, size.turns, one.launch);
        const double single = test.time(1, test.all.count, one.launch);
        const double bytes = one.bytes_per_pixel * size.width * size.height;
        const double rate = bytes * size.batch / batch;
        const bool fast = rate >= TARGET * copy;
        const char *verdict = !one.streaming ? "none" : fast ? "met" : "**missed**";
        ran++;
        streaming += one.streaming;
        met += one.streaming && fast;
        if (!tiny)
            printf("| %s | %.1f | %.0f | %.1f%% | %s | %.1f | %.1f%% |\n", one.name.c_str(),
                   batch * 1e6, rate / 1e9, 100 * rate / copy, verdict, single * 1e6,
                   100 * bytes / single / copy);
    }
    if (ran == 0)
        throw std::runtime_error(std::string("no case has \"") + wanted + "\" in its name");
    if (tiny) {
        printf("%d cases ran on %s; nothing was measured\n", ran, test.gpu.name.c_str());
        return 0;
    }
    printf("\n%d of %d streaming cases meet the target.\n", met, streaming);
    return met < streaming;
}

} // namespace

int main(int argc, char **argv)
{
    const bool tiny = argc > 1 && strcmp(argv[1], "--tiny") == 0;
    const char *wanted = argc > 1 + tiny ? argv[1 + tiny] : "";
    if (argc > 2 + tiny || wanted[0] == '-') {
        fputs("usage: gpu_bandwidth [--tiny] [PART OF A CASE'S NAME]\n", stderr);
        return 2;
    }
    if (const char *reason = why_no_gpu()) {
        printf("no GPU: %s\n", reason);
        return 77;
    }
    setvbuf(stdout, nullptr, _IOLBF, 0);
    try {
        return run(tiny || EMULATED, wanted);
    } catch (const std::exception &error) {
        fprintf(stderr, "gpu_bandwidth: %s\n", error.what());
        return 2;
    }
}
