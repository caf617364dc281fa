/* The API that openapi.json describes. */
#ifndef FOVEA_SERVE_ROUTES_H
#define FOVEA_SERVE_ROUTES_H

#include "http.h"

/* Ends in a row with no path. */
extern const struct route routes[];

#endif
