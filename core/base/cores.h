/* How many cores the process can keep busy. */
#ifndef FOVEA_BASE_CORES_H
#define FOVEA_BASE_CORES_H

#include <glib.h>

/* The tightest CPU quota of the process's control groups, in cores and rounded up; G_MAXUINT if
 * there is none. `root` is where /proc and /sys are. */
guint fv_cpu_quota(const char *root);

#endif
