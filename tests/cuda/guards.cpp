/* Shows that each of the emulator's guards works. Every case runs twice, in a process of its own:
 * written correctly it must pass, and with its one mistake it must fail in the expected words. */
#include "kernels/cuda/kernels.cuh"

#include <algorithm>
#include <cstdio>
#include <string>
#include <sys/resource.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>
#include <vector>

namespace
{
constexpr int count = 256;
constexpr size_t size = count * sizeof(int);

bool wrong;
cudaStream_t stream;
int *data;

void expect(bool condition, const char *complaint)
{
    if (!condition) {
        fprintf(stderr, "%s\n", complaint);
        _Exit(1);
    }
}

void must(cudaError_t error)
{
    expect(error == cudaSuccess, cudaGetErrorString(error));
}

cudaStream_t new_stream()
{
    cudaStream_t created;
    must(cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking));
    return created;
}

int *new_pinned()
{
    void *memory;
    must(cudaMallocHost(&memory, size));
    return static_cast<int *>(memory);
}

void expect_all(int value, cudaStream_t on = stream)
{
    std::vector<int> host(count);
    must(cudaMemcpyAsync(host.data(), data, size, cudaMemcpyDeviceToHost, on));
    expect(std::count(host.begin(), host.end(), value) == count, "wrong bytes");
}

/* Runs `body` as a kernel, on several blocks so that several orders of threads come up. */
template <typename Body> void run(Body body, size_t shared_bytes = 0)
{
    void (*const kernel)() = body;
    must(fv_launch(kernel, 16, count, shared_bytes, stream));
    must(cudaStreamSynchronize(stream));
}

__global__ void set(int *target, int value)
{
    target[threadIdx.x] = value;
}

void set_all(int value, int *target = data)
{
    must(fv_launch(set, 1, count, 0, stream, target, value));
}

void missing_barrier()
{
    run([] {
        __shared__ unsigned values[count];
        values[threadIdx.x] = threadIdx.x;
        if (!wrong)
            __syncthreads();
        const unsigned earlier = threadIdx.x / 2;
        expect(values[earlier] == earlier, "wrong bytes");
    });
}

void missing_warp_barrier()
{
    run([] {
        __shared__ unsigned values[count];
        values[threadIdx.x] = threadIdx.x;
        if (!wrong)
            __syncwarp();
        expect(values[threadIdx.x ^ 1] == (threadIdx.x ^ 1), "wrong bytes");
    });
}

void divided_barrier()
{
    run([] {
        if (threadIdx.x >= 200)
            return;
        if (!wrong || threadIdx.x < 100)
            __syncthreads();
        __syncthreads();
    });
}

void unreachable_shuffle()
{
    run([] {
        if (threadIdx.x % warpSize < 16)
            __shfl_xor_sync(wrong ? ~0u : 0xffff, 1, 1);
        __syncthreads();
    });
}

void shuffle_from_absent_lane()
{
    run([] {
        if (wrong && threadIdx.x % warpSize == 31)
            return;
        expect(__shfl_sync(~0u, 7, 31) == 7, "wrong bytes");
    });
}

/* A template, since that is where shared variables are hardest to gather. */
template <typename T> __device__ void count_threads(T *total)
{
    __shared__ T own;
    total = total ? total : &own;
    if (threadIdx.x == 0 && (!wrong || blockIdx.x != 5))
        *total = 0;
    __syncthreads();
    atomicAdd(total, 1);
    __syncthreads();
    expect(*total == count, "wrong bytes");
    __syncthreads();
    *total = 0;
}

void stale_static_shared()
{
    run([] { count_threads<unsigned>(nullptr); });
}

void stale_dynamic_shared()
{
    run(
        [] {
            FV_DYNAMIC_SHARED(bytes);
            count_threads(reinterpret_cast<unsigned *>(bytes));
        },
        sizeof(unsigned));
}

