/* Writing a plugin: a property table, a `process` function and FV_PLUGIN(), in a shared library.
 *
 * Each step of each stream has its own zeroed state, with the properties filled in. Callbacks are
 * ordinary blocking code. One that fails states the cause with fv_fail(); core adds the stream,
 * the step and its place in the pipeline file. */
#ifndef FOVEA_PLUGIN_H
#define FOVEA_PLUGIN_H

#include <fovea/device.h>
#include <fovea/engine.h>
#include <fovea/filter.h>
#include <fovea/geometry.h>
#include <fovea/meta.h>
#include <fovea/model.h>
#include <fovea/picture.h>

FV_BEGIN_DECLS

/* What a step needs from the steps before it, and what it makes for those after. */
enum {
    FV_IMAGE = 1 << 0, /* a step that needs it never gets a packet without one */
    FV_TENSORS = 1 << 1,
    FV_OBJECTS = 1 << 2,
    FV_TRACKS = 1 << 3,
    FV_EVENTS = 1 << 4,
    /* Tensors of a model whose card names a decoder. Core works out where there are any, and
     * removes them from the packet after the step that needs them. */
    FV_DECODABLE = 1 << 5,
    /* Those of a model whose card names none. The step that needs them removes them. */
    FV_UNDECODED = 1 << 6,
    FV_PAYLOAD = 1 << 7,
    /* In an FV_BOOL's `needs`: if it is true, a later step must make those. */
    FV_LATER = 1 << 15,
};

enum {
    FV_SOURCE = 1 << 0,       /* starts a stream: `process` fills an empty packet */
    FV_PARALLEL = 1 << 1,     /* `process` may run on several threads; core keeps the order */
    FV_SEES_SKIPPED = 1 << 2, /* otherwise skipped packets pass the step by */
    FV_SEES_FAILED = 1 << 3,  /* otherwise failed packets pass the step by */
    FV_OWN_THREAD = 1 << 4,   /* slow enough to be worth overlapping with the steps before it */
    FV_ANY_PLACE = 1 << 5,    /* a source when it comes first, and an ordinary step elsewhere */
    FV_ON_DEVICE = 1 << 6, /* can work on a GPU; core first moves the current image to its queue */
    FV_WRITES_LINES = 1 << 7, /* whole ones at a time, so that several may share standard output */
    FV_SINK = 1 << 8,         /* it only sends things out, so a run for measuring leaves it out */
    FV_REPLACES_SOURCE = 1 << 9, /* so no later step can ask for an earlier step's image */

    /* For jobs that are resumed or spread over machines. These refuse a source or a step that sends
     * things out unless it has one of the last two flags. They do a stream whole, from its start,
     * unless all steps after the source have the first or the last. */
    FV_STATELESS = 1 << 10,  /* what it does with a packet depends on no earlier one */
    FV_REPEATABLE = 1 << 11, /* a second run gives the same frames, or replaces the same files */
    FV_RESUMABLE = 1 << 12,  /* also, it needs of earlier packets only what fv_node_appends_to() and
                                fv_node_recall() tell it, and `process` flushes what it writes */

    /* It takes frames for a sequence in time, so `fovea eval` leaves it out. Steps that need or
     * make tracks, or need events, are taken to. */
    FV_TEMPORAL = 1 << 13,
    FV_APPLICATION = 1 << 14,   /* core's own: where an application sends or receives */
    FV_OWN_TRANSFERS = 1 << 15, /* with FV_ON_DEVICE: it has a queue, but core moves no image */

    /* A bare model file before it, for which the pipeline gives no `input`, is fed as its `guess`
     * says. */
    FV_GUESSES_INPUT = 1 << 16,

    /* It needs the image only to read it, so a later step may record the source's own video. */
    FV_KEEPS_IMAGE = 1 << 20,
};

/* How the files that a writer makes for consecutive parts of a stream are merged, in a job that is
 * spread over machines. */
typedef enum fv_merge {
    FV_MERGE_NONE = 0,   /* they are not: it gets the whole stream in one run */
    FV_MERGE_APPEND = 1, /* those of one path are concatenated */
    FV_MERGE_TABLE = 2,  /* likewise, and only the first keeps its first line */
    FV_MERGE_FILES = 3,  /* each is one frame's, so a later one of the same path is refused */
    FV_MERGE_LATEST = 4, /* likewise if the path has {stem}; else the later one replaces it */
    FV_MERGE_CUSTOM = 5, /* by `merge_part`, into one file */
} fv_merge;

