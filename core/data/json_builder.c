
/* An fv_json is Jansson's json_t. */
#include <fovea/meta.h>

#include <glib.h>
#include <jansson.h>
#include <math.h>

/* Consumes `value`, and gives it back if the parent took it. */
static fv_json *add(fv_json *parent, const char *key, json_t *value)
{
    json_t *container = (json_t *)parent;
    g_autofree char *valid =
        key && !g_utf8_validate(key, -1, NULL) ? g_utf8_make_valid(key, -1) : NULL;
    const int failed = json_is_array(container)
                           ? json_array_append_new(container, value)
                           : json_object_set_new(container, valid ? valid : key, value);
    return failed ? NULL : (fv_json *)value;
}

void fv_json_add_number(fv_json *parent, const char *key, double value, int32_t decimals)
{
    static const double scales[] = {1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9};
    const double scale = scales[CLAMP(decimals, 0, (int32_t)G_N_ELEMENTS(scales) - 1)];
    const double rounded = isfinite(value * scale) ? round(value * scale) / scale : value;
    add(parent, key, isfinite(rounded) ? json_real(rounded) : json_null());
}

void fv_json_add_integer(fv_json *parent, const char *key, int64_t value)
{
    add(parent, key, json_integer(value));
}

void fv_json_add_text(fv_json *parent, const char *key, const char *text)
{
    g_autofree char *valid = text ? g_utf8_make_valid(text, -1) : NULL;
    add(parent, key, valid ? json_string(valid) : json_null());
}

void fv_json_add_bool(fv_json *parent, const char *key, bool value)
{
    add(parent, key, json_boolean(value));
}

fv_json *fv_json_add_object(fv_json *parent, const char *key)
{
    return add(parent, key, json_object());
}

fv_json *fv_json_add_array(fv_json *parent, const char *key)
{
    return add(parent, key, json_array());
}

fv_json *fv_json_new(void)
{
    return (fv_json *)json_object();
}
