#include "check.h"

static enum fv_luma_source random_luma(void)
{
    return check_random(0, 1) ? FV_EACH_BYTE : check_random(FV_LUMA_OF_RGB, FV_LUMA_OF_BGR);
}

void check_histogram(void)
{
    struct fv_histogram_job job = {.luma = random_luma()};
    job.source = check_input(check_size(300), check_size(30), job.luma == FV_EACH_BYTE ? 1 : 3);
    const int32_t columns = check_random(1, 4), rows = check_random(1, 4);
    job.tile_width = job.source.width / columns + check_random(columns > 1, 1);
    job.tile_height = job.source.height / rows + 1;
    job.width = job.tile_width * columns;
    job.height = check_random(0, 1) ? job.tile_height * rows : job.source.height;
    job.counts = check_output_memory(sizeof(uint32_t) * FV_LEVELS * columns * rows);
    check_job(&job, rows);
}

void check_level_table(void)
{
    struct fv_level_table_job job = {.parts = check_random(1, 5)};
    const int32_t tables = check_random(1, 6), length = tables * job.parts * FV_LEVELS;
    const int32_t most = 1 << check_random(0, 17), gap = check_count(FV_LEVELS);
    uint32_t *counts = check_input_memory(length * sizeof *counts);
    for (int32_t i = check_random(0, gap - 1); i < length; i += check_random(1, gap))
        counts[i] = check_random(1, most);
    job.counts = counts;
    job.rule = check_random(FV_RULE_EQUALIZE, FV_RULE_INVERTED_OTSU);
    job.clip = check_random(1, most);
    job.limited = check_random(0, 1);
    job.tables = check_output_memory(tables * FV_LEVELS);
    check_job(&job, tables);
}

/* Noise, or one of the shapes that variants have short cuts for, perhaps with a flaw. */
static void fill_table(uint8_t *table)
{
    const int32_t kind = check_random(0, 2);
    const int32_t low = check_random(0, 1) * check_random(0, 255), high = check_random(low, 255);
    const int32_t first = check_random(0, 255), last = check_random(0, 255);
    for (int32_t value = 0; value < FV_LEVELS; value++) {
        table[value] = kind == 0   ? check_random(0, 255)
                       : kind == 1 ? (value <= high ? first : last)
                                   : first + low - fv_clamp(value, low, high);
    }
    if (check_random(0, 3) == 0)
        table[check_random(0, 255)] ^= 1;
}

void check_look_up(void)
{
    struct fv_look_up_job job = {.luma = random_luma()};
    const int32_t width = check_size(200), height = check_size(12);
    const int32_t channels = job.luma == FV_EACH_BYTE ? check_random(1, 3) : 3;
    job.source = check_input(width, height, channels);
    job.target = check_output(width, height, channels);
    uint8_t *table = check_random(0, 1) ? check_input_memory(FV_LEVELS) : NULL;
    fill_table(table ? table : job.fixed_table);
    job.table = table;
    check_job(&job, height);
}

void check_blend_tables(void)
{
    struct fv_blend_tables_job job = {.luma = random_luma()};
    const int32_t width = check_size(300), height = check_size(30);
    const int32_t channels = job.luma == FV_EACH_BYTE ? 1 : 3;
    job.source = check_input(width, height, channels);
    job.target = check_output(width, height, channels);
    job.limited = job.luma == FV_EACH_BYTE && check_random(0, 1);
    job.columns = check_count(64);
    job.rows = check_count(8);
    job.tile_width = (width - 1) / job.columns + check_random(1, 2);
    job.tile_height = (height - 1) / job.rows + check_random(1, 2);
    job.tables = check_input(job.columns * job.rows * FV_LEVELS, 1, 1).data;
    check_job(&job, height);
}
