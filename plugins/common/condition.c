#include "common/condition.h"

#include <glib.h>
#include <math.h>
#include <string.h>

static bool is_comparison(const char *text)
{
    return *text == '<' || *text == '>';
}

/* NaN unless a number, and nothing else, follows any sign of comparison. */
static double bound_of(const char *text)
{
    const char *number = text + (is_comparison(text) ? 1 + (text[1] == '=') : 0);
    char *end;
    const double bound = g_ascii_strtod(number, &end);
    return end > number && !*end ? bound : NAN;
}

fv_status conditions_check(fv_node *node, const char *property, fv_map conditions)
{
    for (size_t i = 0; i < conditions.count; i++) {
        const char *text = conditions.values[i];
        if (!*text || (is_comparison(text) && isnan(bound_of(text))))
            return fv_node_reject(
                node, property,
                "'%s' is no condition for '%s'; write a label, or a bound such as \">50\"", text,
                conditions.keys[i]);
    }
    return FV_OK;
}

static bool holds(const char *text, const fv_attribute *attribute)
{
    if (strcmp(text, "*") == 0)
        return !attribute->label || *attribute->label;
    if (attribute->label) {
        g_auto(GStrv) labels = g_strsplit(text, "|", -1);
        for (char **label = labels; *label; label++)
            g_strstrip(*label);
        return g_strv_contains((const char *const *)labels, attribute->label);
    }
    const double bound = bound_of(text), value = attribute->value;
    if (value == bound)
        return !is_comparison(text) || text[1] == '=';
    return (*text == '<' && value < bound) || (*text == '>' && value > bound);
}

bool conditions_hold(fv_map conditions, const fv_object *object)
{
    for (size_t i = 0; i < conditions.count; i++) {
        const fv_attribute *attribute = fv_object_find_attribute(object, conditions.keys[i]);
        if (!attribute || !holds(conditions.values[i], attribute))
            return false;
    }
    return true;
}
