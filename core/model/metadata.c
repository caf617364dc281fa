#include "model/metadata.h"

#include "base/document.h"
#include "model/engines.h"

#include <string.h>

static void add_entry(void *entries, const char *key, const char *value)
{
    g_hash_table_insert(entries, g_strdup(key),
                        g_strndup(value, strnlen(value, FV_MAX_FILE_BYTES)));
}

struct fv_metadata fv_metadata_read(const GPtrArray *engines, const char *path)
{
    fv_model_metadata metadata = {
        .add = add_entry, .user = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free)};
    for (guint i = 0; i < engines->len; i++) {
        const fv_engine *engine = engines->pdata[i];
        if (engine->read_metadata && fv_engine_reads(engine, path))
            engine->read_metadata(path, &metadata);
    }
    return (struct fv_metadata){metadata.user, metadata.output_columns};
}
