/* Properties as JSON, for forms. */
#ifndef FOVEA_GRAPH_PROPERTY_JSON_H
#define FOVEA_GRAPH_PROPERTY_JSON_H

#include <fovea/property.h>

#include <jansson.h>

/* As in fv_plugin_properties_to_json(), with the `default` that `state` holds unless that is NULL.
 */
json_t *fv_property_to_json(const fv_property *property, const void *state);

#endif
