/* A file that is written at once. */
#ifndef FOVEA_SINK_WHOLE_FILE_H
#define FOVEA_SINK_WHOLE_FILE_H

#include <fovea/plugin.h>

/* Through a rename, so that a program that watches the path never sees half a file. Unlike GLib's,
 * the other name is always the same, so that a run which resumes clears away what a crash left.
 * A file that it replaces passes on its owner and permissions; unless `replace`, it gives FV_SKIP.
 */
FV_MUST_CHECK fv_status whole_file_save(const char *path, const void *bytes, size_t size,
                                        bool replace);

#endif