void dynamic_shared_overrun()
{
    run(
        [] {
            FV_DYNAMIC_SHARED(bytes);
            bytes[threadIdx.x + wrong] = 0;
        },
        count);
}

void too_much_dynamic_shared()
{
    run([] {}, (48 << 10) + wrong);
}

void too_much_shared_in_all()
{
    run(
        [] {
            __shared__ int values[count];
            values[threadIdx.x] = 0;
        },
        (wrong ? 48 : 47) << 10);
}

void too_large_block()
{
    must(fv_launch(
        +[] {}, 1, dim3(32, 32 + wrong), 0, stream));
}

void too_tall_grid()
{
    must(fv_launch(
        +[] {}, dim3(1, 65535 + wrong), 1, 0, stream));
}

template <size_t bytes> cudaError_t launch_with()
{
    struct parameter {
        uint8_t content[bytes];
    };
    return fv_launch(
        +[](parameter) {}, 1, 1, 0, stream, parameter{});
}

void too_large_parameter()
{
    must(wrong ? launch_with<4097>() : launch_with<4096>());
}

void leaning_on_block_order()
{
    for (int round = 0; round < 8; round++) {
        set_all(0);
        run([] {
            if (threadIdx.x == 0 && atomicAdd(data, 1) != int(blockIdx.x))
                expect(!wrong, "wrong bytes");
        });
    }
}

void misaligned_load()
{
    run([] {
        const uint4 four = *reinterpret_cast<const uint4 *>(data + (wrong ? 2 : 4));
        data[0] = int(four.x + four.w);
    });
}

void misaligned_store()
{
    run([] { *reinterpret_cast<uint2 *>(data + (wrong ? 1 : 2)) = make_uint2(1, 2); });
}

void read_past_end()
{
    run([] { data[0] = data[threadIdx.x + wrong]; });
}

void write_before_start()
{
    set_all(1, data - wrong);
    must(cudaFreeAsync(data, stream));
}

void use_after_free()
{
    set_all(1);
    must(cudaFreeAsync(data, stream));
    if (wrong)
        set_all(2);
}

void fresh_memory()
{
    if (!wrong)
        must(cudaMemsetAsync(data, 0, size, stream));
    expect_all(0);
}

void host_reads_device()
{
    set_all(1);
    expect_all(1);
    expect(!wrong || *static_cast<volatile int *>(data) == 1, "wrong bytes");
}

[[maybe_unused]] void kernel_given_host_memory()
{
    std::vector<int> host(1 << 20);
    set_all(1, wrong ? host.data() + (1 << 19) : data);
}

void wrong_direction()
{
    must(cudaMemcpyAsync(data, new_pinned(), size,
                         wrong ? cudaMemcpyDeviceToHost : cudaMemcpyHostToDevice, stream));
}

void missing_wait()
{
    int *host = new_pinned();
    set_all(7);
    must(cudaMemcpyAsync(host, data, size, cudaMemcpyDeviceToHost, stream));
    if (!wrong)
        must(cudaStreamSynchronize(stream));
    expect(host[0] == 7, "wrong bytes");
}

void missing_event()
{
    const cudaStream_t other = new_stream();
    cudaEvent_t event;
    must(cudaEventCreateWithFlags(&event, cudaEventDisableTiming));
    must(cudaStreamSynchronize(stream));
    set_all(7);
    must(cudaEventRecord(event, stream));
    if (!wrong)
        must(cudaStreamWaitEvent(other, event));
    expect_all(7, other);
}

void pinned_reused_early()
{
    int *host = new_pinned();
    std::fill_n(host, count, 7);
    must(cudaMemcpyAsync(data, host, size, cudaMemcpyHostToDevice, stream));
    if (!wrong)
        must(cudaStreamSynchronize(stream));
    host[0] = 8;
    expect_all(7);
}

