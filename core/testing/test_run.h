/* One life of a step under the conformance rules, with every packet inspected on its way out. */
#ifndef FOVEA_TESTING_TEST_RUN_H
#define FOVEA_TESTING_TEST_RUN_H

#include "testing/test_frame.h"

/* The step that is being judged. */
struct fv_subject {
    const char *step;
    fv_harness_options options;
    const fv_plugin *plugin;
    bool source;
    fv_harness *before; /* may be NULL */
};

typedef struct fv_test_run {
    const struct fv_subject *subject;
    fv_harness *harness;
    int32_t packets, failed_packets;
    char *last_error;
    guint digest; /* of the latest packet's pixels and boxes */
} fv_test_run;

void fv_test_run_clear(fv_test_run *run);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(fv_test_run, fv_test_run_clear)

/* As fv_harness_new(). `setting`, which may be NULL, wins over the subject's own. */
FV_MUST_CHECK fv_status fv_test_run_start(fv_test_run *run, const struct fv_subject *subject,
                                          const char *setting);

/* Pushes the test frame or, from a source, pulls a packet. FV_END once the step has ended the
 * stream; FV_FAILED with what it did wrong. */
FV_MUST_CHECK fv_status fv_test_run_send(fv_test_run *run, const struct fv_test_frame *spec);

/* Sends the cases until the step ends the stream, and drains it. NULL stands for ordinary ones. */
FV_MUST_CHECK fv_status fv_test_run_play(fv_test_run *run, const struct fv_test_frame *cases,
                                         size_t count);

/* The rules that have files of their own. */
FV_MUST_CHECK fv_status fv_rule_limits(const struct fv_subject *subject);
FV_MUST_CHECK fv_status fv_rule_leaks(const struct fv_subject *subject);

#endif
