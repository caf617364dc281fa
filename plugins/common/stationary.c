#include "common/stationary.h"

static void write_flag(const void *value, fv_json *parent, const char *key)
{
    fv_json_add_bool(parent, key, *(const bool *)value);
}

static const fv_meta_type type = {.struct_size = sizeof type,
                                  .name = "stationary",
                                  .size = sizeof(bool),
                                  .write_json = write_flag};

fv_status mark_stationary(fv_object *object)
{
    return fv_object_add_meta(object, &type, &(bool){true}, NULL);
}

bool is_stationary(const fv_object *object)
{
    return fv_object_meta(object, &type, 0);
}
