#include "model/own_card.h"

#include "model/ppocr.h"
#include "model/ultralytics.h"

static char *(*const exporters[])(const struct fv_metadata *) = {
    fv_ultralytics_card,
    fv_ppocr_card,
};

char *fv_own_card(const GPtrArray *engines, const char *path)
{
    const struct fv_metadata metadata = fv_metadata_read(engines, path);
    char *card = NULL;
    for (size_t i = 0; i < G_N_ELEMENTS(exporters) && !card; i++)
        card = exporters[i](&metadata);
    g_hash_table_unref(metadata.entries);
    return card;
}
