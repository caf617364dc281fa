#include "measure/profile.h"

#include <math.h>
#include <sys/resource.h>

#define BUCKET_RATIO 1.02 /* so a quantile is within 1% */
#define SATURATED 0.9     /* the share of its time that a thread works when others wait for it */
#define IDLE 0.1          /* the share of a source's time on a core, below which it only waits */

enum {
    BUCKETS = 1100, /* from a microsecond to most of an hour */
};

struct timing {
    const struct step *step;
    int64_t count;
    double busy, waiting, longest;
    double first_began, last_ended;
    size_t lane; /* the first of the steps that take turns with it on one thread */
    int64_t histogram[BUCKETS];
};

struct profile {
    GMutex lock;
    bool live, source_on_gpu;
    struct rusage source_usage[2]; /* of its thread, after the first frame and the latest */
    size_t count;
    struct timing timings[];
};

struct profile *profile_new(const struct step *const *steps, size_t count)
{
    struct profile *profile = g_malloc0(sizeof *profile + count * sizeof *profile->timings);
    profile->count = count;
    for (size_t i = 0; i < count; i++) {
        profile->timings[i].step = steps[i];
        profile->timings[i].lane = i;
    }
    return profile;
}

void profile_free(struct profile *profile)
{
    g_mutex_clear(&profile->lock);
    g_free(profile);
}

static bool is_parallel(const struct timing *timing)
{
    return timing->step->plugin->flags & FV_PARALLEL;
}

/* A step that gets a packet straight from another, on that one's thread, shares its lane. */
static void find_lane(struct profile *profile, const fv_step_report *report)
{
    static _Thread_local struct {
        const struct profile *profile;
        const fv_packet *packet;
        int64_t frame;
        size_t step;
    } last;
    const int64_t frame = fv_packet_frame(report->packet)->index;
    struct timing *timing = &profile->timings[report->index];
    if (last.profile == profile && last.packet == report->packet && last.frame == frame &&
        last.step < report->index && !is_parallel(timing) &&
        !is_parallel(&profile->timings[last.step]))
        timing->lane = profile->timings[last.step].lane;
    last.profile = profile;
    last.packet = report->packet;
    last.frame = frame;
    last.step = report->index;
}

void profile_step(struct profile *profile, const fv_step_report *report)
{
    const fv_frame *frame = fv_packet_frame(report->packet);
    if (frame->index < 0)
        return;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&profile->lock);
    profile->live |= frame->utc > 0;
    find_lane(profile, report);
    if (report->index == 0)
        getrusage(RUSAGE_THREAD, &profile->source_usage[profile->timings[0].count > 0]);
    if (!report->called)
        return;
    struct timing *timing = &profile->timings[report->index];
    const double seconds = report->ended - report->began;
    timing->first_began = timing->count++ ? MIN(timing->first_began, report->began) : report->began;
    timing->last_ended = MAX(timing->last_ended, report->ended);
    timing->busy += seconds;
    timing->waiting += report->began - report->arrived;
    timing->longest = MAX(timing->longest, seconds);
    const long bucket = lround(log(MAX(1, seconds * 1e6)) / log(BUCKET_RATIO));
    timing->histogram[MIN(bucket, BUCKETS - 1)]++;
}

static double quantile_ms(const struct timing *timing, double share)
{
    int bucket = 0;
    for (int64_t seen = 0;
         (double)(seen += timing->histogram[bucket]) < share * (double)timing->count;)
        bucket++;
    return MIN(pow(BUCKET_RATIO, bucket) / 1e3, timing->longest * 1e3);
}

static double duration(const struct profile *profile)
{
    double end = 0;
    for (size_t i = 0; i < profile->count; i++)
        end = MAX(end, profile->timings[i].last_ended);
    return MAX(end - profile->timings[0].first_began, 1e-6);
}

/* A source's waits for its frames hold its thread, as another step's waits do not. */
static double time_in_calls(const struct profile *profile, const struct timing *timing)
{
    return timing->busy + (timing == profile->timings ? timing->waiting : 0);
}

struct lane {
    const struct timing *slowest;
    double busy;
    bool saturated;
};

static struct lane lane_at(const struct profile *profile, size_t head)
{
    struct lane lane = {0};
    double began = INFINITY, ended = 0;
    for (const struct timing *at = profile->timings; at < profile->timings + profile->count; at++) {
        if (at->lane != head || !at->count)
            continue;
        lane.busy += time_in_calls(profile, at);
        began = MIN(began, at->first_began);
        ended = MAX(ended, at->last_ended);
        if (!lane.slowest || time_in_calls(profile, at) > time_in_calls(profile, lane.slowest))
            lane.slowest = at;
    }
    /* Judged over its own span, since it has no work while the first frame is on its way. */
    lane.saturated =
        lane.busy >= SATURATED * (ended - began) && ended - began > duration(profile) / 2;
    return lane;
}