void missing_set_device()
{
    must(cudaSetDevice(1));
    const cudaStream_t second = new_stream();
    std::thread([second] {
        if (!wrong)
            must(cudaSetDevice(1));
        must(fv_launch(
            +[] {}, 1, 1, 0, second));
    }).join();
}

void other_devices_memory()
{
    must(cudaStreamSynchronize(stream));
    must(cudaSetDevice(wrong ? 1 : 0));
    stream = new_stream();
    set_all(1);
}

#ifdef __SANITIZE_ADDRESS__
constexpr const char *small_overrun = "use-after-poison";
#else
constexpr const char *small_overrun = "wrote out of bounds";
#endif

#define CASE(name, words)                                                                          \
    {                                                                                              \
#name, name, words                                                                         \
    }
const struct mistake {
    const char *name;
    void (*run)();
    const char *words;
} mistakes[] = {
    CASE(missing_barrier, "wrong bytes"),
    CASE(missing_warp_barrier, "wrong bytes"),
    CASE(divided_barrier, "different barriers"),
    CASE(unreachable_shuffle, "can't reach"),
    CASE(shuffle_from_absent_lane, "wrong bytes"),
    CASE(stale_static_shared, "wrong bytes"),
    CASE(stale_dynamic_shared, "wrong bytes"),
    CASE(dynamic_shared_overrun, "out of bounds"),
    CASE(too_much_dynamic_shared, "invalid argument"),
    CASE(too_much_shared_in_all, "bytes of shared memory"),
    CASE(too_large_block, "too large"),
    CASE(too_tall_grid, "too large"),
    CASE(too_large_parameter, "invalid argument"),
    CASE(leaning_on_block_order, "wrong bytes"),
    CASE(misaligned_load, "misaligned address"),
    CASE(misaligned_store, "misaligned address"),
    CASE(read_past_end, "out of bounds"),
    CASE(write_before_start, small_overrun),
    CASE(use_after_free, "freed"),
    CASE(fresh_memory, "wrong bytes"),
    CASE(host_reads_device, "the host touched device memory"),
#if __has_builtin(__builtin_clear_padding)
    CASE(kernel_given_host_memory, "the host's address"),
#endif
    CASE(wrong_direction, "direction"),
    CASE(missing_wait, "wrong bytes"),
    CASE(missing_event, "wrong bytes"),
    CASE(pinned_reused_early, "wrong bytes"),
    CASE(missing_set_device, "not the current device's"),
    CASE(other_devices_memory, "another device's"),
};

struct outcome {
    bool passed;
    std::string output;
};

outcome in_child(const mistake &one, bool with_mistake)
{
    FILE *log = tmpfile();
    expect(log, "no temporary file");
    const pid_t child = fork();
    if (child == 0) {
        const rlimit no_core_file = {};
        setrlimit(RLIMIT_CORE, &no_core_file);
        dup2(fileno(log), STDERR_FILENO);
        wrong = with_mistake;
        stream = new_stream();
        must(cudaMallocAsync(&data, size, stream));
        one.run();
        must(cudaStreamSynchronize(stream));
        _Exit(0);
    }
    int status = -1;
    expect(child > 0 && waitpid(child, &status, 0) == child, "no child process");
    char text[4096];
    rewind(log);
    const size_t length = fread(text, 1, sizeof text, log);
    fclose(log);
    return {status == 0, {text, length}};
}
} // namespace

int main()
{
    int failures = 0;
    for (const mistake &one : mistakes) {
        const outcome right = in_child(one, false), mistaken = in_child(one, true);
        const bool caught =
            !mistaken.passed && mistaken.output.find(one.words) != std::string::npos;
        if (!right.passed)
            printf("%-28s fails without its mistake\n%s", one.name, right.output.c_str());
        else if (!caught)
            printf("%-28s was not caught as \"%s\"\n%s", one.name, one.words,
                   mistaken.output.c_str());
        else
            printf("%-28s caught (emulated)\n", one.name);
        failures += !right.passed || !caught;
    }
    return failures > 0;
}
