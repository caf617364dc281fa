/* A warp takes a tile, and each of its lanes a column of that. The lanes test 32 strokes at a time
 * against the tile, and all then paint those that reach it, so most tiles touch no pixel. */
#include "kernels/cuda/runs.cuh"

namespace
{

constexpr int32_t ROWS = 8;

FV_DEVICE bool is_in_polygon(const fv_paint_job &job, const fv_stroke_polygon &polygon, int32_t x,
                             int32_t y)
{
    bool inside = false;
    for (int32_t side = 0; side < polygon.count; side++) {
        const int32_t crossing = fv_crossing(&job, &polygon, side, y);
        inside ^= crossing >= 0 && crossing <= x;
    }
    return inside;
}

FV_DEVICE int32_t coverage_of(const fv_paint_job &job, const fv_stroke &stroke, int32_t x,
                              int32_t y)
{
    switch (stroke.kind) {
    case FV_STROKE_LINE:
        return fv_coverage_at_depth(fv_depth_in_line(&stroke.line, job.shift, x, y));
    case FV_STROKE_POLYGON:
        return is_in_polygon(job, stroke.polygon, x, y) ? 255 : 0;
    case FV_STROKE_STENCIL:
        return fv_stencil_coverage(&job, &stroke.mask, x, y);
    default:
        return 255;
    }
}

FV_DEVICE void paint_column(const fv_paint_job &job, const fv_stroke &stroke, int32_t x,
                            int32_t top)
{
    const fv_extent area = fv_extent_of(&stroke, job.shift);
    if (x < area.left || x >= area.right)
        return;
    for (int32_t y = fv_max(top, area.top); y < fv_min(top + ROWS, area.bottom); y++) {
        const fv_ink *ink =
            stroke.kind == FV_STROKE_TINT ? fv_tint_ink(&job, &stroke.mask, x, y) : &stroke.ink;
        fv_paint_sample(&job, ink, coverage_of(job, stroke, x, y), x, y);
    }
}

__global__ void paint(const __grid_constant__ fv_paint_job job)
{
    const int32_t lane = threadIdx.x, left = blockIdx.x * FV_LANES;
    const int32_t top = (blockIdx.y * FV_WARPS + threadIdx.y) * ROWS;
    if (top >= job.target.height)
        return;
    for (int32_t first = 0; first < job.stroke_count; first += FV_LANES) {
        const fv_extent area = first + lane < job.stroke_count
                                   ? fv_extent_of(&job.strokes[first + lane], job.shift)
                                   : fv_extent{};
        const bool reaches = area.left < left + FV_LANES && area.right > left &&
                             area.top < top + ROWS && area.bottom > top;
        for (uint32_t hits = __ballot_sync(FV_ALL_LANES, reaches); hits; hits &= hits - 1)
            paint_column(job, job.strokes[first + __ffs(hits) - 1], left + lane, top);
    }
}

} // namespace

cudaError_t fv_launch_paint(const fv_paint_job &job, int32_t rows, cudaStream_t stream)
{
    return fv_launch_tiles(paint, job.target.width, rows, FV_LANES, FV_WARPS * ROWS, stream, job);
}
