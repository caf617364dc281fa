/* What built-in steps keep in the state folder. Not installed, and free to change. */
#ifndef FOVEA_PRIVATE_STATE_H
#define FOVEA_PRIVATE_STATE_H

#include <fovea/plugin.h>

FV_BEGIN_DECLS

/* The properties of another step of this plugin in the stream, as `check` gets them. NULL past the
 * last. */
FV_API const void *fv_node_peer(const fv_node *node, size_t index);

/* Before fv_node_load_state(): the step's state goes by `key`, whatever the camera. */
FV_API void fv_node_set_state_key(fv_node *node, const char *key);

/* Deletes the state folder's folders whose names match, with their files: those that no run has
 * locked with flock(), and that have not changed for `days`. */
FV_API void fv_state_delete_folders(const char *pattern, int days);

FV_END_DECLS

#endif
