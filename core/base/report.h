/* Collects what is wrong with a file, so that the user hears of everything at once. */
#ifndef FOVEA_BASE_REPORT_H
#define FOVEA_BASE_REPORT_H

#include "base/arena.h"

/* Lines and columns count from 1. A line of 0 means the file as a whole. */
typedef struct fv_place {
    const char *file;
    int32_t line, column;
} fv_place;

/* One reading of a file: where its values live, and what is wrong with them. */
typedef struct fv_report {
    fv_arena *arena;
    GArray *problems;
    GPtrArray *files;    /* the paths of all that was read */
    GHashTable *labels;  /* fv_texts by their file's path, so that streams share them */
    GHashTable *guesses; /* likewise the cards that were guessed for bare model files */
    size_t error_count;  /* repeats included, so that a rise always means a new failure */
    bool no_models;      /* the files of models need not be there */
    size_t excused_count;
} fv_report;

fv_report *fv_report_new(void);
void fv_report_free(fv_report *report);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(fv_report, fv_report_free)

/* A message says what is wrong and then, after a semicolon, what would work. */
void fv_report_error(fv_report *report, fv_place place, const char *format, ...) FV_PRINTF(3);
void fv_report_warning(fv_report *report, fv_place place, const char *format, ...) FV_PRINTF(3);

/* Whether a model's file is absent and may be, so that what it would say is unknown. */
bool fv_report_excuses(fv_report *report, const char *path);

bool fv_report_has_error_at(const fv_report *report, fv_place place);

/* With errors, fails with every problem, one a line, in file order. Else logs the warnings. */
FV_MUST_CHECK fv_status fv_report_conclude(fv_report *report);

/* The word among `words` that `word` is likely a slip for, or NULL. */
const char *fv_closest_word(const char *word, const GPtrArray *words);

/* "did you mean 'x'?", or else the words to choose from. The text belongs to the report. */
const char *fv_report_suggest(fv_report *report, const char *word, const GPtrArray *words);

#endif
