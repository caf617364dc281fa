#include "base/cores.h"

#include "base/base.h"

#include <math.h>
#include <sched.h>

enum {
    MAX_THREADS = 1024,
};

/* Empty if there is no such file. */
static char *read_file(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;
    return g_file_get_contents(path, &text, NULL, NULL) ? text : g_strdup("");
}

/* Version 2 has both numbers in one file, and "max" for no quota; version 1 has -1. */
static double quota_of_group(const char *folder, bool version_2)
{
    g_autofree char *first = read_file(folder, version_2 ? "cpu.max" : "cpu.cfs_quota_us");
    g_autofree char *second = version_2 ? NULL : read_file(folder, "cpu.cfs_period_us");
    char *rest;
    const double quota = g_ascii_strtod(first, &rest);
    const double period = g_ascii_strtod(version_2 ? rest : second, NULL);
    return quota > 0 && period > 0 ? quota / period : INFINITY;
}

/* A parent's quota binds too. In a container, the group may be mounted as the hierarchy's root. */
static double quota_of_hierarchy(const char *root, char *group, bool version_2)
{
    double least = INFINITY;
    for (char *end = group + strlen(group); end; end = strrchr(group, '/')) {
        *end = '\0';
        g_autofree char *folder =
            g_build_filename(root, "sys/fs/cgroup", version_2 ? "" : "cpu", group, NULL);
        least = fmin(least, quota_of_group(folder, version_2));
    }
    return least;
}

guint fv_cpu_quota(const char *root)
{
    g_autofree char *text = read_file(root, "proc/self/cgroup");
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    double least = G_MAXUINT;
    for (char **line = lines; *line; line++) {
        g_auto(GStrv) fields = g_strsplit(*line, ":", 3); /* number, controllers, group */
        if (g_strv_length(fields) < 3)
            continue;
        g_auto(GStrv) controllers = g_strsplit(fields[1], ",", -1);
        const bool version_2 = !*controllers;
        if (version_2 || g_strv_contains((const char *const *)controllers, "cpu"))
            least = fmin(least, quota_of_hierarchy(root, fields[2], version_2));
    }
    return (guint)ceil(least);
}

/* GLib before 2.78 counts cores that taskset or a container has ruled out. */
static guint allowed_cores(void)
{
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        return g_get_num_processors();
    return CPU_COUNT(&cores);
}

int32_t fv_thread_count(void)
{
    static gsize count;
    if (g_once_init_enter(&count)) {
        const char *asked = g_getenv("FOVEA_THREADS");
        const guint allowed = allowed_cores(), quota = fv_cpu_quota("/");
        guint64 threads = MIN(allowed, quota);
        if (asked && *asked &&
            !g_ascii_string_to_unsigned(asked, 10, 1, MAX_THREADS, &threads, NULL))
            fv_log(FV_LOG_WARNING, "ignoring FOVEA_THREADS=%s: it must be from 1 to %d", asked,
                   MAX_THREADS);
        g_once_init_leave(&count, threads);
    }
    return (int32_t)count;
}
