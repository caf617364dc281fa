/* Precision against recall, as SVG. */
#include "measure/evaluation.h"

enum {
    LEFT = 64,
    TOP = 44,
    SIDE = 400,
    LEGEND = LEFT + SIDE + 24,
    WIDTH = LEGEND + 340,
    HEIGHT = TOP + SIDE + 52,
    MOST_LETTERS = 36,
};

/* Okabe and Ito's, which the colour-blind can tell apart. */
static const char *const colors[] = {"#000000", "#0072b2", "#d55e00", "#009e73",
                                     "#cc79a7", "#e69f00", "#56b4e9"};

static void draw_axes(GString *svg)
{
    g_string_append_printf(svg,
                           PLOT_SIGNATURE
                           " xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" "
                           "height=\"%d\" font-family=\"sans-serif\" "
                           "font-size=\"13\">\n"
                           "<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n",
                           WIDTH, HEIGHT);
    for (int i = 0; i <= 5; i++) {
        const int x = LEFT + i * SIDE / 5, y = TOP + SIDE - i * SIDE / 5;
        g_string_append_printf(svg,
                               "<path d=\"M%d %dv%dM%d %dh%d\" stroke=\"#ddd\"/>\n"
                               "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">%d%%</text>\n"
                               "<text x=\"%d\" y=\"%d\" text-anchor=\"end\">%d%%</text>\n",
                               x, TOP, SIDE, LEFT, y, SIDE, x, TOP + SIDE + 18, 20 * i, LEFT - 6,
                               y + 4, 20 * i);
    }
    g_string_append_printf(
        svg,
        "<text x=\"%d\" y=\"26\" font-size=\"15\">Precision and recall at IoU 0.5</text>\n"
        "<text x=\"%d\" y=\"26\">AP50</text>\n"
        "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">recall</text>\n"
        "<text transform=\"translate(18 %d) rotate(-90)\" "
        "text-anchor=\"middle\">precision</text>\n",
        LEFT, LEGEND + 28, LEFT + SIDE / 2, HEIGHT - 12, TOP + SIDE / 2);
}

static void draw_curve(GString *svg, guint place, const char *name, const struct score *score)
{
    g_autofree char *stroke = g_strdup_printf(
        "fill=\"none\" stroke=\"%s\" stroke-width=\"%s\"%s", colors[place % G_N_ELEMENTS(colors)],
        place ? "1.5" : "3", place < G_N_ELEMENTS(colors) ? "" : " stroke-dasharray=\"5 3\"");
    g_string_append_printf(svg, "<polyline %s points=\"", stroke);
    for (int i = 0; i < RECALL_LEVELS; i++)
        g_string_append_printf(svg, "%d,%.1f ", LEFT + i * SIDE / (RECALL_LEVELS - 1),
                               TOP + SIDE * (1 - score->curve[i]));
    const bool too_long = g_utf8_strlen(name, -1) > MOST_LETTERS;
    g_autofree char *shown = g_utf8_substring(name, 0, too_long ? MOST_LETTERS : -1);
    for (char *at = shown; *at; at++)
        *at = g_ascii_iscntrl(*at) ? ' ' : *at;
    g_autofree char *text = g_markup_escape_text(shown, -1);
    const guint y = TOP + 8 + 20 * place;
    g_string_append_printf(svg,
                           "\"/>\n<path %s d=\"M%d %uh20\"/>\n<text x=\"%d\" y=\"%u\">%.1f</text>\n"
                           "<text x=\"%d\" y=\"%u\">%s%s</text>\n",
                           stroke, LEGEND, y, LEGEND + 28, y + 4, score->figures[AP50], LEGEND + 72,
                           y + 4, text, too_long ? "…" : "");
}

/* As many of the commonest as there are colours for. */
static void draw_classes(GString *svg, const evaluation_t *evaluation, const dataset_t *dataset)
{
    const struct score *scores = evaluation->scores;
    g_autofree bool *drawn = g_new0(bool, dataset->classes->len);
    for (guint place = 1; place < G_N_ELEMENTS(colors); place++) {
        int best = -1;
        for (guint i = 0; i < dataset->classes->len; i++) {
            if (!drawn[i] && scores[i].truths > (best < 0 ? 0 : scores[best].truths))
                best = (int)i;
        }
        if (best < 0)
            return;
        drawn[best] = true;
        draw_curve(svg, place, dataset->classes->pdata[best], &scores[best]);
    }
}

char *plot_evaluations(const GPtrArray *evaluations, const dataset_t *dataset)
{
    GString *svg = g_string_new(NULL);
    draw_axes(svg);
    for (guint i = 0; i < evaluations->len; i++) {
        const evaluation_t *evaluation = evaluations->pdata[i];
        draw_curve(svg, i, evaluations->len > 1 ? evaluation->label : "all classes",
                   evaluation->all);
    }
    if (evaluations->len == 1)
        draw_classes(svg, evaluations->pdata[0], dataset);
    return g_string_free(g_string_append(svg, "</svg>\n"), FALSE);
}