/* One step of one stream, while it runs. */
typedef struct fv_node fv_node;

typedef struct fv_plugin {
    size_t struct_size;
    const char *name;
    const char *help;
    uint32_t needs, makes, flags;
    size_t state_size;
    fv_property_list properties;

    /* Judges the properties together when the file is checked, and opens nothing. It fails with
     * fv_node_reject(). */
    fv_status (*check)(fv_node *node, const void *state);

    /* Before the first packet; for a step that writes files, only once there is one. */
    fv_status (*start)(fv_node *node, void *state);

    /* The only callback required. Returns FV_OK; FV_SKIP to mark the packet as skipped (from a
     * source with no frame yet, to send a frameless one); FV_END to end the stream without this
     * packet; FV_BAD_DATA to fail this packet alone; or any other failure to fail the stream.
     * On a live stream, an FV_SINK that gives FV_FAILED is instead stopped and started afresh, and
     * gets the packet again, while the other steps go on. */
    fv_status (*process)(fv_node *node, void *state, fv_packet *packet);

    /* After the last packet, however the stream ended: the time to finish outputs. */
    fv_status (*drain)(fv_node *node, void *state);

    /* From another thread, once fv_node_stopping() is true, between a successful `start` and
     * `stop`: makes a blocked `process` return. It must not block. */
    void (*interrupt)(fv_node *node, void *state);

    /* Releases everything. Called whenever `start` was, even if that failed. */
    void (*stop)(fv_node *node, void *state);

    /* The property that a lone value stands for, as `every: 3` does for `every: {frames: 3}`. */
    const char *main_property;

    /* For a source that makes one frame of each of some files: calls fv_node_add_file() with each,
     * always in the same order. It comes before `start`, or alone, and leaves nothing open. */
    fv_status (*find_files)(fv_node *node, const void *state);

    /* With FV_CHOICES, the types of all the events that it makes, if it names them only as its
     * step is named. A misspelt `when` after it is then an error. */
    const char *const *events;

    /* Whatever its callbacks want back from fv_node_user(). */
    void *user;

    fv_merge merge;

    /* With FV_MERGE_CUSTOM. It is called in the place of `process`, between `start` and `drain`,
     * with the file of each part in order. See fv_node_writes_part(). */
    fv_status (*merge_part)(fv_node *node, void *state, const char *path);

    /* For a step that reads the tensors of a model with no decoder: adds the card of a model that
     * seems meant for it; see guess.h. */
    void (*guess)(const fv_model_sample *sample, fv_guesses *guesses);

    /* Between two packets, when the server has changed the step's properties and core has put the
     * new values into its state: brings up to date whatever it has derived from them. A step that
     * lacks this gets its last packet instead, and starts afresh. Not for one with a model. */
    void (*reconfigure)(fv_node *node, void *state);
} fv_plugin;

/* Offers a step or a decoder to every pipeline that is loaded from now on, in place of any that was
 * registered under its name. The descriptor is copied; what it points to must last as long as those
 * pipelines, and until it is replaced. From any thread. */
FV_API FV_MUST_CHECK fv_status fv_register_plugin(const fv_plugin *plugin);
FV_API FV_MUST_CHECK fv_status fv_register_decoder(const fv_decoder *decoder);

FV_API void *fv_node_user(const fv_node *node);
FV_API const char *fv_node_name(const fv_node *node);
FV_API const char *fv_node_stream(const fv_node *node);

/* From `start` on: its stream's queue on the step's GPU, or NULL if the step is on the CPU. */
FV_API fv_queue *fv_node_queue(const fv_node *node);

/* Whether the pipeline file gave this property a value. */
FV_API bool fv_node_has(const fv_node *node, const char *property);

/* Like fv_fail(FV_INVALID, ...), and points at the property's value; with NULL, at the step. */
FV_API fv_status fv_node_reject(fv_node *node, const char *property, const char *format, ...)
    FV_PRINTF(3);

