/* Where Fovea's own files are. They are found relative to the library, so it can be moved. */
#ifndef FOVEA_BASE_FOLDERS_H
#define FOVEA_BASE_FOLDERS_H

#include "base/base.h"

char *fv_module_folder(void);
char *fv_weights_cache(void);
char *fv_engine_cache(void);

/* The folders in a colon-separated environment variable. The array owns them. */
GPtrArray *fv_folders_in(const char *variable);

/* The paths of a folder's files whose names end in `suffix`, sorted. The array owns them. */
GPtrArray *fv_files_in(const char *folder, const char *suffix);

#endif
