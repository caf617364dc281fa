/* Doing a stream in parts, for Fovea's own tools. Not installed, and free to change. */
#ifndef FOVEA_PRIVATE_PARTS_H
#define FOVEA_PRIVATE_PARTS_H

#include <fovea/fovea.h>

FV_BEGIN_DECLS

/* Calls `callback` with each file of a stream that makes one frame of each, in order; for a video,
 * never. FV_INVALID if the stream cannot be done in parts, because it is live or because a step
 * sends out what a second try would double. */
typedef void (*fv_file_fn)(const char *path, void *user);
FV_API FV_MUST_CHECK fv_status fv_pipeline_list_files(const fv_pipeline *pipeline, size_t stream,
                                                      fv_file_fn callback, void *user);

typedef struct fv_part {
    size_t struct_size;
    const char *const *files; /* for its source to read, ending in NULL; NULL for its own input */
    int64_t first_frame;      /* the number of the first of them */
    /* Outputs go here instead: each to FOLDER/STEP/PATH, by its step's index and its absolute path.
     * Standard output has the path "/-". NULL leaves them where they are. */
    const char *folder;
} fv_part;

/* Makes a stream that has not started do a part of its work. */
FV_API FV_MUST_CHECK fv_status fv_manager_set_part(fv_manager *manager, const char *stream,
                                                   const fv_part *part);

/* Has a step with FV_MERGE_CUSTOM merge the files that it wrote for the parts, which are in order
 * and end in NULL. The result goes under `folder`, as a part's outputs do. */
FV_API FV_MUST_CHECK fv_status fv_pipeline_merge_parts(const fv_pipeline *pipeline, size_t stream,
                                                       size_t step, const char *const *files,
                                                       const char *folder);

FV_END_DECLS

#endif
