/* What streams hand to the store's thread, and how each kind is written. */
#ifndef FOVEA_HISTORY_ADDITIONS_H
#define FOVEA_HISTORY_ADDITIONS_H

#include "schema.h"

#include <fovea-private/history.h>

#include <jansson.h>

struct addition {
    void (*write)(const struct addition *self, struct database *database, const char *folder);
    int64_t ticket;
    bool batch;
    bool is_event;
    bool is_precious; /* it is held when there is no room for others */
    int64_t time, frame;
    char *keys[KEY_COUNT];
    char *input;    /* of its series, which the store fills in; NULL for "" */
    char *text;     /* an event's JSON, or a file's name */
    bool growing;   /* of a file */
    int64_t *cells; /* of a heat map */
    char *snapshot, *thumbnail, *clip;
    double clip_offset;
};

struct addition *addition_of_event(const json_t *event, bool batch);
struct addition *addition_of_file(const char *path, bool growing, bool batch);
struct addition *addition_of_attachment(const fv_frame *frame, const fv_event *event,
                                        const fv_alert_files *files, bool batch);

/* Deletes what an earlier run of the stream stored of the same input. */
struct addition *addition_of_rerun(const char *stream);

/* Consumes `cells`, which are HEAT_CELLS sums of milliseconds. */
struct addition *addition_of_heat(const char *stream, const char *label, int64_t time,
                                  int64_t *cells, bool batch);

/* About what it takes in memory. */
size_t addition_size(const struct addition *self);
void addition_free(void *addition);

#endif
