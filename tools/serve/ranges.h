/* Sending a file, or the range of its bytes that a video player asks for. */
#ifndef FOVEA_SERVE_RANGES_H
#define FOVEA_SERVE_RANGES_H

#include "http.h"

/* Consumes the descriptor, which is of a plain file. */
struct reply reply_file(const struct request *request, const char *type, int file);

#endif
