#include "model/ppocr.h"

/* `read_text` takes the dictionary from the file. */
char *fv_ppocr_card(const struct fv_metadata *metadata)
{
    if (!g_hash_table_contains(metadata->entries, "character"))
        return NULL;
    return g_strdup("input: {color: bgr, fit: height, width: 320, height: 48, pad: 128, "
                    "method: bicubic, mean: 127.5, std: 127.5}\n");
}
