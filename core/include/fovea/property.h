/* Properties: the settings of a plugin or a decoder, each declared once as a row that points at a
 * field of its state. The field's name is the property's name. Core checks the value, fills the
 * field before the plugin sees it, and owns any memory that the field points to. */
#ifndef FOVEA_PROPERTY_H
#define FOVEA_PROPERTY_H

#include <fovea/packet.h>

FV_BEGIN_DECLS

typedef enum fv_property_type {
    FV_TYPE_BOOL = 1,
    FV_TYPE_INT = 2,
    FV_TYPE_NUMBER = 3,
    FV_TYPE_DURATION = 4,
    FV_TYPE_CHOICE = 5,
    FV_TYPE_TEXT = 6,
    FV_TYPE_SECRET = 7,
    FV_TYPE_INPUT_PATH = 8,
    FV_TYPE_OUTPUT_PATH = 9,
    FV_TYPE_STEP = 10,
    FV_TYPE_LAUNCH = 11,
    FV_TYPE_NUMBERS = 12,
    FV_TYPE_POINTS = 13,
    FV_TYPE_TEXTS = 14,
    FV_TYPE_LABELS = 15,
    FV_TYPE_MAP = 16,
    FV_TYPE_MODEL = 17,
    FV_TYPE_POLYGONS = 18,
} fv_property_type;

typedef struct fv_numbers {
    const double *items;
    size_t count;
} fv_numbers;

typedef struct fv_points {
    const fv_point *items;
    size_t count;
} fv_points;

typedef struct fv_polygons {
    const char *const *names;
    const fv_points *items;
    size_t count;
} fv_polygons;

typedef struct fv_texts {
    const char *const *items;
    size_t count;
} fv_texts;

typedef struct fv_map {
    const char *const *keys;
    const char *const *values;
    size_t count;
} fv_map;

typedef struct fv_property {
    const char *name;
    const char *help;
    size_t offset;
    fv_property_type type;
    bool required;
    double initial; /* the default of a bool, number or duration; of a choice, its index */
    const char *initial_text;   /* the default of text; of a list or a map, as YAML */
    double min, max;            /* bounds on numbers, also in lists; none if both are 0 */
    const char *const *choices; /* see FV_CHOICES */
    int32_t min_count;          /* bounds on a list's length, if it is given */
    int32_t max_count;          /* 0 for no bound */
    uint32_t needs;             /* beyond the plugin's own needs, if it is given */
} fv_property;

/* A table of rows. It carries the rows' size so that a later release can add fields to them. */
typedef struct fv_property_list {
    const fv_property *items;
    size_t count;
    size_t item_size;
} fv_property_list;

/* Whether `label` is among them. No labels at all, or "*", stand for every one. */
FV_API bool fv_labels_include(fv_texts labels, const char *label);

/* What the property takes, as in "a whole number from 1 to 255". Release it with fv_free(). */
FV_API char *fv_property_describe(const fv_property *property);

FV_END_DECLS

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
#ifndef __cplusplus
#define FV_LIST(rows) {(rows), sizeof(rows) / sizeof((rows)[0]), sizeof((rows)[0])}
#define FV_CHOICES(...) (const char *const[]){__VA_ARGS__, NULL}
#define FV_FILLED(type, ...) {__VA_ARGS__}
#define FV_OFFSET(c_type, state, field)                                                            \
    _Generic(((state *)0)->field, c_type: offsetof(state, field))
#else
#define FV_LIST(rows) (fv_property_list{(rows), sizeof(rows) / sizeof *(rows), sizeof *(rows)})
#define FV_CHOICES(...)                                                                            \
    ([] { static const char *const fv_words[] = {__VA_ARGS__, nullptr}; return &fv_words[0]; }())
/* C++ wants designators in the struct's order, so each of up to 20 becomes an assignment. */
#define FV_FILLED(type, ...)                                                                       \
    [] { type fv_it{}; FV_ASSIGN_20(__VA_ARGS__,,,,,,,,,,,,,,,,,,,,); return fv_it; }()
