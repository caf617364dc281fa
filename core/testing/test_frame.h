/* The packets that the conformance rules send. */
#ifndef FOVEA_TESTING_TEST_FRAME_H
#define FOVEA_TESTING_TEST_FRAME_H

#include "testing/harness.h"

enum fv_test_frame_objects {
    FV_SOME_OBJECTS,
    FV_NO_OBJECTS,
    FV_ODD_OBJECTS,
    FV_MANY_OBJECTS,
};

/* What to put in a packet. All zeros is an ordinary frame. */
struct fv_test_frame {
    const char *what; /* for messages */
    int32_t width, height;
    fv_format format;
    int32_t padding; /* bytes after each row */
    int32_t moment;  /* which moves the picture and its objects along */
    enum fv_test_frame_objects objects;
    bool skipped, failed, frameless, imageless;
    bool still, discontinuity;
    double time; /* if not 0, in place of the harness's */
};

/* The packet's pixels are a reference to `*memory`, which is NULL if there are none.
 */
FV_MUST_CHECK fv_status fv_test_frame_packet(fv_harness *harness, const struct fv_test_frame *spec,
                                             fv_packet **packet, GBytes **memory);

/* How many images that fv_test_frame_packet() made are still held. */
int fv_test_frame_images_alive(void);

#endif
