/* What the fuzz targets share. A target takes any bytes, and aborts if Fovea breaks a promise. */
#ifndef FOVEA_TESTS_FUZZ_H
#define FOVEA_TESTS_FUZZ_H

#include "base/base.h"

struct fuzz_target {
    const char *name;
    void (*run)(const uint8_t *bytes, size_t size);
    bool is_text;
};

void fuzz_pipeline(const uint8_t *bytes, size_t size);
void fuzz_mxvision(const uint8_t *bytes, size_t size);
void fuzz_side_files(const uint8_t *bytes, size_t size);
void fuzz_card(const uint8_t *bytes, size_t size);
void fuzz_editor(const uint8_t *bytes, size_t size);
void fuzz_decoders(const uint8_t *bytes, size_t size);
void fuzz_data_sets(const uint8_t *bytes, size_t size);
void fuzz_outlines(const uint8_t *bytes, size_t size);
void fuzz_requests(const uint8_t *bytes, size_t size);
void fuzz_text_labels(const uint8_t *bytes, size_t size);
void fuzz_exif(const uint8_t *bytes, size_t size);
void fuzz_schedule(const uint8_t *bytes, size_t size);
void fuzz_media(const uint8_t *bytes, size_t size);
void fuzz_spool(const uint8_t *bytes, size_t size);
void fuzz_journal(const uint8_t *bytes, size_t size);
void fuzz_retention(const uint8_t *bytes, size_t size);

/* Moves into a new scratch folder. Exits if there is no such target. */
const struct fuzz_target *fuzz_start(const char *name);

/* Runs one input, and clears up after it. */
void fuzz_run(const struct fuzz_target *target, const uint8_t *bytes, size_t size);

#define FUZZ_REQUIRE(promise) ((promise) ? (void)0 : fuzz_fail(#promise, __FILE__, __LINE__))
G_GNUC_NORETURN void fuzz_fail(const char *promise, const char *file, int line);

/* Writes a file in the scratch folder, for this input only. */
void fuzz_write(const char *name, const void *bytes, size_t size);

/* fence.c: from now on, files are opened only in these two folders. */
void fuzz_fence(const char *scratch, const char *bundled);

/* parts.c: an input is one part or several, joined by lines such as "==> labels.txt <==". */
struct fuzz_part {
    char *name; /* a plain file name; empty for the first part */
    char *text; /* with a NUL after it */
    size_t size;
};

GArray *fuzz_split(const uint8_t *bytes, size_t size);

/* Writes each part as a file, the first under the name given. */
void fuzz_write_parts(const GArray *parts, const char *first_name);

/* The lines of the part with that name; none if it is absent. */
GStrv fuzz_lines(const GArray *parts, const char *name);

#endif
