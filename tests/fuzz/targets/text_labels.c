/* The lines of a data set for OCR, which are then scored against themselves. */
#include "fuzz.h"

#include "measure/text_score.h"

enum {
    MOST_WORDS = 64,
};

void fuzz_text_labels(const uint8_t *bytes, size_t size)
{
    g_autofree char *text = g_strndup((const char *)bytes, size);
    g_auto(GStrv) lines = g_strsplit(text, "\n", MOST_WORDS);
    g_autoptr(GArray) words = words_new();
    for (char **line = lines; *line; line++) {
        g_autofree char *picture = NULL;
        if (text_labels_read_icdar(*line, words) != FV_OK &&
            text_labels_read_row(*line, &picture, words) == FV_OK)
            FUZZ_REQUIRE(picture && *picture);
    }
    struct text_score score = {0};
    text_score_add(&score, words, words);
    FUZZ_REQUIRE(score.found <= MIN(score.labelled, score.reported));
    FUZZ_REQUIRE(score.exact <= score.read && score.read <= score.found);
}
