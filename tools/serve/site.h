/* Every change to the server's streams: it is checked, applied, and then saved. Safe from any
 * thread; changes wait for each other. */
#ifndef FOVEA_SERVE_SITE_H
#define FOVEA_SERVE_SITE_H

#include "monitor.h"

/* What became of a request. Unless it is done, fv_error_message() says why. */
enum outcome {
    DONE,
    UNFINISHED, /* it is done, but a step has yet to end */
    WRONG,
    NO_STREAM,
    CONFLICT,
    UNAVAILABLE,
};

/* Reads what earlier runs have saved. */
struct site *site_new(struct server *server);
void site_free(struct site *self);

/* Adds the files' streams and the saved ones, without starting them. A saved one that is wrong is
 * listed as failed. FV_INVALID if the files' own clash. */
FV_MUST_CHECK fv_status site_restore(struct site *self);

/* Reads the files again, and changes the streams that differ. What is wrong goes to the log. */
void site_reload(struct site *self);

/* `params` may be NULL. */
enum outcome site_add(struct site *self, const struct pipeline_template *tmpl, const char *name,
                      json_t *params);
enum outcome site_remove(struct site *self, const char *name);

/* These give the API's Config. `revision` may be NULL; `changes` too, to drop all edits. */
enum outcome site_read_config(struct site *self, const char *name, json_t **config);
enum outcome site_edit(struct site *self, const char *name, const char *revision, json_t *changes,
                       json_t **config);

/* Gives the API's Params of a stream that a request added, after `changes` unless that is NULL. */
enum outcome site_params(struct site *self, const char *name, json_t *changes, json_t **shown);

/* Sets `unsaved` in the object, if changes would be lost at exit. */
void site_tell_unsaved(struct site *self, json_t *object);

#endif
