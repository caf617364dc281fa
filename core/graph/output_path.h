/* A running step's output paths: filling in their fields, and keeping them off earlier results. */
#ifndef FOVEA_GRAPH_OUTPUT_PATH_H
#define FOVEA_GRAPH_OUTPUT_PATH_H

/* Ends in NULL. */
extern const char *const fv_path_fields[];

#endif