#define FV_ASSIGN_20(a, b, c, d, e, f, g, h, i, j, k, l, m, n, o, p, q, r, s, t, ...)              \
    FV_ASSIGN_5(a, b, c, d, e), FV_ASSIGN_5(f, g, h, i, j), FV_ASSIGN_5(k, l, m, n, o),            \
    FV_ASSIGN_5(p, q, r, s, t)
#define FV_ASSIGN_5(a, b, c, d, e)                                                                 \
    (void)(fv_it a), (void)(fv_it b), (void)(fv_it c), (void)(fv_it d), (void)(fv_it e)
#define FV_OFFSET(c_type, state, field)                                                            \
    ((void)sizeof(static_cast<c_type *>(&static_cast<state *>(nullptr)->field)),                   \
     offsetof(state, field))
#endif

/* A field of the wrong type does not compile. */
#define FV_PROPERTY(kind, c_type, state, field, ...)                                               \
    FV_FILLED(fv_property, .name = #field, .type = FV_TYPE_##kind,                                 \
              .offset = FV_OFFSET(c_type, state, field), __VA_ARGS__)
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

/* Each takes the state's type, the field, and designated initialisers of fv_property. */
#define FV_BOOL(...) FV_PROPERTY(BOOL, bool, __VA_ARGS__)
#define FV_INT(...) FV_PROPERTY(INT, int32_t, __VA_ARGS__)
#define FV_NUMBER(...) FV_PROPERTY(NUMBER, double, __VA_ARGS__)
#define FV_TEXT(...) FV_PROPERTY(TEXT, const char *, __VA_ARGS__)
#define FV_NUMBERS(...) FV_PROPERTY(NUMBERS, fv_numbers, __VA_ARGS__)
#define FV_POINTS(...) FV_PROPERTY(POINTS, fv_points, __VA_ARGS__)

/* A map of names to lists of points; or a list of such lists, which are named from "1" on. The
 * bounds on a list's length are for the points of each. */
#define FV_POLYGONS(...) FV_PROPERTY(POLYGONS, fv_polygons, __VA_ARGS__)

/* With `.needs = FV_EVENTS`, each is checked as `when` is: an event's type, name or step. */
#define FV_TEXTS(...) FV_PROPERTY(TEXTS, fv_texts, __VA_ARGS__)
#define FV_MAP(...) FV_PROPERTY(MAP, fv_map, __VA_ARGS__)

/* Seconds, written as 90, 500ms, 1.5m, 2h or 1:30. */
#define FV_DURATION(...) FV_PROPERTY(DURATION, double, __VA_ARGS__)

/* The index of the chosen word in `.choices`. */
#define FV_CHOICE(...) FV_PROPERTY(CHOICE, int32_t, __VA_ARGS__)

/* Text that core keeps out of every message and graph. */
#define FV_SECRET(...) FV_PROPERTY(SECRET, const char *, __VA_ARGS__)

/* A file, folder, glob or address to read. A relative path arrives ready to open. */
#define FV_INPUT_PATH(...) FV_PROPERTY(INPUT_PATH, const char *, __VA_ARGS__)

/* A pattern to hand to fv_node_output_path(), or "-" for standard output. */
#define FV_OUTPUT_PATH(...) FV_PROPERTY(OUTPUT_PATH, const char *, __VA_ARGS__)

/* The name of an earlier step, whose image core then keeps for fv_packet_step_image(); unless
 * the row has `.needs`, which says that it is named for something else. */
#define FV_STEP(...) FV_PROPERTY(STEP, const char *, __VA_ARGS__)

/* A GStreamer launch line, in which the values of params arrive escaped. */
#define FV_LAUNCH(...) FV_PROPERTY(LAUNCH, const char *, __VA_ARGS__)

/* Labels, checked against those of the models before the step. See fv_labels_include(). */
#define FV_LABELS(...) FV_PROPERTY(LABELS, fv_texts, __VA_ARGS__)

/* A card's name, a card's path or a model's file, loaded before `start`. The step then also takes
 * the card's keys `input`, `output`, `engine`, `provider`, `precision`, `workers`, `threads` and
 * `batch`. */
#define FV_MODEL(...) FV_PROPERTY(MODEL, fv_model *, __VA_ARGS__)

#endif
