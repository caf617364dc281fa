/* The rules that every plugin must keep. Each gives FV_SKIP for a plugin that it does not concern.
 */
#include "testing/test_run.h"

#include <string.h>

enum {
    ORDINARY_FRAMES = 30,
    COMPARED_FRAMES = 5,
    BUSY_FRAMES = 3,
    STOP_SECONDS = 5, /* after which a manager gives a stream up as stuck */
};

#define PLAY(subject, cases) play(subject, cases, G_N_ELEMENTS(cases))

static fv_status play(const struct fv_subject *subject, const struct fv_test_frame *cases,
                      size_t count)
{
    if (subject->source)
        return FV_SKIP;
    g_auto(fv_test_run) run = {0};
    FV_TRY(fv_test_run_start(&run, subject, NULL));
    return fv_test_run_play(&run, cases, count);
}

static fv_status description(const struct fv_subject *subject)
{
    const fv_plugin *plugin = subject->plugin;
    if (!plugin->help || !*plugin->help)
        return fv_fail(FV_FAILED, "it does not say what it does; give it a .help");
    bool has_main = !plugin->main_property;
    for (size_t i = 0; i < plugin->properties.count; i++) {
        const fv_property *property = &plugin->properties.items[i];
        has_main |= g_strcmp0(property->name, plugin->main_property) == 0;
        if (!property->help || !*property->help)
            return fv_fail(FV_FAILED, "property '%s' has no .help", property->name);
        if (property->min > property->max)
            return fv_fail(FV_FAILED,
                           "no value fits property '%s'; give it a .max, which may be INFINITY",
                           property->name);
    }
    return has_main ? FV_OK
                    : fv_fail(FV_FAILED, "its .main_property '%s' is none of its properties",
                              plugin->main_property);
}

static fv_status frames(const struct fv_subject *subject)
{
    g_auto(fv_test_run) run = {0};
    FV_TRY(fv_test_run_start(&run, subject, NULL));
    FV_TRY(fv_test_run_play(&run, NULL, ORDINARY_FRAMES));
    /* The other rules would then pass without having reached any of its work. */
    if (run.failed_packets == run.packets)
        return fv_fail(FV_FAILED, "no ordinary frame of 96x64 got through it%s%s",
                       run.last_error ? ": " : "", run.last_error ? run.last_error : "");
    return FV_OK;
}

static fv_status sizes(const struct fv_subject *subject)
{
    static const struct fv_test_frame cases[] = {
        {0},
        {"a larger frame", .width = 322, .height = 242},
        {"a frame of 33x17", .width = 33, .height = 17},
        {"a frame of 1x1", .width = 1, .height = 1},
        {"a frame of 2x301", .width = 2, .height = 301},
        {"a frame of 301x1", .width = 301, .height = 1},
        {0},
    };
    FV_TRY(PLAY(subject, cases));
    return play(subject, cases + 3, G_N_ELEMENTS(cases) - 3);
}

static fv_status formats(const struct fv_subject *subject)
{
    static const struct fv_test_frame cases[] = {
        {"a GRAY8 frame", .format = FV_GRAY8},
        {"an RGB frame", .format = FV_RGB},
        {"an NV12 frame", .format = FV_NV12},
        {"a BGR frame", .format = FV_BGR},
        {"an I420 frame", .format = FV_I420},
        {"an NV12 frame of 33x17", .format = FV_NV12, .width = 33, .height = 17},
        {"a GRAY8 frame after colour", .format = FV_GRAY8},
    };
    return PLAY(subject, cases);
}

/* What it makes of a frame in each format. FV_SKIP if it is parallel no longer once started. */
static fv_status digests(const struct fv_subject *subject, int32_t padding, bool backwards,
                         guint made[COMPARED_FRAMES])
{
    g_auto(fv_test_run) run = {0};
    FV_TRY(fv_test_run_start(&run, subject, NULL));
    if (backwards && run.harness->node->serial)
        return FV_SKIP;
    for (int32_t turn = 0; turn < COMPARED_FRAMES; turn++) {
        const int32_t i = backwards ? COMPARED_FRAMES - 1 - turn : turn;
        run.harness->next_index = i;
        const struct fv_test_frame spec = {.format = FV_GRAY8 + i, .padding = padding, .moment = i};
        if (fv_test_run_send(&run, &spec) == FV_FAILED)
            return FV_FAILED;
        made[i] = run.digest;
    }
    return fv_harness_drain(run.harness);
}

