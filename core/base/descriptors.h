/* Running out of file descriptors, which libraries report as all manner of other faults. */
#ifndef FOVEA_BASE_DESCRIPTORS_H
#define FOVEA_BASE_DESCRIPTORS_H

#include <glib.h>
#include <stdbool.h>

/* Whether the process can't open a pair. */
bool fv_lacks_descriptors(void);

/* Adds the limit and how to raise it, if that is the failure's likely cause. */
void fv_explain_descriptors(GString *message);

#endif
