#include "measure/tunables.h"

enum {
    MOST_THREADS = 16,
};

static void free_tunable(void *data)
{
    g_strfreev(((struct tunable *)data)->settings);
    g_free(data);
}

/* Consumes `settings`. Copies of a stream have the same tunables. */
static void add(GPtrArray *tunables, GStrv settings, bool lossy)
{
    for (guint i = 0; i < tunables->len; i++) {
        const struct tunable *other = tunables->pdata[i];
        if (g_strv_equal((const char *const *)other->settings, (const char *const *)settings)) {
            g_strfreev(settings);
            return;
        }
    }
    g_ptr_array_add(tunables,
                    g_memdup2(&(struct tunable){settings, lossy}, sizeof(struct tunable)));
}

static void add_word(GPtrArray *tunables, const struct step *step, const char *key,
                     const char *word, bool lossy)
{
    g_autofree char *setting = g_strdup_printf("%s.%s=%s", step->name, key, word);
    if (g_strcmp0(step_setting(step, key), word) != 0)
        add(tunables, g_strdupv((char *[]){setting, NULL}), lossy);
}

static void add_number(GPtrArray *tunables, const struct step *step, const char *key, int number)
{
    g_autofree char *word = g_strdup_printf("%d", number);
    add_word(tunables, step, key, word, false);
}

/* The ways to share out the cores, from a run on each to all on one run, and one that leaves a
 * core to the other steps. */
static void add_shares(GPtrArray *tunables, const struct step *step)
{
    const int cores = fv_thread_count();
    const bool usual = step_number(step, "threads", 1) == 1 && step_number(step, "workers", 0) == 0;
    for (int threads = usual ? 2 : 1; threads <= MIN(cores, MOST_THREADS); threads *= 2) {
        g_autofree char *first = g_strdup_printf("%s.workers=0", step->name);
        g_autofree char *second = g_strdup_printf("%s.threads=%d", step->name, threads);
        add(tunables, g_strdupv((char *[]){first, second, NULL}), false);
    }
    if (cores > 1)
        add_number(tunables, step, "workers", cores - 1);
    if (cores > 3)
        add_number(tunables, step, "workers", cores / 2);
}

static void add_model_tunables(GPtrArray *tunables, const struct step *step, bool on_gpu)
{
    if (on_gpu) {
        add_word(tunables, step, "provider", "cuda", true);
        add_word(tunables, step, "provider", "tensorrt", true);
        add_word(tunables, step, "precision", "fp16", true);
        add_number(tunables, step, "workers", 1);
    } else {
        add_shares(tunables, step);
    }
    for (int batch = 1; batch <= 16; batch *= 4)
        add_number(tunables, step, "batch", batch);
}

static void add_thread_counts(GPtrArray *tunables, const struct step *step)
{
    const fv_property *property = step_property(step, "threads");
    if (!property || property->type != FV_TYPE_INT)
        return;
    const int most = (int)MIN(property->max > 0 ? property->max : MOST_THREADS, MOST_THREADS);
    for (int threads = 1; threads <= MIN(fv_thread_count(), most); threads *= 2) {
        if (threads >= property->min && threads != step_number(step, "threads", property->initial))
            add_number(tunables, step, "threads", threads);
    }
}

GPtrArray *tunables_for(const dry_run_t *run, char *const *own)
{
    const GPtrArray *steps = dry_run_steps(run);
    GPtrArray *tunables = g_ptr_array_new_with_free_func(free_tunable);
    for (; own && *own; own++)
        add(tunables, g_strdupv((char *[]){*own, NULL}), true);
    for (guint i = 0; i < steps->len; i++) {
        if (step_runs_model(steps->pdata[i]))
            add_model_tunables(tunables, steps->pdata[i], dry_run_has_on_gpu(run, steps->pdata[i]));
    }
    for (guint i = 0; i < steps->len; i++) {
        if (!step_runs_model(steps->pdata[i]))
            add_thread_counts(tunables, steps->pdata[i]);
    }
    return tunables;
}