static fv_status compare(const struct fv_subject *subject, int32_t padding, bool backwards,
                         const char *fault)
{
    guint first[COMPARED_FRAMES], again[COMPARED_FRAMES], other[COMPARED_FRAMES];
    FV_TRY(subject->source ? FV_SKIP : digests(subject, 0, false, first));
    FV_TRY(digests(subject, padding, backwards, other));
    if (memcmp(first, other, sizeof first) == 0)
        return FV_OK;
    /* One that adds noise or the time of day cannot be judged this way. */
    FV_TRY(digests(subject, 0, false, again));
    return memcmp(first, again, sizeof first) == 0 ? fv_fail(FV_FAILED, "%s", fault) : FV_SKIP;
}

static fv_status strides(const struct fv_subject *subject)
{
    return compare(subject, 13, false,
                   "its result changes with the padding after each row; find rows by `stride`");
}

static fv_status order(const struct fv_subject *subject)
{
    if (!(subject->plugin->flags & FV_PARALLEL))
        return FV_SKIP;
    return compare(subject, 0, true,
                   "its result changes with the order of frames; remove FV_PARALLEL");
}

static fv_status objects(const struct fv_subject *subject)
{
    static const struct fv_test_frame cases[] = {
        {"no objects", .objects = FV_NO_OBJECTS},
        {"empty, nested and oddly labelled objects", .objects = FV_ODD_OBJECTS},
        {"those odd objects again", .objects = FV_ODD_OBJECTS},
        {"300 objects", .objects = FV_MANY_OBJECTS},
        {"no objects after many", .objects = FV_NO_OBJECTS},
        {0},
    };
    return PLAY(subject, cases);
}

static fv_status times(const struct fv_subject *subject)
{
    static const struct fv_test_frame cases[] = {
        {"a still picture, whose time is NaN", .still = true},
        {"a second still picture", .still = true},
        {"a frame of unknown duration", .time = 5},
        {"the same time twice", .time = 5},
        {"a gap of an hour", .time = 3605},
        {"a discontinuity", .time = 3606, .discontinuity = true},
        {"a time that goes back", .time = 1},
        {"a still picture after video", .still = true},
    };
    return PLAY(subject, cases);
}

/* As the very first packet, between ordinary ones, as the last, and as the only one. */
static fv_status interleave(const struct fv_subject *subject, struct fv_test_frame odd)
{
    const struct fv_test_frame cases[] = {odd, {0}, odd, odd, {0}, odd};
    FV_TRY(PLAY(subject, cases));
    return play(subject, &odd, 1);
}

static fv_status skipped(const struct fv_subject *subject)
{
    return interleave(subject, (struct fv_test_frame){"a skipped frame", .skipped = true});
}

static fv_status failed(const struct fv_subject *subject)
{
    FV_TRY(interleave(subject, (struct fv_test_frame){"a failed frame", .failed = true}));
    return interleave(subject, (struct fv_test_frame){"a failed frame with no image",
                                                      .failed = true, .imageless = true});
}

static fv_status frameless(const struct fv_subject *subject)
{
    FV_TRY(interleave(subject, (struct fv_test_frame){"a frameless packet", .frameless = true}));
    return interleave(subject, (struct fv_test_frame){"a packet with no image", .imageless = true});
}

struct stopper {
    fv_harness *harness;
    int64_t asked_at;
};

static void *stop_soon(void *data)
{
    struct stopper *stopper = data;
    const fv_node *node = stopper->harness->node;
    /* Once it is at work, or has been blocked for a second. */
    const int64_t deadline = fv_deadline(1);
    while (node->calls < BUSY_FRAMES && !node->ended && g_get_monotonic_time() < deadline)
        g_usleep(1000);
    stopper->asked_at = g_get_monotonic_time();
    fv_harness_interrupt(stopper->harness);
    return NULL;
}

static fv_status stop_while_busy(const struct fv_subject *subject)
{
    g_auto(fv_test_run) run = {0};
    FV_TRY(fv_test_run_start(&run, subject, NULL));
    run.harness->real_clock = true;
    struct stopper stopper = {run.harness, 0};
    GThread *thread = g_thread_new("fovea-stopper", stop_soon, &stopper);
    fv_status status = FV_OK;
    for (int32_t i = 0; status == FV_OK; i++)
        status = fv_test_run_send(&run, &(struct fv_test_frame){.moment = i});
    g_thread_join(thread);
    FV_TRY(status == FV_END ? fv_harness_drain(run.harness) : status);
    fv_test_run_clear(&run);
    const double seconds = (double)(g_get_monotonic_time() - stopper.asked_at) / G_USEC_PER_SEC;
    if (seconds > STOP_SECONDS)
        return fv_fail(FV_FAILED,
                       "it took %.0f seconds to stop; wait with fv_node_wait(), or watch "
                       "fv_node_stopping()",
                       seconds);
    return FV_OK;
}

