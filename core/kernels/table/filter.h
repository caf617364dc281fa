/* The jobs behind fovea/filter.h. Kernel NAME takes a `struct fv_NAME_job`, whose rows are those
 * of its target unless it says otherwise. A source and its target have one size and never overlap.
 * The arithmetic is in levels.h and window.h. */
#ifndef FOVEA_KERNELS_FILTER_H
#define FOVEA_KERNELS_FILTER_H

#include "kernels/table/kernel.h"

FV_BEGIN_DECLS

#define FV_FILTER_KERNELS(X)                                                                       \
    X(histogram) X(level_table) X(look_up) X(blend_tables) X(mean) X(gaussian) X(median)

/* Those of them that vectors do not speed up, and that so may have no variant. */
#define FV_SCALAR_FILTER_KERNELS(X) X(level_table)

enum {
    FV_LEVELS = 256,
    FV_MAX_RADIUS = 127, /* so that the sum of a window's column fits in 16 bits */
};

/* Where a kernel finds the luma that it works on. */
enum fv_luma_source {
    FV_EACH_BYTE, /* every byte stands for itself */
    FV_LUMA_OF_RGB,
    FV_LUMA_OF_BGR,
};

/* Counts the luma values in each tile of an area. Its rows are the rows of tiles. */
struct fv_histogram_job {
    fv_plane source;
    enum fv_luma_source luma;
    int32_t width, height;           /* of the area; past the source's edges, it is mirrored */
    int32_t tile_width, tile_height; /* the last row of tiles may be cut short */
    uint32_t *counts;                /* FV_LEVELS for each tile, row by row; overwritten */
};

enum fv_table_rule {
    FV_RULE_EQUALIZE,
    FV_RULE_CLIPPED_EQUALIZE, /* makes levels from 0 to 255, for blend_tables */
    FV_RULE_OTSU,             /* makes a mask, which is in full range whatever the source's */
    FV_RULE_INVERTED_OTSU,    /* the same, with white for the darker class */
};

/* Turns histograms into tables from old luma to new. Its rows are the tables. */
struct fv_level_table_job {
    const uint32_t *counts;
    int32_t parts; /* how many histograms in a row add up to make one table */
    enum fv_table_rule rule;
    uint32_t clip; /* the highest count that FV_RULE_CLIPPED_EQUALIZE leaves a level */
    bool limited;  /* luma runs from 16 to 235 */
    uint8_t *tables;
};

/* Replaces luma by its entry in a table. */
struct fv_look_up_job {
    fv_plane source, target;
    enum fv_luma_source luma;
    const uint8_t *table; /* from an earlier job, or NULL for `fixed_table` */
    uint8_t fixed_table[FV_LEVELS];
};

/* Replaces luma by a blend of its entries in the tables of the four nearest tiles. */
struct fv_blend_tables_job {
    fv_plane source, target;
    enum fv_luma_source luma;
    int32_t tile_width, tile_height;
    int32_t columns, rows; /* of tiles, which cover the source */
    const uint8_t *tables; /* row by row; they give levels from 0 to 255 */
    bool limited;          /* the blend is stored from 16 to 235; only with FV_EACH_BYTE */
};

/* The rounded mean of each channel over a square, mirrored at the edges. */
struct fv_mean_job {
    fv_plane source, target;
    int32_t radius; /* from 1 to FV_MAX_RADIUS */
};

/* A symmetric filter down the columns and then along the rows, mirrored at the edges. */
struct fv_gaussian_job {
    fv_plane source, target;
    int32_t radius;
    /* By distance from the centre, and below 128 but for the first. All taps add up to 256. */
    uint8_t weights[FV_MAX_RADIUS + 1];
};

/* The median of each channel over a square, with the pixels at the edges repeated. */
struct fv_median_job {
    fv_plane source, target;
    int32_t radius;
};

#define FV_DECLARE_VARIANTS(kernel)                                                                \
    void fv_##kernel##_c(const void *data, int32_t begin, int32_t end);                            \
    void fv_##kernel##_avx2(const void *data, int32_t begin, int32_t end);                         \
    void fv_##kernel##_neon(const void *data, int32_t begin, int32_t end);
FV_FILTER_KERNELS(FV_DECLARE_VARIANTS)
#undef FV_DECLARE_VARIANTS

FV_END_DECLS

#endif
