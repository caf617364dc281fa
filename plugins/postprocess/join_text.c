#include <fovea/outline.h>
#include <fovea/plugin.h>

#include <glib.h>
#include <math.h>

struct join_text {
    const char *attribute;
};

static const fv_property properties[] = {
    FV_TEXT(struct join_text, attribute, .initial_text = "text",
            .help = "The attribute that `read_text` gave"),
};

struct piece {
    const fv_attribute *reading;
    fv_point center, baseline; /* from its start to its end */
    double height;
    int32_t row;
};

static void own_text(void *value)
{
    *(char **)value = g_strdup(*(char **)value);
}

static void clear_text(void *value)
{
    g_free(*(char **)value);
}

static void write_text(const void *value, fv_json *parent, const char *key)
{
    fv_json_add_text(parent, key, *(char *const *)value);
}

/* It is not drawn, since its pieces are. */
static const fv_meta_type frame_text = {.struct_size = sizeof(fv_meta_type),
                                        .name = "text",
                                        .size = sizeof(char *),
                                        .own = own_text,
                                        .clear = clear_text,
                                        .write_json = write_text};

static struct piece piece_of(const fv_object *object, const fv_attribute *reading)
{
    const fv_box box = object->box;
    const fv_point upright[] = {
        {box.x0, box.y0}, {box.x1, box.y0}, {box.x1, box.y1}, {box.x0, box.y1}};
    const fv_point *at = fv_object_corners(object) ? fv_object_corners(object) : upright;
    return (struct piece){.reading = reading,
                          .center = {(at[0].x + at[2].x) / 2, (at[0].y + at[2].y) / 2},
                          .baseline = {at[2].x - at[3].x, at[2].y - at[3].y},
                          .height = hypot(at[3].x - at[0].x, at[3].y - at[0].y)};
}

/* So that the rows of a page that was scanned askew are level. */
static void level(struct piece *pieces, guint count)
{
    fv_point along = {0, 0};
    for (guint i = 0; i < count; i++)
        along = (fv_point){along.x + pieces[i].baseline.x, along.y + pieces[i].baseline.y};
    const double angle = atan2(along.y, along.x), c = cos(angle), s = sin(angle);
    for (guint i = 0; i < count; i++) {
        const fv_point at = pieces[i].center;
        pieces[i].center = (fv_point){at.x * c + at.y * s, at.y * c - at.x * s};
    }
}

static int downwards(const void *left, const void *right)
{
    const struct piece *a = left, *b = right;
    return (a->center.y > b->center.y) - (a->center.y < b->center.y);
}

static int in_reading_order(const void *left, const void *right)
{
    const struct piece *a = left, *b = right;
    return a->row != b->row ? a->row - b->row
                            : (a->center.x > b->center.x) - (a->center.x < b->center.x);
}

static char *join(GArray *all, float *score)
{
    struct piece *pieces = (struct piece *)all->data;
    level(pieces, all->len);
    g_array_sort(all, downwards);
    for (guint i = 1, first = 0; i < all->len; i++) {
        const bool below = pieces[i].center.y - pieces[first].center.y >
                           MIN(pieces[i].height, pieces[first].height) / 2;
        pieces[i].row = pieces[first].row + below;
        first = below ? i : first;
    }
    g_array_sort(all, in_reading_order);
    GString *text = g_string_new(NULL);
    *score = 0;
    for (guint i = 0; i < all->len; i++) {
        g_string_append(text, !i ? "" : pieces[i].row == pieces[i - 1].row ? " " : "\n");
        g_string_append(text, pieces[i].reading->label);
        *score += pieces[i].reading->score / (float)all->len;
    }
    return g_string_free(text, FALSE);
}

/* An array of pieces for each parent's id. */
static GHashTable *gather(const struct join_text *self, const fv_packet *packet)
{
    GHashTable *by_parent = g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_array_unref);
    const fv_object *object;
    for (size_t i = 0; (object = fv_packet_object(packet, i)); i++) {
        const fv_attribute *reading = fv_object_find_attribute(object, self->attribute);
        if (!reading || !reading->label || !*reading->label)
            continue;
        void *parent = GUINT_TO_POINTER(object->parent);
        if (!g_hash_table_contains(by_parent, parent))
            g_hash_table_insert(by_parent, parent, g_array_new(FALSE, FALSE, sizeof(struct piece)));
        const struct piece piece = piece_of(object, reading);
        g_array_append_val(g_hash_table_lookup(by_parent, parent), piece);
    }
    return by_parent;
}

/* Parents come before their children, so no reading is replaced before it has been used. */
static fv_status process(fv_node *node G_GNUC_UNUSED, void *state, fv_packet *packet)
{
    const struct join_text *self = state;
    g_autoptr(GHashTable) by_parent = gather(self, packet);
    float score;
    GArray *pieces = g_hash_table_lookup(by_parent, NULL);
    g_autofree char *page = pieces ? join(pieces, &score) : g_strdup("");
    FV_TRY(fv_packet_add_meta(packet, &frame_text, &page, NULL));
    fv_object *object;
    for (size_t i = 0; (object = fv_packet_edit_object(packet, i)); i++) {
        if (!(pieces = g_hash_table_lookup(by_parent, GUINT_TO_POINTER(object->id))))
            continue;
        g_autofree char *text = join(pieces, &score);
        FV_TRY(fv_object_set_attribute(object,
                                       FV_OPTIONS(fv_attribute, .name = self->attribute,
                                                  .label = text, .class_id = -1, .score = score)));
    }
    return FV_OK;
}

FV_PLUGIN(.name = "join_text",
          .help = "Put the lines that were read in reading order, as the text of the frame or of "
                  "the object that they were found in",
          .needs = FV_OBJECTS, .flags = FV_STATELESS, .state_size = sizeof(struct join_text),
          .properties = FV_LIST(properties), .process = process);
