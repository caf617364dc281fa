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
    const char *source; /* the file or URL, with no password; may be NULL */
    int64_t index;      /* counts from 0, dropped frames too; -1 in a packet with no frame */
    double time;        /* seconds from the source's start; NaN for a still picture */
    double duration;    /* seconds until the next frame; 0 if unknown */
    double utc;         /* seconds since 1970 at which a live frame arrived, else 0 */
    bool discontinuity; /* frames before this one are no guide to it */
    bool skipped;       /* a step chose to leave it out */
    bool searched;      /* a detector looked, so no objects means that there are none */
    const char *error;  /* why it failed, or NULL */
    /* Unless it fails, a stream ends with a frameless, skipped packet that has this set, on which
     * a step can raise its last events. It comes even to a step that is stopping. */
    bool last;
} fv_frame;

/* What is known of an object or of a whole frame: a class, or else a measurement. */
typedef struct fv_attribute {
    size_t struct_size;
    const char *name;  /* such as "colour" or "speed" */
    const char *label; /* NULL for a measurement */
    int32_t class_id;  /* -1 if it has none */
    float score;
    double value; /* of a measurement */
} fv_attribute;

typedef struct fv_keypoint {
    float x, y;
    float score; /* NaN if the model gives none */
} fv_keypoint;

typedef struct fv_object {
    uint32_t id;     /* unique in the frame, the same on every branch, never 0 */
    uint32_t parent; /* the id of the object that it was found in, or 0 */
    const char *label;
    int32_t class_id; /* -1 if it has none */
    float score;
    fv_box box;                   /* in the source image's pixels, as are its keypoints */
    int64_t track;                /* 0 if it has none */
    bool predicted;               /* no model saw it in this frame; a tracker expects it here */
    const fv_keypoint *keypoints; /* set by fv_object_set_keypoints() alone */
    size_t keypoint_count;
} fv_object;

typedef struct fv_event {
    size_t struct_size;
    const char *type;
    const char *step;  /* the name of the step that raised it, which core fills in */
    const char *name;  /* of the line, zone or rule; may be NULL */
    int64_t track;     /* that it is about, or 0 */
    const char *label; /* of the object that it is about; may be NULL */
    const char *data;  /* whatever else there is to say, as a JSON object's text; may be NULL */
} fv_event;

typedef enum fv_shape_kind {
    FV_SHAPE_LINE = 0,    /* through the points, and open */
    FV_SHAPE_POLYGON = 1, /* closed */
    FV_SHAPE_NOTE = 2,    /* just its caption, in a corner of the frame */
    FV_SHAPE_BOX = 3,     /* upright, around the points */
    FV_SHAPE_DOTS = 4,    /* one at each point */
    FV_SHAPE_TEXT = 5,    /* just its caption, above the top left of the points */
    FV_SHAPE_MASK = 6,    /* tints the pixels where `mask` is not 0 */
    FV_SHAPE_ARROW = 7,   /* from the first point to the last, with its caption beyond the tip */
} fv_shape_kind;

/* Something for `draw` and the server's page to show, which is no part of the results. */
typedef struct fv_shape {
    size_t struct_size;
    fv_shape_kind kind;
    const fv_point *points; /* in the source image's pixels */
    size_t point_count;
    const char *caption; /* may be NULL; a tab in it leaves a gap */
    bool active;         /* something is happening at it */

    /* A mask's: FV_GRAY8, and its map to the source image. */
    const fv_image *mask;
    fv_transform mask_to_source;

    /* As 0xAARRGGBB. `color` is of the outline and the caption's tag; if it is 0, an object's shape
     * has the object's colour, and a mask a colour for each value. `fill` is for a polygon or box.
     */
    uint32_t color, fill;
    float width; /* of lines and dots, in usual widths; 0 for 1 */
    bool edged;  /* in black, so that a line shows on any ground */
} fv_shape;

/* A class for each pixel. */
typedef struct fv_class_map {
    size_t struct_size;
    const fv_image *image; /* FV_GRAY8, whose levels are classes; it covers no padding */
    fv_transform to_source;
    const char *const *labels; /* by class; a class past them goes by its number */
    size_t label_count;
} fv_class_map;

