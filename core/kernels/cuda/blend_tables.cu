/* A cell is the area between the centres of four tiles. A block stays within one row of cells, and
 * packs each cell's four tables into one of words, so that a pixel takes a single look-up. */
#include "kernels/cuda/luma.cuh"

namespace
{

constexpr int32_t RUN_PIXELS = 8, MAX_BLOCK_WIDTH = FV_LANES * RUN_PIXELS, MAX_BLOCK_HEIGHT = 96;
constexpr int32_t MAX_TILES_ACROSS = 16; /* of a block, which bounds its shared memory */
constexpr int32_t WEIGHT_ONE = 1 << 15;

static_assert(MAX_BLOCK_WIDTH == FV_THREADS, "each thread places one column");

struct division {
    int32_t block_width, block_height;
    int32_t parts; /* blocks down one cell */
};

FV_INLINE int32_t cell_of(int32_t position, int32_t tile_size)
{
    return (position + tile_size / 2) / tile_size;
}

FV_DEVICE uint32_t pack_entries(const fv_blend_tables_job &job, int32_t cell, fv_between_tiles down,
                                int32_t value)
{
    const int32_t left = fv_max(cell - 1, 0), right = fv_min(cell, job.columns - 1);
    const uint8_t entries[] = {fv_tile_table(&job, left, down.first)[value],
                               fv_tile_table(&job, left, down.second)[value],
                               fv_tile_table(&job, right, down.first)[value],
                               fv_tile_table(&job, right, down.second)[value]};
    return fv_pack(entries).words[0];
}

/* As fv_blend_entries(). `down` holds the weights of the upper and lower tiles in its halves. */
FV_DEVICE uint8_t blend(uint32_t entries, int32_t across, uint32_t down)
{
    const uint32_t half = WEIGHT_ONE / 2;
    return fv_blend_values(__dp2a_lo(down, entries, half) / WEIGHT_ONE,
                           __dp2a_hi(down, entries, half) / WEIGHT_ONE, across);
}

template <fv_luma_source Luma, bool Limited>
__global__ void blend_tables(const __grid_constant__ fv_blend_tables_job job, division blocks)
{
    const int32_t left = blockIdx.x * blocks.block_width;
    const int32_t right = fv_min(left + blocks.block_width, job.source.width);
    const int32_t cell_top = blockIdx.y / blocks.parts * job.tile_height - job.tile_height / 2;
    const int32_t part_top = cell_top + blockIdx.y % blocks.parts * blocks.block_height;
    const int32_t top = fv_max(part_top, 0);
    const int32_t bottom = fv_min(fv_min(part_top + blocks.block_height, job.source.height),
                                  cell_top + job.tile_height);
    if (top >= bottom)
        return;

    FV_DYNAMIC_SHARED(memory);
    uint32_t *tables = (uint32_t *)memory;
    __shared__ uint16_t column_tables[MAX_BLOCK_WIDTH], column_weights[MAX_BLOCK_WIDTH];
    __shared__ uint32_t row_weights[MAX_BLOCK_HEIGHT];
    const int32_t thread = fv_thread_in_block(), column = fv_min(left + thread, right - 1);
    const int32_t first_cell = cell_of(left, job.tile_width);
    const int32_t last_cell = cell_of(right - 1, job.tile_width);
    const fv_between_tiles down =
        fv_find_tiles(fv_min(top + thread, bottom - 1), job.tile_height, job.rows);
    for (int32_t cell = first_cell; cell <= last_cell; cell++)
        tables[(cell - first_cell) * FV_LEVELS + thread] = pack_entries(job, cell, down, thread);
    column_tables[thread] = (uint16_t)((cell_of(column, job.tile_width) - first_cell) * FV_LEVELS);
    column_weights[thread] = (uint16_t)fv_find_tiles(column, job.tile_width, job.columns).weight;
    if (thread < MAX_BLOCK_HEIGHT)
        row_weights[thread] = down.weight << 16 | (WEIGHT_ONE - down.weight);
    __syncthreads();

    const int32_t first = threadIdx.x * RUN_PIXELS;
    int32_t offsets[RUN_PIXELS], weights[RUN_PIXELS];
#pragma unroll
    for (int32_t i = 0; i < RUN_PIXELS; i++) {
        offsets[i] = column_tables[first + i];
        weights[i] = column_weights[first + i];
    }
    constexpr int32_t size = fv_bytes_per_luma(Luma), count = RUN_PIXELS * size;
    constexpr int32_t depth = size == 1 ? 4 : 2;
    const int32_t start = (left + first) * size, length = right * size;
    for (int32_t y = top + threadIdx.y * depth; y < bottom; y += FV_WARPS * depth) {
        fv_run<count> runs[depth];
#pragma unroll
        for (int32_t k = 0; k < depth; k++)
            runs[k] = fv_load<count>(fv_row(&job.source, fv_min(y + k, bottom - 1)), start, length);
#pragma unroll
        for (int32_t k = 0; k < depth; k++) {
            if (y + k >= bottom)
                break;
            const uint32_t row_weight = row_weights[y + k - top];
            const auto change = [&](int32_t i, uint8_t luma) {
                return fv_value_of_level(blend(tables[offsets[i] + luma], weights[i], row_weight),
                                         Limited);
            };
            fv_store_together(fv_row(&job.target, y + k), start, length,
                              fv_change_run_luma<Luma>(runs[k], change));
        }
    }
}

} // namespace

cudaError_t fv_launch_blend_tables(const fv_blend_tables_job &job, int32_t rows,
                                   cudaStream_t stream)
{
    const int32_t parts = fv_divide_up(job.tile_height, MAX_BLOCK_HEIGHT);
    const division blocks = {fv_min(MAX_TILES_ACROSS * job.tile_width, MAX_BLOCK_WIDTH),
                             fv_divide_up(job.tile_height, parts), parts};
    const dim3 grid(fv_divide_up(job.source.width, blocks.block_width),
                    (cell_of(rows - 1, job.tile_height) + 1) * parts);
    const int32_t cells = fv_divide_up(blocks.block_width, job.tile_width) + 1;
    const std::array kernels{
        job.limited ? blend_tables<FV_EACH_BYTE, true> : blend_tables<FV_EACH_BYTE, false>,
        blend_tables<FV_LUMA_OF_RGB, false>, blend_tables<FV_LUMA_OF_BGR, false>};
    return fv_launch(kernels[job.luma], grid, dim3(FV_LANES, FV_WARPS),
                     sizeof(uint32_t) * FV_LEVELS * cells, stream, job, blocks);
}
