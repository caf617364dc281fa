#include "measure/mot_rows.h"

#include <math.h>
#include <string.h>

enum column {
    FRAME,
    ID,
    LEFT,
    TOP,
    WIDTH,
    HEIGHT,
    COUNTS,
    CLASS,
    VISIBILITY,
    /* MOT15 has one column more, and a place in the world where later sets have those two. */
    COLUMNS_WITH_CLASS,
};

enum class {
    PEDESTRIAN = 1,
    PERSON_ON_VEHICLE = 2,
    UNMOTORISED_VEHICLE = 6,
    STATIC_PERSON = 7,
    DISTRACTOR = 8,
    REFLECTION = 12,
};

#define MAX_NUMBER 1e15

int track_box_compare(const void *left, const void *right)
{
    const struct track_box *a = left, *b = right;
    return a->frame != b->frame ? (a->frame > b->frame) - (a->frame < b->frame)
                                : (a->id > b->id) - (a->id < b->id);
}

/* Gives what is wrong with it, or NULL. */
static const char *read_row(const char *line, bool is_mot20, struct track_box *box)
{
    double row[COLUMNS_WITH_CLASS] = {[COUNTS] = 1};
    size_t count = 0;
    for (char *end; *line; line = end + strspn(end, ", \t"), count++) {
        const double number = g_ascii_strtod(line, &end);
        if (end == line || !(fabs(number) < MAX_NUMBER))
            return "this is not numbers with commas between them";
        if (count < G_N_ELEMENTS(row))
            row[count] = number;
    }
    if (count <= HEIGHT || row[WIDTH] < 0 || row[HEIGHT] < 0)
        return "write a frame, an id, and the box's left, top, width and height";
    if (row[FRAME] < 1 || row[FRAME] != floor(row[FRAME]))
        return "a frame is a whole number from 1";
    if (row[ID] < 0 || row[ID] != floor(row[ID]))
        return "a track's id is a whole number, which detections lack";
    const int64_t class =
        count == COLUMNS_WITH_CLASS && row[CLASS] >= 1 ? (int64_t)row[CLASS] : PEDESTRIAN;
    *box = (struct track_box){.frame = (int64_t)row[FRAME],
                              .id = (int64_t)row[ID],
                              .x0 = row[LEFT],
                              .y0 = row[TOP],
                              .x1 = row[LEFT] + row[WIDTH],
                              .y1 = row[TOP] + row[HEIGHT],
                              .left_out = row[COUNTS] == 0 || class != PEDESTRIAN,
                              .distractor = class == PERSON_ON_VEHICLE || class == STATIC_PERSON ||
                                            class == DISTRACTOR || class == REFLECTION ||
                                            (is_mot20 && class == UNMOTORISED_VEHICLE)};
    return NULL;
}

fv_status mot_read_rows(const char *text, const char *path, bool is_mot20, GArray *boxes)
{
    g_auto(GStrv) lines = g_strsplit_set(text, "\n", -1);
    for (size_t i = 0; lines[i]; i++) {
        if (!*g_strstrip(lines[i]))
            continue;
        struct track_box box;
        const char *problem = read_row(lines[i], is_mot20, &box);
        if (problem)
            return fv_fail(FV_INVALID, "%s:%zu: error: %s", path, i + 1, problem);
        g_array_append_val(boxes, box);
    }
    g_array_sort(boxes, track_box_compare);
    for (guint i = 1; i < boxes->len; i++) {
        const struct track_box *box = &g_array_index(boxes, struct track_box, i);
        if (track_box_compare(box - 1, box) == 0)
            return fv_fail(FV_INVALID,
                           "%s has track %" G_GINT64_FORMAT " twice in frame %" G_GINT64_FORMAT,
                           path, box->id, box->frame);
    }
    return FV_OK;
}
