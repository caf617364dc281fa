/* Finding the card under which a detector scores best, one group of keys at a time. */
#ifndef FOVEA_CLI_FIT_SEARCH_H
#define FOVEA_CLI_FIT_SEARCH_H

#include "fit/classes.h"

/* `*ranking` has the trials that saw all the pictures, the best first, each with its mAP. */
fv_status search_cards(trials_t *trials, bool labelled, GPtrArray **ranking, class_map_t **map);

#endif
