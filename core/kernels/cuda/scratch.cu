/* A device's default pool hands its memory back to the driver at each wait, so once a frame, and
 * its settings belong to the application. These pools keep theirs, for as long as the process
 * lasts. */
#include "kernels/cuda/scratch.cuh"

#include <cstdint>
#include <map>
#include <mutex>

static cudaError_t create_pool(int device, cudaMemPool_t *result)
{
    cudaMemPoolProps properties = {};
    properties.allocType = cudaMemAllocationTypePinned;
    properties.location.type = cudaMemLocationTypeDevice;
    properties.location.id = device;
    cudaMemPool_t pool;
    cudaError_t status = cudaMemPoolCreate(&pool, &properties);
    if (status != cudaSuccess)
        return status;
    uint64_t kept = UINT64_MAX;
    status = cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept);
    if (status == cudaSuccess)
        *result = pool;
    else
        (void)cudaMemPoolDestroy(pool);
    return status;
}

cudaError_t fv_take_scratch(void **memory, size_t size, cudaStream_t stream)
{
    /* Never destroyed, as other threads may still be launching at exit. */
    static auto &pools = *new std::map<int, cudaMemPool_t>;
    static std::mutex lock;

    int device;
    cudaError_t status = cudaGetDevice(&device);
    if (status != cudaSuccess)
        return status;
    const std::lock_guard<std::mutex> held(lock);
    cudaMemPool_t &pool = pools[device];
    if (!pool)
        status = create_pool(device, &pool);
    return status != cudaSuccess ? status : cudaMallocFromPoolAsync(memory, size, pool, stream);
}
