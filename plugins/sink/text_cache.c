#include "sink/text_cache.h"

#include <pango/pangocairo.h>

enum {
    MAX_CACHED_BYTES = 8 << 20,
    MAX_CHARACTERS = 200,
    MAX_WIDTH_IN_EMS = 24,
};

/* Fonts take megabytes, so the process has one set. Pango's objects need the lock too. */
static GMutex lock;
static PangoContext *context;
static GHashTable *cache; /* "size text" to rendered_text */
static size_t cached_bytes;

static void unref(void *rendered_text)
{
    rendered_text_unref(rendered_text);
}

static void prepare(void)
{
    PangoFontMap *fonts = pango_cairo_font_map_new();
    context = pango_font_map_create_context(fonts);
    g_object_unref(fonts);
    cache = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, unref);
}

static PangoLayout *lay_out(const char *text, int32_t size)
{
    PangoLayout *layout = pango_layout_new(context);
    PangoFontDescription *font = pango_font_description_from_string("Sans");
    pango_font_description_set_absolute_size(font, size * PANGO_SCALE);
    pango_layout_set_font_description(layout, font);
    pango_font_description_free(font);

    g_autofree char *valid = g_utf8_make_valid(text, -1);
    const char *end =
        g_utf8_offset_to_pointer(valid, MIN(g_utf8_strlen(valid, -1), MAX_CHARACTERS));
    pango_layout_set_text(layout, valid, (int)(end - valid));
    pango_layout_set_single_paragraph_mode(layout, TRUE);
    pango_layout_set_width(layout, MAX_WIDTH_IN_EMS * size * PANGO_SCALE);
    pango_layout_set_ellipsize(layout, PANGO_ELLIPSIZE_END);
    return layout;
}

static void paint(PangoLayout *layout, const fv_plane *mask, int32_t left, int32_t top)
{
    cairo_surface_t *surface = cairo_image_surface_create_for_data(
        mask->data, CAIRO_FORMAT_A8, mask->width, mask->height, (int)mask->stride);
    cairo_t *cairo = cairo_create(surface);
    cairo_move_to(cairo, -left, -top);
    pango_cairo_show_layout(cairo, layout);
    cairo_destroy(cairo);
    cairo_surface_destroy(surface);
}

static struct rendered_text *render(const char *text, int32_t size)
{
    PangoLayout *layout = lay_out(text, size);
    PangoRectangle ink;
    pango_layout_get_pixel_extents(layout, &ink, NULL);

    /* Fonts differ widely in line height. This is one height for all, unless the ink needs more. */
    const int32_t baseline = PANGO_PIXELS(pango_layout_get_baseline(layout));
    const int32_t top = MIN(ink.height ? ink.y : baseline, baseline - size * 9 / 10);
    const int32_t bottom = MAX(ink.y + ink.height, baseline + size / 4);
    const int32_t stride = cairo_format_stride_for_width(CAIRO_FORMAT_A8, ink.width);

    struct rendered_text *made = g_atomic_rc_box_alloc0(sizeof *made + stride * (bottom - top));
    made->mask = (fv_plane){(uint8_t *)(made + 1), stride, ink.width, bottom - top, 1};
    made->baseline = baseline - top;
    paint(layout, &made->mask, ink.x, top);
    g_object_unref(layout);
    return made;
}

const struct rendered_text *text_cache_get(const char *text, int32_t size)
{
    g_autofree char *key = g_strdup_printf("%d %s", size, text);
    g_mutex_lock(&lock);
    if (!cache)
        prepare();
    struct rendered_text *rendered_text = g_hash_table_lookup(cache, key);
    if (!rendered_text) {
        /* Starting afresh is enough: what is still in use comes back within a frame. */
        if (cached_bytes > MAX_CACHED_BYTES) {
            g_hash_table_remove_all(cache);
            cached_bytes = 0;
        }
        rendered_text = render(text, size);
        cached_bytes += g_atomic_rc_box_get_size(rendered_text) + strlen(key);
        g_hash_table_insert(cache, g_steal_pointer(&key), rendered_text);
    }
    const struct rendered_text *shared = g_atomic_rc_box_acquire(rendered_text);
    g_mutex_unlock(&lock);
    return shared;
}

void rendered_text_unref(const struct rendered_text *rendered_text)
{
    if (rendered_text)
        g_atomic_rc_box_release((void *)rendered_text);
}
