/* Conditions on an object's attributes: a label, several as in "red|blue", a comparison such as
 * ">50" or "<=2.5", or "*" for any but an empty label. An object without the attribute meets none.
 */
#ifndef FOVEA_COMMON_CONDITION_H
#define FOVEA_COMMON_CONDITION_H

#include <fovea/plugin.h>

FV_MUST_CHECK fv_status conditions_check(fv_node *node, const char *property, fv_map conditions);
bool conditions_hold(fv_map conditions, const fv_object *object);

#endif