/* A parallel step's time overlaps, and includes its wait for a model's workers, so its sum says
 * little. It is the limit if no single thread is: the frames in flight then pile up in it. */
static struct lane narrowest_lane(const struct profile *profile, size_t from)
{
    struct lane serial = {0}, any = {0};
    for (size_t i = from; i < profile->count; i++) {
        const struct lane lane = lane_at(profile, i);
        if (lane.slowest && lane.busy >= any.busy)
            any = lane;
        if (lane.slowest && !is_parallel(lane.slowest) && lane.saturated && lane.busy > serial.busy)
            serial = lane;
    }
    return serial.slowest ? serial : any;
}

static double processor_seconds(const struct rusage *usage)
{
    return (double)(usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) +
           (double)(usage->ru_utime.tv_usec + usage->ru_stime.tv_usec) / 1e6;
}

static double source_work(const struct profile *profile)
{
    return processor_seconds(&profile->source_usage[1]) - processor_seconds(profile->source_usage);
}

/* Not every source tells of its waits. On a crowded machine one that works gets little of a core
 * too, but it does not go to sleep. */
static bool source_only_waits(const struct profile *profile)
{
    const struct timing *source = &profile->timings[0];
    if (source->waiting > source->busy)
        return true;
    const bool works_elsewhere =
        profile->source_on_gpu || step_number(source->step, "threads", 1) > 1;
    const long sleeps = profile->source_usage[1].ru_nvcsw - profile->source_usage[0].ru_nvcsw;
    return !works_elsewhere && sleeps * 10 > source->count &&
           source_work(profile) < IDLE * source->busy;
}

static char *name_bottleneck(const struct profile *profile, int64_t dropped)
{
    const struct timing *source = &profile->timings[0];
    const bool paced = profile->live &&
                       (source->busy < SATURATED * duration(profile) || source_only_waits(profile));
    if (paced && dropped * 100 <= source->count)
        return g_strdup_printf("none; the steps keep up with '%s', which is live",
                               source->step->name);
    const struct lane lane = narrowest_lane(profile, paced);
    const struct timing *slowest = lane.slowest ? lane.slowest : source;
    const char *name = slowest->step->name;
    const double load = slowest->busy / duration(profile);
    if (slowest == source && source_only_waits(profile))
        return g_strdup_printf("none; '%s' mostly waits for its input", name);
    if (is_parallel(slowest))
        return g_strdup_printf("'%s', which holds %.1f frames at a time", name, load);
    if (lane.busy > 1.1 * slowest->busy)
        return g_strdup_printf("'%s', busy %.0f%% of the time on a thread that is busy %.0f%%",
                               name, 100 * load, 100 * lane.busy / duration(profile));
    return g_strdup_printf("'%s', busy %.0f%% of the time", name, 100 * load);
}

void profile_say(struct profile *profile, fv_manager *manager, const char *stream)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&profile->lock);
    console_say("  %-14s %7s %9s %9s %10s  %-6s %7s %8s %9s %8s", "step", "count", "median ms",
                "p99 ms", "waiting ms", "device", "uploads", "MB up", "downloads", "MB down");
    fv_step_statistics step = {.struct_size = sizeof step};
    for (size_t i = 0;
         i < profile->count && fv_manager_step_statistics(manager, stream, i, &step) == FV_OK;
         i++) {
        const struct timing *timing = &profile->timings[i];
        profile->source_on_gpu |= i == 0 && step.device >= 0;
        g_autofree char *gpu = g_strdup_printf("cuda:%d", step.device);
        console_say("  %-14s %7" G_GINT64_FORMAT " %9.3f %9.3f %10.3f  %-6s %7" G_GINT64_FORMAT
                    " %8.3f %9" G_GINT64_FORMAT " %8.3f",
                    step.name, timing->count, quantile_ms(timing, 0.5), quantile_ms(timing, 0.99),
                    1e3 * timing->waiting / (double)MAX(timing->count, 1),
                    step.device < 0 ? "cpu" : gpu, step.uploads, (double)step.uploaded_bytes / 1e6,
                    step.downloads, (double)step.downloaded_bytes / 1e6);
    }
    for (size_t i = 0; fv_manager_step_statistics(manager, stream, i, &step) == FV_OK; i++) {
        g_autofree char *note = fv_manager_step_note(manager, stream, i);
        g_auto(GStrv) lines = g_strsplit(note ? note : "", "\n", 0);
        for (size_t j = 0; lines[j]; j++)
            console_say("  %s%s%s", j ? "" : step.name, j ? "  " : ": ", lines[j]);
    }
    fv_stream_statistics whole = {.struct_size = sizeof whole};
    if (!profile->timings[0].count || fv_manager_statistics(manager, stream, &whole) != FV_OK)
        return;
    g_autofree char *bottleneck = name_bottleneck(profile, whole.dropped);
    console_say("  bottleneck: %s", bottleneck);
}
