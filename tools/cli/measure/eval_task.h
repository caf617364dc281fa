/* What `fovea eval --task` chooses among. Each reads its data set, scores every variant on it, and
 * prints the figures. */
#ifndef FOVEA_CLI_MEASURE_EVAL_TASK_H
#define FOVEA_CLI_MEASURE_EVAL_TASK_H

#include "measure/evaluation.h"

struct eval_request {
    GPtrArray *variants;
    struct dataset_options dataset;
    struct evaluation_options scoring;
    const char *plot;
    bool json; /* a line for each variant, in place of tables */
};

/* Each clears `*all_read` if a part of the set failed. */
typedef fv_status eval_task_fn(const struct eval_request *request, const char *dataset_path,
                               bool *all_read);

/* Boxes, masks, keypoints and oriented boxes, by the request's metric. */
eval_task_fn eval_average_precision;

eval_task_fn eval_segments;
eval_task_fn eval_tracks;

/* Text that is found and read. */
eval_task_fn eval_text;

/* Mistakes in the last variant should not wait for the first to be scored. */
fv_status eval_check_variants(const struct eval_request *request,
                              const struct dry_run_options *how);

/* The cells of a table: a row's name, and a figure in percent, or "-" for NaN. */
#define EVAL_NAME_WIDTH 20
void eval_print_name(const char *name);
void eval_print_figure(double figure);

/* These end a row: with a head for each variant, and with a figure of each and its change from the
 * first's. */
void eval_print_heads(guint count);
void eval_print_figures(const double *figures, guint count);

/* Which variant each head stands for, and then the heads. Nothing if there is only one. */
void eval_print_legend(const GPtrArray *variants);

#endif
