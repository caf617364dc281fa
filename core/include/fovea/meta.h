
/* Metadata: results of any type, on a frame or on an object.
 *
 * A type is a static fv_meta_type, and needs no registering. Its values are copied once, and then
 * shared among branches. They reach JSON, CSV, `draw` and the server's page through its callbacks.
 */
#ifndef FOVEA_META_H
#define FOVEA_META_H

#include <fovea/packet.h>

FV_BEGIN_DECLS

/* A JSON object or array that is being built. Each call adds to `parent`: under `key` in an object,
 * and at the end, with a NULL key, in an array. What is not finite or NULL becomes null. */
typedef struct fv_json fv_json;

FV_API void fv_json_add_number(fv_json *parent, const char *key, double value, int32_t decimals);
FV_API void fv_json_add_integer(fv_json *parent, const char *key, int64_t value);
FV_API void fv_json_add_text(fv_json *parent, const char *key, const char *text);
FV_API void fv_json_add_bool(fv_json *parent, const char *key, bool value);
FV_API fv_json *fv_json_add_object(fv_json *parent, const char *key);
FV_API fv_json *fv_json_add_array(fv_json *parent, const char *key);

/* An object for an event's data; and fv_packet_add_event() with that, which it consumes. */
FV_API fv_json *fv_json_new(void);
FV_API FV_MUST_CHECK fv_status fv_packet_add_event_with(fv_packet *packet, const fv_event *event,
                                                        fv_json *data);

/* All that is to be drawn over a frame, as shapes. Whoever paints it needs to know nothing else. */
typedef struct fv_display_list fv_display_list;

typedef struct fv_named_color {
    const char *name;
    uint32_t color; /* 0xAARRGGBB */
} fv_named_color;

typedef struct fv_display_options {
    size_t struct_size;
    bool no_captions, no_scores; /* of objects */
    /* By an object's label or an attribute's, or by a frame's caption up to its colon. */
    const fv_named_color *colors;
    size_t color_count;
    /* Tracks to single out, with all around them dimmed. With none, those that an `alert` event of
     * the frame is about are singled out, and nothing is dimmed. */
    const int64_t *spotlight;
    size_t spotlight_count;
    bool color_by_track; /* where a label has no colour of its own */
} fv_display_options;

/* With NULL for `options`, it takes the packet's. The list does not need the packet afterwards. It
 * leaves out whatever would redraw a part that fv_packet_mark_hidden() was told of. */
FV_API fv_display_list *fv_display_list_new(const fv_packet *packet,
                                            const fv_display_options *options);
FV_API void fv_display_list_free(fv_display_list *list);

/* Keeps a copy, so that whoever shows the frame later shows it alike. */
FV_API FV_MUST_CHECK fv_status fv_packet_set_display_options(fv_packet *packet,
                                                             const fv_display_options *options);

/* Adds a copy, unless it lacks the points, caption or mask that its kind needs. */
FV_API void fv_display_list_add(fv_display_list *list, const fv_shape *shape);

/* Where a video's captions were in its last frame, so that they do not jump about. */
typedef struct fv_caption_history fv_caption_history;

FV_API fv_caption_history *fv_caption_history_new(void);
FV_API void fv_caption_history_free(fv_caption_history *history);

/* The image that a painter is going to paint on. */
typedef struct fv_display_target {
    size_t struct_size;
    int32_t width, height;
    fv_transform to_source;
    /* The width and height of the tag that it would paint for a caption. */
    fv_point (*measure)(const char *caption, void *user);
    void *user;
    fv_caption_history *history; /* read and renewed; may be NULL */
} fv_display_target;

/* Once, after the last addition: moves all shapes to the target's pixels, and finds each caption a
 * place that is off faces and other captions. Its two points are then the ends of its tag's bottom
 * edge. An object's caption that has no room is shortened, or else left out. */
FV_API FV_MUST_CHECK fv_status fv_display_list_lay_out(fv_display_list *list,
                                                       const fv_display_target *target);

/* In the order of painting, and NULL past the end. Only text and notes have captions, they come
 * last, and their `fill` is for the letters. Only a mask may lack a `color`, and an arrow has
 * become a line and a polygon. */
FV_API const fv_shape *fv_display_list_item(const fv_display_list *list, size_t index);

/* One of a set of colours that mean nothing, so neither red nor green. */
FV_API uint32_t fv_palette_color(uint64_t key);

/* Red for such as `no_mask`, green for such as `helmet`, and otherwise one for each class. */
FV_API uint32_t fv_object_color(const fv_object *object);

/* Any callback may be NULL. They are called from any thread. */
typedef struct fv_meta_type {
    size_t struct_size;
    const char *name; /* its key in JSON. Types of one name and size are the same type */
    size_t size;      /* of a value */

    /* Its holder has a list of them. Otherwise a new value replaces the old. */
    bool many;
    /* With `many`: a value replaces any with the same key, and JSON has a map of them. */
    const char *(*key)(const void *value);
    /* It shows the frame, so it is dropped when `blur` or the like hides something. */
    bool holds_pixels;

    /* For a value with pointers. `own` follows a copy of its bytes, and duplicates what they point
     * to; `clear` releases that. */
    void (*own)(void *value);
    void (*clear)(void *value);

    /* Moves its coordinates, on their way to the source image. */
    void (*transform)(void *value, const fv_transform *map);

    /* At a join whose branches have different values: adds `other` to a new copy of the first
     * branch's. Without it, the first stays. */
    void (*merge)(void *value, const void *other);

    /* Adds one thing to `parent`, under `key`. */
    void (*write_json)(const void *value, fv_json *parent, const char *key);

    void (*draw)(const void *value, fv_display_list *list);
} fv_meta_type;

/* They add a copy. `to_source` maps the value's coordinates to the source image, as the map of
 * fv_packet_image() or of an inference does; NULL if they are there already. */
FV_API FV_MUST_CHECK fv_status fv_packet_add_meta(fv_packet *packet, const fv_meta_type *type,
                                                  const void *value, const fv_transform *to_source);
FV_API FV_MUST_CHECK fv_status fv_object_add_meta(fv_object *object, const fv_meta_type *type,
                                                  const void *value, const fv_transform *to_source);

/* The values of one type, in the order of adding; NULL past the end. */
FV_API const void *fv_packet_meta(const fv_packet *packet, const fv_meta_type *type, size_t index);
FV_API const void *fv_object_meta(const fv_object *object, const fv_meta_type *type, size_t index);

FV_END_DECLS

#endif
