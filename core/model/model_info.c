#include <fovea/model_info.h>

#include "model/model.h"
#include "model/store.h"

#include <fovea-private/mxvision.h>

#include <string.h>

fv_format fv_model_normalization(const fv_model *model, double mean[3], double std[3])
{
    const struct fv_card_input *input = &fv_model_card(model)->input;
    for (size_t channel = 0; channel < 3; channel++) {
        mean[channel] = input->mean.items[channel % input->mean.count];
        std[channel] = input->std.items[channel % input->std.count];
    }
    return input->color == FV_CARD_GRAY ? FV_GRAY8 : input->color == FV_CARD_BGR ? FV_BGR : FV_RGB;
}

const fv_signature *fv_model_declared(const fv_model *model)
{
    return fv_model_signature(model);
}

struct entry {
    const char *key;
    char *value;
};

static void take_entry(void *user, const char *key, const char *value)
{
    struct entry *wanted = user;
    if (!wanted->value && strcmp(key, wanted->key) == 0)
        wanted->value = g_strdup(value);
}

char *fv_model_read_metadata(const fv_model *model, const char *key)
{
    const fv_card *card = fv_model_card(model);
    g_autofree char *path = fv_store_find(card);
    struct entry wanted = {key, NULL};
    if (path && card->engine->read_metadata)
        card->engine->read_metadata(path, &(fv_model_metadata){.add = take_entry, .user = &wanted});
    return wanted.value;
}
