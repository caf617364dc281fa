/* The history of a data folder: what its module offers the `history` step and the server. Not
 * installed, and free to change.
 *
 * Every call is safe from any thread. What is added is written by a thread of the store's, and is
 * held, within a limit, while the database cannot take it. */
#ifndef FOVEA_PRIVATE_HISTORY_H
#define FOVEA_PRIVATE_HISTORY_H

#include <fovea/plugin.h>

FV_BEGIN_DECLS

struct json_t;

typedef struct fv_history fv_history;

/* One stream's heat map, as it builds up. */
typedef struct fv_heat fv_heat;

typedef struct fv_history_options {
    const char *folder; /* NULL for the server's; with no server, for that of one on port 8080 */
    double max_age, max_megabytes; /* 0 for no limit; NaN for the one that the folder last had */
    bool serves;                   /* the caller stores every stream's events and heat map */
    bool batch;                    /* the caller sets no limits, and so deletes nothing */
} fv_history_options;

/* Both pictures, or else a clip. Each path is from `name_file`. */
typedef struct fv_alert_files {
    const char *snapshot, *thumbnail, *clip;
    double clip_offset;
} fv_alert_files;

/* Takes a query's names and values in turn, ending in NULL, and gives the API's reply. FV_INVALID
 * if the query is wrong; FV_FAILED if the database cannot be read. */
typedef fv_status (*fv_history_query_fn)(fv_history *self, const char *const *query,
                                         struct json_t **reply);

/* With `batch`, what is added is a result of a job on files, which retention leaves alone. */
typedef struct fv_history_calls {
    /* A process has one store for a folder. It always opens; `fault` tells if it does not work. */
    fv_history *(*open)(const fv_history_options *options);
    void (*close)(fv_history *self);
    bool (*is_served)(fv_history *self);

    /* Why history is not being kept, or NULL. It names no folder. Release it with g_free(). */
    char *(*fault)(fv_history *self);

    /* Waits until at most `backlog` additions are unwritten. Fails if the store does. */
    fv_status (*flush)(fv_history *self, size_t backlog);

    /* Before a stream's first event. `input` stands for the files that it reads, or is NULL. What
     * an earlier run stored under the same stream and input is deleted. */
    void (*begin_run)(fv_history *self, const char *stream, const char *input);

    /* The API's Event, for an event of a result that is as fv_packet_to_json() gives it. */
    struct json_t *(*describe_event)(const struct json_t *result, size_t index);

    /* Takes such an Event, and gives a ticket. */
    int64_t (*add_event)(fv_history *self, const struct json_t *event, bool batch);

    /* Returns once that event and all before it are committed, or the store has a fault. */
    void (*await_commit)(fv_history *self, int64_t ticket);

    fv_heat *(*heat_new)(fv_history *self, const char *stream, bool batch);
    void (*heat_add)(fv_heat *heat, const fv_packet *packet);
    void (*heat_free)(fv_heat *heat);

    /* A path for a new snapshot or clip. Fails while the store could not keep track of the file,
     * or the disk is nearly full. Release `*path` with g_free(). */
    fv_status (*name_file)(fv_history *self, const char *extension, char **path);

    /* Puts such a file under retention. One that is `growing` is added again when it is whole. */
    void (*add_file)(fv_history *self, const char *path, bool growing, bool batch);

    /* Gives the files, which have been added, to an event of the packet, which has been too. */
    void (*attach)(fv_history *self, const fv_frame *frame, const fv_event *event,
                   const fv_alert_files *files, bool batch);

    /* Why a snapshot or clip could not be written, for `fault` to tell; NULL once one was. */
    void (*report_file)(fv_history *self, const char *error);

    fv_history_query_fn list, count, heat_map, status;

    /* A reply of `count` as a table. Release it with g_free(). */
    char *(*counts_to_csv)(const struct json_t *counts);

    /* Opens an event's "snapshot", "thumbnail" or "clip" for reading. FV_END if there is none. */
    fv_status (*open_file)(fv_history *self, int64_t event, const char *kind, int *descriptor);
} fv_history_calls;

static inline bool fv_history_lists(const char *const *words, const char *word)
{
    while (words && *words && __builtin_strcmp(*words, word) != 0)
        words++;
    return words && *words;
}

static inline bool fv_history_raises_alerts(const fv_plugin *plugin)
{
    return fv_history_lists(plugin->events, "alert");
}

/* Whether it may take something out of the current image alone, as a crop or a user's own mask
 * does. After such a step it is that image which is stored, and not the source's. */
static inline bool fv_history_may_conceal(const fv_plugin *plugin)
{
    return !(plugin->flags & (FV_SINK | FV_KEEPS_IMAGE | FV_REPLACES_SOURCE | FV_APPLICATION)) &&
           !fv_history_lists(FV_CHOICES("clahe", "contrast", "convert", "draw", "equalize", "gray",
                                        "resize", "rotate", "tone"),
                             plugin->name);
}

FV_END_DECLS

#endif
