/* A line of the labels of a data set for OCR. */
#ifndef FOVEA_CLI_MEASURE_TEXT_LABELS_H
#define FOVEA_CLI_MEASURE_TEXT_LABELS_H

#include <fovea/image.h>

#include <glib.h>

/* A piece of text, labelled or found. */
struct word {
    fv_point corners[4];
    bool whole; /* it is all of its picture, and has no corners */
    char *text; /* NULL if it is labelled as unreadable, or was not read */
};

GArray *words_new(void);
void word_place_in_box(struct word *word, double x, double y, double width, double height);

/* ICDAR's "x1,y1,x2,y2,x3,y3,x4,y4,text". */
FV_MUST_CHECK fv_status text_labels_read_icdar(const char *line, GArray *words);

/* A picture's name, a tab, and then: PaddleOCR's JSON list of `points` and `transcription`;
 * OpenALPR's x, y, width, height and text, between tabs; or just the text of a crop. */
FV_MUST_CHECK fv_status text_labels_read_row(const char *line, char **picture, GArray *words);

#endif