/* The frame or its results as bytes, for an application or for `write_payload`. */
typedef struct fv_payload {
    size_t struct_size;
    const char *type; /* a media type, such as "application/json" */
    const char *step; /* the name of the step that made it, which core fills in */
    const void *bytes;
    size_t byte_count; /* 0 if the step has nothing to say about this frame */
} fv_payload;

/* What a model made of one region of a frame, through any chain of models. It is shared and never
 * changes. Outputs in half precision have been widened to float32. */
typedef struct fv_inference {
    const fv_model *model; /* NULL for tensors that an application sent */
    const fv_tensor *tensors;
    size_t tensor_count;
    int32_t input_width, input_height; /* of the model's input, padding included */
    fv_transform to_source;            /* from that input's pixels to the source image's */
    uint32_t parent;                   /* the object whose crop it was, or 0 */
    fv_box content;                    /* the part of that input which is not padding */
    const char *step;                  /* the name of the step that added it to a packet, or NULL */
} fv_inference;

FV_API const fv_inference *fv_inference_ref(const fv_inference *inference);
FV_API void fv_inference_unref(const fv_inference *inference);

/* For an inference of a packet: maps a box of the model's input to the source image, less what lies
 * in padding or outside the crop or tile that the model saw. It has no area if nothing is left. */
FV_API fv_box fv_inference_map_box(const fv_inference *inference, fv_box box);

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

/* Makes `image` both the source image and the current one, and consumes it. The images that earlier
 * steps left are dropped, so that what is hidden in this one stays hidden. */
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

/* Copies them. */
FV_API void fv_object_set_keypoints(fv_object *object, const fv_keypoint *keypoints, size_t count);

/* An object's attributes, by index or by name; NULL if there is none. */
FV_API const fv_attribute *fv_object_attribute(const fv_object *object, size_t index);
FV_API const fv_attribute *fv_object_find_attribute(const fv_object *object, const char *name);

/* Adds a copy, in place of any of the same name. */
FV_API FV_MUST_CHECK fv_status fv_object_set_attribute(fv_object *object,
                                                       const fv_attribute *attribute);

/* What classifiers made of the whole frame, each one's best first, and what was measured of it.
 * Adding copies. */
FV_API const fv_attribute *fv_packet_class(const fv_packet *packet, size_t index);
FV_API FV_MUST_CHECK fv_status fv_packet_add_class(fv_packet *packet, const fv_attribute *found);

/* NULL if it has none. Setting shares the image, and copies the rest. */
FV_API const fv_class_map *fv_packet_class_map(const fv_packet *packet);
FV_API FV_MUST_CHECK fv_status fv_packet_set_class_map(fv_packet *packet, const fv_class_map *map);

FV_API const fv_shape *fv_packet_shape(const fv_packet *packet, size_t index);
FV_API FV_MUST_CHECK fv_status fv_packet_add_shape(fv_packet *packet, const fv_shape *shape);

/* Setting copies, and replaces any others. A join has those of all its inputs. */
FV_API const fv_payload *fv_packet_payload(const fv_packet *packet, size_t index);
FV_API FV_MUST_CHECK fv_status fv_packet_set_payload(fv_packet *packet, const fv_payload *payload);

FV_API size_t fv_packet_event_count(const fv_packet *packet);
FV_API const fv_event *fv_packet_event(const fv_packet *packet, size_t index);

/* Adds a copy, as in fv_packet_add_event(packet, FV_OPTIONS(fv_event, .type = "alert")). */
FV_API FV_MUST_CHECK fv_status fv_packet_add_event(fv_packet *packet, const fv_event *event);

FV_API size_t fv_packet_inference_count(const fv_packet *packet);
FV_API const fv_inference *fv_packet_inference(const fv_packet *packet, size_t index);

/* Consumes `inference`. */
FV_API void fv_packet_add_inference(fv_packet *packet, const fv_inference *inference);
FV_API void fv_packet_remove_inference(fv_packet *packet, size_t index);

FV_END_DECLS

#endif
