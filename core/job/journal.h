/* A journal's file: lines of JSON, only ever added to. docs/formats.md has the format. */
#ifndef FOVEA_JOB_JOURNAL_H
#define FOVEA_JOB_JOURNAL_H

#include "job/fingerprint.h"

/* Open, and locked against other runs. */
typedef struct fv_journal fv_journal;

/* Where a stream's journal may be: beside each of its outputs. A new one takes the first. */
GPtrArray *fv_journal_paths(const fv_graph *graph);

/* Whether an output is one file for the whole stream, which two runs would mix. */
bool fv_journal_guards_one_file(const fv_graph *graph);

/* Makes the file if need be. FV_INVALID if another run has it. */
FV_MUST_CHECK fv_status fv_journal_open(const char *path, fv_journal **journal);
void fv_journal_close(fv_journal *journal);

/* Removes the file, and closes it. */
void fv_journal_delete(fv_journal *journal);

const char *fv_journal_path(const fv_journal *journal);
bool fv_journal_is_empty(const fv_journal *journal);

/* Gives the fingerprint and a list of the whole entries; NULL and none for a new journal. */
FV_MUST_CHECK fv_status fv_journal_read(fv_journal *journal, json_t **fingerprint,
                                        json_t **entries);

/* Keeps only so many of the entries that were read. */
FV_MUST_CHECK fv_status fv_journal_keep(fv_journal *journal, size_t entries);

FV_MUST_CHECK fv_status fv_journal_add(fv_journal *journal, const json_t *fingerprint,
                                       const json_t *entry);

/* Paths and notes are any bytes, and JSON holds only Unicode. */
char *fv_journal_escape(const char *text);
char *fv_journal_unescape(const char *text);

/* An entry's account of a growing file, or NULL if it is empty. */
json_t *fv_journal_measure(const char *path);

/* Whether the file still begins with what that account describes. */
bool fv_journal_matches(const char *path, const json_t *account);

#endif
