/* What the library and the Python package agree on, for steps and decoders in Python. Not
 * installed, and free to change. */
#ifndef FOVEA_PRIVATE_PYTHON_H
#define FOVEA_PRIVATE_PYTHON_H

#include <fovea/plugin.h>

FV_BEGIN_DECLS

/* The `user` of such a step's or decoder's descriptor. It lasts for good. */
typedef struct fv_python_definition {
    size_t number;    /* by which the package knows it */
    const char *file; /* of its source; may be NULL */
} fv_python_definition;

typedef enum fv_python_task {
    FV_PYTHON_LOAD = 0,    /* `path`; fills `module` */
    FV_PYTHON_CHECK = 1,   /* `definition`, `state` and `node` */
    FV_PYTHON_START = 2,   /* `definition`, `state` and `instance` */
    FV_PYTHON_PROCESS = 3, /* `instance` and `packet`; may fill `edited` */
    FV_PYTHON_CANCEL = 4,  /* `instance`, whose call is no longer waited for */
    FV_PYTHON_CLOSE = 5,   /* `instance` */
    FV_PYTHON_DECODE = 6,  /* `definition`, `state`, `inference` and `sink` */
} fv_python_task;

typedef struct fv_python_call {
    fv_python_task task;
    const char *path;
    fv_module module;
    const fv_python_definition *definition;
    const void *state;
    fv_node *node;
    uint64_t instance;       /* one step of one stream */
    const fv_packet *packet; /* see fv_python_copy_packet() */
    fv_packet *edited;       /* for the library to consume */
    const fv_inference *inference;
    const fv_candidate_sink *sink;
} fv_python_call;

typedef fv_status (*fv_python_fn)(fv_python_call *call);
FV_API void fv_python_set_handler(fv_python_fn handler);

/* Before the interpreter ends: makes no more calls, and waits a few seconds for any that are still
 * computing. False if one has not returned. */
FV_API bool fv_python_finish(void);

/* They fill in the callbacks and the flags. A step's state begins with a pointer for them. */
FV_API void fv_python_complete_plugin(fv_plugin *plugin);
FV_API void fv_python_complete_decoder(fv_decoder *decoder);

/* A copy whose events are marked as raised by the same step. */
FV_API fv_packet *fv_python_copy_packet(const fv_packet *packet);

/* Removes an object from a packet, and leaves it readable until it is freed. */
FV_API fv_object *fv_python_take_object(fv_packet *packet, size_t index);
FV_API void fv_python_free_object(fv_object *object);

/* Like fv_fail(), for several lines. */
FV_API fv_status fv_python_fail(fv_status status, const char *traceback);

/* Sends `count` candidates. `keypoints` and `corners` may be NULL. */
FV_API void fv_python_add_candidates(const fv_candidate_sink *sink, size_t count,
                                     const fv_box *boxes, const float *scores,
                                     const int32_t *class_ids, const fv_keypoint *keypoints,
                                     size_t keypoints_each, const fv_point *corners);

/* Metadata that is any JSON value, given as text, under a key of its own. NULL removes it. */
FV_API FV_MUST_CHECK fv_status fv_packet_set_json(fv_packet *packet, const char *key,
                                                  const char *json);
FV_API FV_MUST_CHECK fv_status fv_object_set_json(fv_object *object, const char *key,
                                                  const char *json);

FV_END_DECLS

#endif