static fv_status stop(const struct fv_subject *subject)
{
    g_auto(fv_test_run) run = {0};
    /* As when another step fails to start, and then as when the source gives nothing. */
    FV_TRY(fv_test_run_start(&run, subject, NULL));
    fv_test_run_clear(&run);
    FV_TRY(fv_test_run_start(&run, subject, NULL));
    fv_harness_interrupt(run.harness);
    if (fv_harness_drain(run.harness) != FV_OK)
        return fv_fail(FV_FAILED, "stopped before its first packet: %s", fv_error_message());
    fv_test_run_clear(&run);
    return stop_while_busy(subject);
}

static const struct rule {
    fv_conformance_rule about;
    fv_status (*check)(const struct fv_subject *subject);
} rules[] = {
    {{"description", "It and each of its properties have help"}, description},
    {{"frames", "Ordinary frames pass, shared pixels stay as they were, and `makes` is true"},
     frames},
    {{"limits", "Each choice and each end of a range works, or is refused before the first frame"},
     fv_rule_limits},
    {{"sizes", "The size may change at any frame, down to 1x1"}, sizes},
    {{"formats", "The pixel format may change at any frame"}, formats},
    {{"strides", "Padding after rows does not change the result"}, strides},
    {{"order", "With FV_PARALLEL, the order of frames does not change the result"}, order},
    {{"objects", "There may be no objects, hundreds, or empty and nested ones"}, objects},
    {{"times", "Time may be missing, repeat, jump or go back"}, times},
    {{"skipped", "Skipped frames may come at any point"}, skipped},
    {{"failed", "Failed frames may come, with or without an image"}, failed},
    {{"frameless", "Packets may have no frame, or no image"}, frameless},
    {{"stop", "It stops before its first packet, and within 5 seconds when busy"}, stop},
    {{"leaks", "It leaves no image, open file, thread or memory behind"}, fv_rule_leaks},
};

const fv_conformance_rule *fv_conformance_rule_at(size_t index)
{
    return index < G_N_ELEMENTS(rules) ? &rules[index].about : NULL;
}

static fv_status check_rules(const struct fv_subject *subject, const char *wanted)
{
    g_autoptr(GString) faults = g_string_new(NULL);
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    bool known = false, applied = false;
    for (const struct rule *rule = rules; rule < rules + G_N_ELEMENTS(rules); rule++) {
        g_ptr_array_add(names, (char *)rule->about.name);
        if (wanted && !g_str_equal(wanted, rule->about.name))
            continue;
        const fv_status status = rule->check(subject);
        known = true;
        applied |= status != FV_SKIP;
        if (status != FV_OK && status != FV_SKIP)
            g_string_append_printf(faults, "%s%s: %s", faults->len ? "\n" : "", rule->about.name,
                                   fv_error_message());
    }
    g_autoptr(fv_report) report = fv_report_new();
    if (!known)
        return fv_fail(FV_INVALID, "there is no rule '%s'; %s", wanted,
                       fv_report_suggest(report, wanted, names));
    return faults->len ? fv_fail_with_lines(FV_FAILED, faults->str) : applied ? FV_OK : FV_SKIP;
}

fv_status fv_conformance_check(const char *step, const fv_conformance_options *given)
{
    fv_conformance_options options;
    struct fv_subject subject = {.step = step};
    FV_TRY(fv_copy_sized(&options, sizeof options, given));
    FV_TRY(fv_copy_sized(&subject.options, sizeof subject.options, options.harness));
    subject.options.struct_size = sizeof subject.options;
    g_autoptr(fv_harness) loaded = NULL;
    FV_TRY(fv_harness_load(step, &subject.options, &loaded));
    subject.plugin = loaded->node->step->plugin;
    subject.source = fv_harness_is_source(loaded);

    g_autoptr(fv_harness) before = NULL;
    const fv_harness_options *beside = FV_OPTIONS(
        fv_harness_options, .library = subject.options.library, .device = subject.options.device);
    if (options.before && fv_harness_new(options.before, beside, &before) != FV_OK)
        return FV_INVALID;
    if (!before && (subject.plugin->needs & FV_TENSORS))
        return fv_fail(FV_INVALID,
                       "'%s' needs a model's tensors; name a step to run before it, as in "
                       "--before 'infer: {model: NAME}'",
                       subject.plugin->name);
    subject.before = before;
    return check_rules(&subject, options.rule);
}
