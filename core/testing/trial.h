/* One life of a step under the conformance rules, with every packet inspected on its way out. */
#ifndef FOVEA_HARNESS_TRIAL_H
#define FOVEA_HARNESS_TRIAL_H

#include "testing/harness.h"

/* The step that is being judged. */
struct fv_subject {
    const char *step;
    fv_harness_options options;
    const fv_plugin *plugin;
    bool source;
    fv_harness *before; /* may be NULL */
};

enum fv_scene_objects {
    FV_SOME_OBJECTS,
    FV_NO_OBJECTS,
    FV_ODD_OBJECTS,
    FV_MANY_OBJECTS,
};

/* What to put in a packet. All zeros is an ordinary frame. */
struct fv_scene {
    const char *what; /* for messages */
    int32_t width, height;
    fv_format format;
    int32_t padding; /* bytes after each row */
    int32_t moment;  /* which moves the picture and its objects along */
    enum fv_scene_objects objects;
    bool skipped, failed, frameless, imageless;
    bool still, discontinuity;
    double time; /* if not 0, in place of the harness's */
};

/* scene.c. The packet's pixels are a reference to `*memory`, which is NULL if there are none. */
FV_MUST_CHECK fv_status fv_scene_packet(fv_harness *harness, const struct fv_scene *scene,
                                        fv_packet **packet, GBytes **memory);

/* How many images that fv_scene_packet() made are still held. */
int fv_scene_images_alive(void);

typedef struct fv_trial {
    const struct fv_subject *subject;
    fv_harness *harness;
    int32_t packets, failed_packets;
    char *last_error;
    guint digest; /* of the latest packet's pixels and boxes */
} fv_trial;

void fv_trial_clear(fv_trial *trial);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fv_trial, fv_trial_clear)

/* As fv_harness_new(). `setting`, which may be NULL, wins over the subject's own. */
FV_MUST_CHECK fv_status fv_trial_start(fv_trial *trial, const struct fv_subject *subject,
                                       const char *setting);

/* Pushes the scene or, from a source, pulls a packet. FV_END once the step has ended the stream;
 * FV_FAILED with what it did wrong. */
FV_MUST_CHECK fv_status fv_trial_send(fv_trial *trial, const struct fv_scene *scene);

/* Sends the scenes until the step ends the stream, and drains it. NULL stands for ordinary ones. */
FV_MUST_CHECK fv_status fv_trial_play(fv_trial *trial, const struct fv_scene *scenes, size_t count);

/* The rules that have files of their own. */
FV_MUST_CHECK fv_status fv_rule_limits(const struct fv_subject *subject);
FV_MUST_CHECK fv_status fv_rule_leaks(const struct fv_subject *subject);

#endif
