/* `fovea models inspect FILE --fit DATASET`. */
#ifndef FOVEA_CLI_FIT_FIT_H
#define FOVEA_CLI_FIT_FIT_H

#include "cli.h"

/* Prints the card that scores best on at most so many pictures, with the runners-up. */
fv_status fit_card(const char *model, const char *dataset, guint most_pictures);

#endif