/* For `check`: with these properties the step sends things out, so a run for measuring leaves it
 * out as it does an FV_SINK. */
FV_API void fv_node_set_sink(fv_node *node);

/* Like fv_log(), with the stream and the step in front. */
FV_API void fv_node_log(const fv_node *node, fv_log_level level, const char *format, ...)
    FV_PRINTF(3);

/* True once the step should give up whatever it is waiting for. Safe from any thread. */
FV_API bool fv_node_stopping(const fv_node *node);

/* Sleeps. Returns FV_OK, or FV_END as soon as the step is stopping. */
FV_API FV_MUST_CHECK fv_status fv_node_wait(fv_node *node, double seconds);

/* For a source's `start`: frames come at their own pace, so drop the oldest rather than wait. */
FV_API void fv_node_set_live(fv_node *node);

/* Whether its stream is live. It is known from the first packet on, and so in a writer's `start`.
 */
FV_API bool fv_node_is_live(const fv_node *node);

/* A live stream that fails is started again, unless one of its steps has called this. */
FV_API void fv_node_forbid_restart(fv_node *node);

/* The cores that its stream may count on, beside the other streams. At least 1. */
FV_API int32_t fv_node_core_share(const fv_node *node);

/* For a source: about how many frames there will be, for showing progress. */
FV_API void fv_node_set_expected_frames(fv_node *node, int64_t frames);

/* For the `start` of an FV_PARALLEL plugin: this step must get one packet at a time after all. */
FV_API void fv_node_set_serial(fv_node *node);

/* For `check`: with these properties the step remembers the earlier frames of a video, and gets
 * them one at a time, but takes each still picture by itself. */
FV_API void fv_node_set_follows_video(fv_node *node);

/* For a step that runs a detector: whether the steps that decode its tensors keep this label. */
FV_API bool fv_node_label_is_kept(const fv_node *node, const char *label);

/* Lines for `fovea run --profile` to show, in place of any earlier ones; NULL for none. */
FV_API void fv_node_set_profile_note(fv_node *node, const char *note);

/* Counts what the step had to give up, such as messages for a broker that is away. From any thread.
 */
FV_API void fv_node_count_dropped(fv_node *node, int64_t count);

/* For a sink that keeps trying by itself: why its output is down, or NULL once it is back. On a
 * live stream this shows in the events and statistics. From any thread. */
FV_API void fv_node_report_outage(fv_node *node, const char *reason);

/* For a step that gets one packet at a time: `size` bytes, zeroed at first, that last until it has
 * had the packet in which the track ends. It always asks for the same size. */
FV_API void *fv_node_track_state(fv_node *node, int64_t track, size_t size);

/* Whether these tensors are the step's to read. A step that needs FV_UNDECODED reads those of the
 * nearest model before it, on each branch; one that needs FV_DECODABLE, those of every detector. An
 * FV_STEP property with `.needs = FV_TENSORS` lets the pipeline name the step instead. */
FV_API bool fv_node_reads(const fv_node *node, const fv_inference *inference);

/* For `check`: as it is set, the step uses up the nearest model's tensors, of either kind. */
FV_API void fv_node_consume_tensors(fv_node *node);

/* For `check`: the step reads a detector's tensors only by decoding them, and only for scores above
 * this; with INFINITY, not at all. If both a step that runs a model and the one after it say so,
 * only those candidates are downloaded from a GPU. */
FV_API void fv_node_set_min_score(fv_node *node, double min_score);

/* Whether the step's `when` lists this event; true for all if it has none. */
FV_API bool fv_node_wants_event(const fv_node *node, const fv_event *event);

/* On a live stream: keeps one line of text for the step's next start, even across
 * SIGKILL; NULL forgets it. It is stored once the packet has been through all steps, or at once
 * if `packet` is NULL. */
FV_API void fv_node_save_state(fv_node *node, const fv_packet *packet, const char *line);

/* What an earlier run of this step on this source saved, or NULL. Release it with fv_free(). */
FV_API char *fv_node_load_state(fv_node *node);

/* For a source's `start`: a file that it found by itself and will read, so that no output of the
 * pipeline replaces it. */
FV_API void fv_node_protect_input(fv_node *node, const char *path);

