/* The labels of masks and tracks. An input is read in each of three ways: as COCO's compressed RLE,
 * as a polygon's numbers, and as a gt.txt, which must score full marks against itself. */
#include "fuzz.h"

#include "measure/spans.h"
#include "measure/track_score.h"

#include <math.h>

enum {
    WIDTH = 20,
    HEIGHT = 10,
    MAX_ITEMS = 200,
};

static void check_spans(const GArray *spans)
{
    uint32_t end = 0;
    for (guint i = 0; i < spans->len; i++) {
        const struct span span = g_array_index(spans, struct span, i);
        FUZZ_REQUIRE(end <= span.start && span.start < span.end && span.end <= WIDTH * HEIGHT);
        end = span.end;
    }
    FUZZ_REQUIRE(spans_shared_area(spans, spans) == spans_area(spans));
}

static void read_polygon(const char *text)
{
    g_auto(GStrv) words = g_strsplit(text, ",", 2 * MAX_ITEMS);
    fv_point points[MAX_ITEMS];
    size_t count = 0;
    for (char **word = words; word[0] && word[1]; word += 2) {
        points[count] = (fv_point){g_ascii_strtod(word[0], NULL), g_ascii_strtod(word[1], NULL)};
        count += isfinite(points[count].x) && isfinite(points[count].y);
    }
    g_autoptr(GArray) spans = spans_new();
    spans_add_polygon(spans, points, count, WIDTH, HEIGHT);
    check_spans(spans);
}

static void read_tracks(const char *text)
{
    g_autoptr(GArray) truths = g_array_new(FALSE, FALSE, sizeof(struct track_box));
    if (mot_read_rows(text, "gt.txt", false, truths) != FV_OK || truths->len > MAX_ITEMS)
        return;
    bool plain = truths->len;
    for (guint i = 0; i < truths->len; i++) {
        const struct track_box *box = &g_array_index(truths, struct track_box, i);
        plain &= !box->left_out && box->x1 - box->x0 >= 1 && box->y1 - box->y0 >= 1;
    }
    g_autoptr(GArray) found = g_array_copy(truths);
    struct track_counts counts = {0};
    track_counts_add(&counts, truths, found);
    FUZZ_REQUIRE(!plain || track_figure(&counts, IDF1) == 100);
    FUZZ_REQUIRE(track_figure(&counts, HOTA) >= 0 && track_figure(&counts, HOTA) < 100.001);
}

void fuzz_outlines(const uint8_t *bytes, size_t size)
{
    g_autofree char *text = size ? g_strndup((const char *)bytes, size) : g_strdup("");
    g_autoptr(GArray) spans = spans_of_rle(text, WIDTH * HEIGHT);
    if (spans)
        check_spans(spans);
    read_polygon(text);
    read_tracks(text);
}
