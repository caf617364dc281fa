#include "graph/build.h"

#include "model/gpu_check.h"

#include <string.h>

enum {
    UNSETTLED = -2,
    MAX_GPUS = 64,
};

static GMutex lock;
static int32_t streams_on[MAX_GPUS]; /* that `auto` has put there, while their pipelines last */

void fv_device_read(fv_report *report, const fv_value *value, struct fv_device_choice *choice)
{
    if (!value)
        return;
    const char *text = value->text;
    struct fv_device_choice read = {.place = value->place};
    if (strcmp(text, "cpu") == 0) {
        read.kind = FV_DEVICE_CPU;
    } else if (g_regex_match_simple("^cuda(:[0-9]{1,3})?\\z", text, G_REGEX_RAW, 0)) {
        read.kind = FV_DEVICE_CUDA;
        read.number =
            strchr(text, ':') ? (int32_t)g_ascii_strtoll(strchr(text, ':') + 1, NULL, 10) : 0;
    } else if (strcmp(text, "auto") != 0) {
        fv_report_error(report, value->place, "'%s' is no device; use auto, cpu, cuda or cuda:N",
                        text);
    }
    read.forced = choice->forced;
    read.check_only = choice->check_only;
    /* What its author kept off the GPU stays off it. */
    if (!choice->forced || read.kind == FV_DEVICE_CPU)
        *choice = read;
}

int32_t fv_device_resolve(fv_report *report, struct fv_device_choice choice)
{
    const struct fv_gpu_module *module;
    if (choice.kind == FV_DEVICE_CPU)
        return FV_CPU;
    if (choice.kind == FV_DEVICE_AUTO)
        return UNSETTLED;
    if (fv_gpu_find(choice.number, &module) == FV_OK)
        return choice.number;
    /* A file may be written on a laptop for a machine that has a GPU. */
    (choice.check_only ? fv_report_warning : fv_report_error)(
        report, choice.place, "cuda:%d cannot be used here: %s; 'auto' falls back to the CPU",
        choice.number, fv_error_message());
    return choice.number;
}

static fv_status check_for(int32_t device, const GPtrArray *steps)
{
    if (g_strcmp0(g_getenv("FOVEA_GPU_CHECK"), "0") == 0)
        return FV_OK;
    FV_TRY(fv_gpu_check(device, NULL));
    for (guint i = 0; i < steps->len; i++) {
        const fv_step *step = steps->pdata[i];
        const bool has_cards = step->device == UNSETTLED && step->cards;
        for (size_t j = 0; has_cards && j < step->plugin->properties.count; j++) {
            /* A provider that is named must work, so its failure is left to be an error. */
            const fv_card *card = step->cards[j];
            if (card && card->engine && card->engine->uses_gpu && card->engine->probe &&
                card->provider == FV_PROVIDER_AUTO)
                FV_TRY(fv_gpu_check(device, card->engine));
        }
    }
    return FV_OK;
}

static void leave(void *streams)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    --*(int32_t *)streams;
}

/* The GPU with the fewest streams that passes the check. No other is touched, as that would cost it
 * a context's memory. */
static int32_t pick_gpu(fv_arena *arena, const GPtrArray *steps)
{
    const int32_t count = MIN(fv_gpu_count(), MAX_GPUS);
    if (count == 0 && !fv_gpu_absent())
        fv_log_once(FV_LOG_WARNING, "'device: auto' uses the CPU: %s", fv_error_message());
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    g_autoptr(GPtrArray) causes = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_set_size(causes, count);
    int32_t best;
    for (;;) {
        best = FV_CPU;
        for (int32_t device = 0; device < count; device++) {
            if (!causes->pdata[device] && (best == FV_CPU || streams_on[device] < streams_on[best]))
                best = device;
        }
        if (best == FV_CPU || check_for(best, steps) == FV_OK)
            break;
        causes->pdata[best] = g_strdup(fv_error_message());
    }
    if (best == FV_CPU && count)
        fv_log_once(FV_LOG_WARNING, "'device: auto' uses the CPU, and not the GPU: %s",
                    (char *)causes->pdata[0]);
    if (best == FV_CPU)
        return FV_CPU;
    for (int32_t device = 0; device < count; device++) {
        if (causes->pdata[device])
            fv_log_once(FV_LOG_WARNING, "'device: auto' leaves out cuda:%d: %s", device,
                        (char *)causes->pdata[device]);
    }
    streams_on[best]++;
    fv_arena_defer(arena, leave, &streams_on[best]);
    return best;
}

void fv_device_settle(fv_report *report, const GPtrArray *steps)
{
    int32_t device = report->error_count ? FV_CPU : UNSETTLED;
    for (guint i = 0; i < steps->len; i++) {
        fv_step *step = steps->pdata[i];
        if (step->device != UNSETTLED)
            continue;
        if (device == UNSETTLED)
            device = pick_gpu(report->arena, steps);
        step->device = device;
    }
}
