/* The packet: one frame and all that is known about it. It is what travels between steps, and
 * what an application gets as a result. One thread uses a packet at a time.
 *
 * The library allocates the structs declared here, and later releases may add fields at their end.
 * What a getter returns is valid until the packet is freed or that part of it is replaced. */
#ifndef FOVEA_PACKET_H
#define FOVEA_PACKET_H

#include <fovea/image.h>
#include <fovea/tensor.h>

FV_BEGIN_DECLS

typedef struct fv_packet fv_packet;
typedef struct fv_model fv_model;

typedef struct fv_frame {
    const char *stream;
    const char *source; /* the file or address, with no password; may be NULL */
    int64_t index;      /* counts from 0, dropped frames too; -1 in a packet with no frame */
    double time;        /* seconds from the source's start; NaN for a still picture */
    double duration;    /* seconds until the next frame; 0 if unknown */
    double utc;         /* seconds since 1970 at which a live frame arrived, else 0 */
    bool discontinuity; /* frames before this one are no guide to it */
    bool skipped;       /* a step chose to leave it out */
    bool searched;      /* a detector looked, so no objects means that there are none */
    const char *error;  /* why it failed, or NULL */
} fv_frame;

typedef struct fv_object {
    uint32_t id;     /* unique in the frame, the same on every branch, never 0 */
    uint32_t parent; /* the id of the object that it was found in, or 0 */
    const char *label;
    int32_t class_id; /* -1 if it has none */
    float score;
    fv_box box;    /* in the source image's pixels */
    int64_t track; /* 0 if it has none */
} fv_object;

typedef struct fv_event {
    size_t struct_size;
    const char *type;
    const char *step; /* the name of the step that raised it, which core fills in */
    const char *name; /* of the line, zone or rule; may be NULL */
} fv_event;

/* What a model made of one region of a frame. It is shared and never changes. */
typedef struct fv_inference {
    const fv_model *model; /* NULL for tensors that an application sent */
    const fv_tensor *tensors;
    size_t tensor_count;
    int32_t input_width, input_height; /* of the model's input, padding included */
    fv_transform to_source;            /* from that input's pixels to the source image's */
    uint32_t parent;                   /* the object whose crop it was, or 0 */
} fv_inference;

FV_API const fv_inference *fv_inference_ref(const fv_inference *inference);
FV_API void fv_inference_unref(const fv_inference *inference);

/* A packet of one's own, sharing the pixels and tensors. */
FV_API fv_packet *fv_packet_copy(const fv_packet *packet);
FV_API void fv_packet_free(fv_packet *packet);

FV_API const fv_frame *fv_packet_frame(const fv_packet *packet);

/* The result as one line of JSON, with no newline. Release it with fv_free(). */
FV_API char *fv_packet_to_json(const fv_packet *packet);

/* For sources. Core numbers frames one by one unless a source says otherwise. */
FV_API void fv_packet_set_source_name(fv_packet *packet, const char *name);
FV_API void fv_packet_set_index(fv_packet *packet, int64_t index);
FV_API void fv_packet_set_time(fv_packet *packet, double time, double duration);
FV_API void fv_packet_mark_discontinuity(fv_packet *packet);

/* The image that results refer to, and the one that the last step left. Both are NULL in a packet
 * that has none. `to_source`, if not NULL, receives the map from the latter to the former. */
FV_API const fv_image *fv_packet_source_image(const fv_packet *packet);
FV_API const fv_image *fv_packet_image(const fv_packet *packet, fv_transform *to_source);

/* The current image as the step named by an FV_STEP property left it, or NULL. */
FV_API const fv_image *fv_packet_step_image(const fv_packet *packet, const char *step,
                                            fv_transform *to_source);

/* Makes `image` both the source image and the current one. Consumes it. */
FV_API void fv_packet_set_source_image(fv_packet *packet, fv_image *image);

/* Replaces the current image, and consumes `image`. `to_previous` maps its coordinates to those of
 * the image that it replaces; NULL if they are the same. */
FV_API void fv_packet_set_image(fv_packet *packet, fv_image *image,
                                const fv_transform *to_previous);

/* Makes the source image current again, or with `step`, the image of fv_packet_step_image(). */
FV_API FV_MUST_CHECK fv_status fv_packet_restore_image(fv_packet *packet, const char *step);

/* Replaces the current image with a private copy in `format`, to be written through `pixels`
 * until the step returns. */
FV_API FV_MUST_CHECK fv_status fv_packet_edit_pixels(fv_packet *packet, fv_format format,
                                                     fv_pixels *pixels);

/* Getters by index return NULL past the end. */
FV_API size_t fv_packet_object_count(const fv_packet *packet);
FV_API const fv_object *fv_packet_object(const fv_packet *packet, size_t index);
FV_API fv_object *fv_packet_edit_object(fv_packet *packet, size_t index);
FV_API void fv_packet_remove_object(fv_packet *packet, size_t index);

/* Adds an object with a new id and a copy of `label`; the caller fills in the rest. */
FV_API fv_object *fv_packet_add_object(fv_packet *packet, const char *label);

/* Gives one of a packet's objects a copy of `label`. */
FV_API void fv_object_set_label(fv_object *object, const char *label);

FV_API size_t fv_packet_event_count(const fv_packet *packet);
FV_API const fv_event *fv_packet_event(const fv_packet *packet, size_t index);

/* Adds a copy, as in fv_packet_add_event(packet, FV_OPTIONS(fv_event, .type = "alert")). */
FV_API FV_MUST_CHECK fv_status fv_packet_add_event(fv_packet *packet, const fv_event *event);

FV_API size_t fv_packet_inference_count(const fv_packet *packet);
FV_API const fv_inference *fv_packet_inference(const fv_packet *packet, size_t index);

/* Consumes `inference`. */
FV_API void fv_packet_add_inference(fv_packet *packet, const fv_inference *inference);

FV_END_DECLS

#endif
