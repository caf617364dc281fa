#include "measure/knobs.h"

#include <string.h>

enum {
    MOST_THREADS = 16,
};

static void free_knob(void *data)
{
    g_strfreev(((struct knob *)data)->settings);
    g_free(data);
}

/* Consumes `settings`. Copies of a stream have the same knobs. */
static void add(GPtrArray *knobs, GStrv settings, bool lossy)
{
    for (guint i = 0; i < knobs->len; i++) {
        const struct knob *other = knobs->pdata[i];
        if (g_strv_equal((const char *const *)other->settings, (const char *const *)settings)) {
            g_strfreev(settings);
            return;
        }
    }
    g_ptr_array_add(knobs, g_memdup2(&(struct knob){settings, lossy}, sizeof(struct knob)));
}

static void add_word(GPtrArray *knobs, const struct step *step, const char *key, const char *word,
                     bool lossy)
{
    g_autofree char *setting = g_strdup_printf("%s.%s=%s", step->name, key, word);
    if (g_strcmp0(step_setting(step, key), word) != 0)
        add(knobs, g_strdupv((char *[]){setting, NULL}), lossy);
}

static void add_number(GPtrArray *knobs, const struct step *step, const char *key, int number)
{
    g_autofree char *word = g_strdup_printf("%d", number);
    add_word(knobs, step, key, word, false);
}

/* The ways to share out the cores, from a run on each to all on one run, and one that leaves a
 * core to the other steps. */
static void add_shares(GPtrArray *knobs, const struct step *step)
{
    const int cores = fv_thread_count();
    const bool usual = step_number(step, "threads", 1) == 1 && step_number(step, "workers", 0) == 0;
    for (int threads = usual ? 2 : 1; threads <= MIN(cores, MOST_THREADS); threads *= 2) {
        g_autofree char *first = g_strdup_printf("%s.workers=0", step->name);
        g_autofree char *second = g_strdup_printf("%s.threads=%d", step->name, threads);
        add(knobs, g_strdupv((char *[]){first, second, NULL}), false);
    }
    if (cores > 1)
        add_number(knobs, step, "workers", cores - 1);
    if (cores > 3)
        add_number(knobs, step, "workers", cores / 2);
}

static void add_model_knobs(GPtrArray *knobs, const struct step *step, bool on_gpu)
{
    if (on_gpu) {
        add_word(knobs, step, "provider", "cuda", true);
        add_word(knobs, step, "provider", "tensorrt", true);
        add_word(knobs, step, "precision", "fp16", true);
        add_number(knobs, step, "workers", 1);
    } else {
        add_shares(knobs, step);
    }
    for (int batch = 1; batch <= 16; batch *= 4)
        add_number(knobs, step, "batch", batch);
}

GPtrArray *knobs_for(const trial_t *trial, char *const *own)
{
    const GPtrArray *steps = trial_steps(trial);
    GPtrArray *knobs = g_ptr_array_new_with_free_func(free_knob);
    for (; own && *own; own++)
        add(knobs, g_strdupv((char *[]){*own, NULL}), true);
    for (guint i = 0; i < steps->len; i++) {
        if (step_runs_model(steps->pdata[i]))
            add_model_knobs(knobs, steps->pdata[i], trial_has_on_gpu(trial, steps->pdata[i]));
    }
    for (guint i = 0; i < steps->len; i++) {
        const struct step *step = steps->pdata[i];
        if (strcmp(step->plugin->name, "decode") != 0)
            continue;
        for (int threads = 1; threads <= MIN(fv_thread_count(), MOST_THREADS); threads *= 2) {
            if (threads != step_number(step, "threads", 1))
                add_number(knobs, step, "threads", threads);
        }
    }
    return knobs;
}