/* Whether an FV_OUTPUT_PATH has `{frame}`, `{stem}`, `{utc}` or `{event}` in it. */
FV_API bool fv_output_path_varies(const char *pattern);

/* Fills in an FV_OUTPUT_PATH for `packet`, which may be NULL if the path does not vary, and makes
 * its folders. Fails if the file is an input. A path with `{utc}`, or on a live stream with
 * `{frame}`, comes out as a name that no file has. Release `*path` with fv_free(). */
FV_API FV_MUST_CHECK fv_status fv_node_output_path(fv_node *node, const char *pattern,
                                                   const fv_packet *packet, char **path);

/* Empties `path` without losing what it holds, which is renamed after the time when it was last
 * written. FV_INVALID if another run has locked it with flock(). */
FV_API FV_MUST_CHECK fv_status fv_node_rotate_output(fv_node *node, const char *path);

/* For a source with `find_files`. `next` takes the first file that is still to do, and names and
 * numbers the packet for it. `peek` only looks, at that one or further ahead. NULL at the end. */
FV_API void fv_node_add_file(fv_node *node, const char *path);
FV_API size_t fv_node_file_count(const fv_node *node);
FV_API const char *fv_node_next_file(fv_node *node, fv_packet *packet);
FV_API const char *fv_node_peek_file(const fv_node *node, size_t ahead);

/* Call it before each addition to a file that only ever grows. False if the file is to be replaced;
 * true if it holds results already: of this run, of the one that is resumed, or on a live stream of
 * any. Core has then cut off whatever was written for packets that will come again. */
FV_API bool fv_node_appends_to(fv_node *node, const char *path);

/* Keeps a note for a run that resumes after this packet. There, `start` can recall the notes of all
 * finished packets, in order; NULL past the end. */
FV_API void fv_node_remember(fv_node *node, const char *note);
FV_API const char *fv_node_recall(const fv_node *node, size_t index);

/* True if its output goes only to its own `merge_part`, and so may have any form. */
FV_API bool fv_node_writes_part(const fv_node *node);

/* The rest is how a library tells core what it holds. */
#define FV_ABI_VERSION 2

enum {
    FV_EXPORT_PLUGIN = 1,
    FV_EXPORT_DECODER = 2,
    FV_EXPORT_ENGINE = 3,
};

typedef struct fv_export {
    uint32_t kind;
    const void *descriptor;
} fv_export;

typedef struct fv_module {
    uint32_t abi_version;
    const fv_export *begin, *end;
} fv_module;

FV_END_DECLS

#ifndef FV_MODULE_VISIBILITY
#define FV_MODULE_VISIBILITY "default"
#endif

#ifdef __cplusplus
#define FV_C_LINKAGE extern "C"
#else
#define FV_C_LINKAGE
#endif

/* The linker gathers the exports of all files in one section, and keeps one `fv_module_exports`. */
// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)
#define FV_EXPORT(kind, type, ...)                                                                 \
    static const type fv_descriptor = FV_FILLED(type, .struct_size = sizeof(type), __VA_ARGS__);   \
    __attribute__((used, section("fv_exports"), aligned(sizeof(void *))))                          \
    static const fv_export fv_exported = {kind, &fv_descriptor};                                   \
    __attribute__((visibility("hidden"))) extern const fv_export                                   \
        fv_exports_begin[] __asm__("__start_fv_exports"),                                          \
        fv_exports_end[] __asm__("__stop_fv_exports");                                             \
    FV_C_LINKAGE __attribute__((weak, visibility(FV_MODULE_VISIBILITY)))                           \
    const fv_module fv_module_exports = {FV_ABI_VERSION, fv_exports_begin, fv_exports_end}
// NOLINTEND(bugprone-macro-parentheses)
// clang-format on

/* One of these a source file, in C or C++; a library may have any number of files. They take
 * designated initialisers of fv_plugin, fv_decoder and fv_engine. */
#define FV_PLUGIN(...) FV_EXPORT(FV_EXPORT_PLUGIN, fv_plugin, __VA_ARGS__)
#define FV_DECODER(...) FV_EXPORT(FV_EXPORT_DECODER, fv_decoder, __VA_ARGS__)
#define FV_ENGINE(...) FV_EXPORT(FV_EXPORT_ENGINE, fv_engine, __VA_ARGS__)

#endif
