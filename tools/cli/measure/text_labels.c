#include "measure/text_labels.h"

#include <jansson.h>
#include <math.h>
#include <string.h>

enum {
    FURTHEST = 1 << 20, /* of a coordinate */
    LONGEST_TEXT = 10000,
};

static void clear_word(void *word)
{
    g_free(((struct word *)word)->text);
}

GArray *words_new(void)
{
    GArray *words = g_array_new(FALSE, FALSE, sizeof(struct word));
    g_array_set_clear_func(words, clear_word);
    return words;
}

void word_place_in_box(struct word *word, double x, double y, double width, double height)
{
    for (size_t i = 0; i < G_N_ELEMENTS(word->corners); i++)
        word->corners[i] = (fv_point){x + (i == 1 || i == 2) * width, y + (i >= 2) * height};
}

static fv_status add_word(GArray *words, struct word word, const char *text)
{
    if (strlen(text) > LONGEST_TEXT)
        return fv_fail(FV_INVALID, "its text is past the limit of %d bytes", LONGEST_TEXT);
    for (size_t i = 0; i < G_N_ELEMENTS(word.corners); i++) {
        if (!(fabs(word.corners[i].x) + fabs(word.corners[i].y) < FURTHEST))
            return fv_fail(FV_INVALID, "a corner is far outside any picture");
    }
    word.text = g_strstrip(g_utf8_make_valid(text, -1));
    if (!word.whole && (strcmp(word.text, "###") == 0 || strcmp(word.text, "*") == 0))
        g_clear_pointer(&word.text, g_free);
    g_array_append_val(words, word);
    return FV_OK;
}

/* Gives what follows them, or NULL unless each is followed by the separator. */
static const char *read_numbers(const char *text, char separator, double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char *end;
        numbers[i] = g_ascii_strtod(text, &end);
        const char *next = end + strspn(end, " ");
        if (end == text || *next != separator)
            return NULL;
        text = next + 1;
    }
    return text;
}

fv_status text_labels_read_icdar(const char *line, GArray *words)
{
    double numbers[8];
    const char *text = read_numbers(line, ',', numbers, G_N_ELEMENTS(numbers));
    if (!text)
        return fv_fail(FV_INVALID, "a line needs x1,y1,x2,y2,x3,y3,x4,y4 and then the text");
    struct word word = {0};
    for (size_t i = 0; i < G_N_ELEMENTS(word.corners); i++)
        word.corners[i] = (fv_point){numbers[2 * i], numbers[2 * i + 1]};
    return add_word(words, word, text);
}

static fv_status read_list(const char *text, GArray *words)
{
    json_error_t error;
    json_auto_t *list = json_loads(text, 0, &error);
    if (!list)
        return fv_fail(FV_INVALID, "%s", error.text);
    for (size_t i = 0; i < json_array_size(list); i++) {
        struct word word = {0};
        fv_point *at = word.corners;
        const char *said;
        if (json_unpack(json_array_get(list, i), "{ss s[[FF][FF][FF][FF]!]}", "transcription",
                        &said, "points", &at[0].x, &at[0].y, &at[1].x, &at[1].y, &at[2].x, &at[2].y,
                        &at[3].x, &at[3].y) != 0)
            return fv_fail(FV_INVALID, "item %zu needs a 'transcription' and four 'points'", i + 1);
        FV_TRY(add_word(words, word, said));
    }
    return FV_OK;
}

fv_status text_labels_read_row(const char *line, char **picture, GArray *words)
{
    const char *tab = strchr(line, '\t');
    if (!tab || tab == line)
        return fv_fail(FV_INVALID, "a line needs a picture's name, a tab, and its labels");
    *picture = g_strndup(line, (size_t)(tab - line));
    const char *rest = tab + 1;
    if (g_regex_match_simple("^\\[\\s*(\\{|\\]\\s*$)", rest, G_REGEX_RAW, 0))
        return read_list(rest, words);
    g_autofree char *trimmed = g_strchomp(g_strdup(rest));
    if (!strchr(trimmed, '\t'))
        return add_word(words, (struct word){.whole = true}, trimmed);
    double box[4];
    const char *text = read_numbers(rest, '\t', box, G_N_ELEMENTS(box));
    if (!text)
        return fv_fail(FV_INVALID, "after the picture come x, y, width, height and the text, or "
                                   "just the text");
    struct word word = {0};
    word_place_in_box(&word, box[0], box[1], box[2], box[3]);
    return add_word(words, word, text);
}
