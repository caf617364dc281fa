#ifndef FOVEA_TESTS_FUZZ_MUTATE_H
#define FOVEA_TESTS_FUZZ_MUTATE_H

#include <glib.h>

/* Changes one word or line. Changing bytes mostly breaks a text's syntax, and gets no further. */
void fuzz_mutate_text(GString *text, GRand *random);

/* Lets the words and lines of a text be put into others. */
void fuzz_learn_text(const char *text, GRand *random);

#endif
