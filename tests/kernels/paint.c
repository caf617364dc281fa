#include "check.h"

enum {
    MOST_VERTICES = 9,
    MOST_MASK_SIDE = 40,
    MOST_INKS = 5,
    ROOM_PER_STROKE = MOST_MASK_SIDE * MOST_MASK_SIDE + 128,
};

static struct fv_ink random_ink(void)
{
    return (struct fv_ink){{check_random(0, 255), check_random(0, 255), check_random(0, 255)},
                           check_random(0, 1) ? 255 : check_random(0, 255)};
}

/* Mostly in or near the image, and often at a centre or an edge of a pixel. */
static float random_place(int32_t size)
{
    if (check_random(0, 15) == 0)
        return (float)check_random(-FV_MAX_COORDINATE, FV_MAX_COORDINATE);
    const int32_t parts = check_random(0, 1) ? 2 : 1000;
    return (float)check_random(-10 * parts, (size + 10) * parts) / (float)parts;
}

static struct fv_vertex random_vertex(int32_t width, int32_t height)
{
    const float x = random_place(width);
    return (struct fv_vertex){x, random_place(height)};
}

static struct fv_stroke_mask random_mask(const struct fv_stroke *stroke, uint8_t *data,
                                         uint32_t offset)
{
    struct fv_stroke_mask mask = {.inks = offset, .ink_count = check_random(1, MOST_INKS)};
    for (int32_t i = 0; i < mask.ink_count; i++)
        ((struct fv_ink *)(data + offset))[i] = random_ink();
    mask.bytes = offset + MOST_INKS * sizeof(struct fv_ink);
    mask.width = check_random(1, MOST_MASK_SIDE);
    mask.height = check_random(1, MOST_MASK_SIDE);
    for (int32_t i = 0; i < mask.width * mask.height; i++)
        data[mask.bytes + i] = check_random(0, 2) ? check_random(0, 255) : 0;
    mask.x = stroke->left + check_random(-3, 3);
    mask.y = stroke->top + check_random(-3, 3);
    const float usual[] = {0.2f, 0, 0, 0, 0.2f, 0, 0, 0, 1};
    for (int32_t i = 0; i < 9; i++)
        mask.to_map.m[i] = usual[i] + (float)check_random(-100, 100) / (i < 6 ? 700.0f : 9000.0f);
    return mask;
}

static struct fv_stroke random_stroke(int32_t width, int32_t height, uint8_t *data, uint32_t offset)
{
    struct fv_stroke stroke = {.kind = check_random(FV_STROKE_RECT, FV_STROKE_TINT)};
    stroke.ink = random_ink();
    stroke.left = check_random(0, width - 1);
    stroke.top = check_random(0, height - 1);
    stroke.right = check_random(stroke.left + 1, width);
    stroke.bottom = check_random(stroke.top + 1, height);
    if (stroke.kind == FV_STROKE_LINE) {
        stroke.line.from = random_vertex(width, height);
        stroke.line.to = check_random(0, 3) ? random_vertex(width, height) : stroke.line.from;
        stroke.line.thickness = (float)check_random(1, 120) / 8;
    } else if (stroke.kind == FV_STROKE_POLYGON) {
        stroke.polygon = (struct fv_stroke_polygon){offset, check_random(1, MOST_VERTICES)};
        for (int32_t i = 0; i < stroke.polygon.count; i++)
            ((struct fv_vertex *)(data + offset))[i] = random_vertex(width, height);
    } else if (stroke.kind != FV_STROKE_RECT) {
        stroke.mask = random_mask(&stroke, data, offset);
    }
    return stroke;
}

void check_paint(void)
{
    struct fv_paint_job job = {.shift = check_random(0, 1)};
    const int32_t width = check_size(80), height = check_size(24), channels = check_random(1, 3);
    job.target =
        check_output((width + job.shift) >> job.shift, (height + job.shift) >> job.shift, channels);
    job.first_level = check_random(0, 3 - channels);
    /* A warp takes 32 at a time. */
    job.stroke_count = check_random(0, 7) || width * height > 4000 ? 6 : check_random(30, 70);
    struct fv_stroke *strokes = check_input_memory(job.stroke_count * sizeof *strokes);
    uint8_t *data = check_input_memory(job.stroke_count * ROOM_PER_STROKE);
    for (int32_t i = 0; i < job.stroke_count; i++)
        strokes[i] = random_stroke(width, height, data, i * ROOM_PER_STROKE);
    job.strokes = strokes;
    job.data = data;
    check_job(&job, job.target.height);
}

void check_paste(void)
{
    struct fv_paste_job job = {.shift = check_random(0, 1)};
    const int32_t width = check_size(200), height = check_size(12), channels = check_random(1, 3);
    job.source = check_input(width, height, channels);
    job.target = check_output(width, height, channels);
    job.mask = check_input((width + job.shift) >> job.shift, (height + job.shift) >> job.shift, 1);
    check_job(&job, height);
}
