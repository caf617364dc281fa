#include "postprocess/gallery.h"

#include <glib.h>
#include <string.h>

struct match {
    const char *gallery;
    fv_model *model;
    double min_score;
    const char *attribute, *vector;

    struct gallery *known;
};

static const fv_property properties[] = {
    FV_INPUT_PATH(struct match, gallery, .required = true,
                  .help = "A folder of crops: NAME.jpg, or several in a subfolder NAME"),
    FV_MODEL(struct match, model, .required = true,
             .help =
                 "The model that made the embeddings, which is run on the gallery at the start"),
    FV_NUMBER(struct match, min_score, .required = true, .min = -1, .max = 1,
              .help = "The name is `unknown` unless the cosine similarity reaches this, which "
                      "depends on the model"),
    FV_TEXT(struct match, attribute, .initial_text = "identity", .help = "What to call the result"),
    FV_TEXT(struct match, vector, .help = "The model's output that `embed` read, if not its first"),
};

static fv_status start(fv_node *node, void *state)
{
    struct match *self = state;
    return gallery_load(node, self->gallery, self->model, self->vector, &self->known);
}

static void stop(fv_node *node G_GNUC_UNUSED, void *state)
{
    gallery_free(((struct match *)state)->known);
}

static const fv_embedding *embedding_at(const fv_packet *packet, const fv_object *object,
                                        size_t index)
{
    return object ? fv_object_embedding(object, index) : fv_packet_embedding(packet, index);
}

/* An object or, with none, the frame. `other` receives the name of another model's embedding. */
static fv_status identify(const struct match *self, fv_packet *packet, fv_object *object,
                          bool *compared, const char **other)
{
    const fv_embedding *embedding;
    for (size_t i = 0; (embedding = embedding_at(packet, object, i)); i++) {
        if (strcmp(embedding->name, fv_model_name(self->model)) == 0)
            break;
        *other = embedding->name;
    }
    if (!embedding)
        return FV_OK;
    *compared = true;
    float similarity;
    const char *name = gallery_nearest(self->known, embedding, &similarity);
    if (!name)
        return fv_fail(FV_FAILED,
                       "the gallery's embeddings are not of %zu numbers; give the "
                       "'output' of 'embed' as 'vector' here",
                       embedding->count);
    /* A stranger gets a label too, so that `vote` weighs it against a chance match. */
    name = similarity < self->min_score ? "unknown" : name;
    const fv_attribute *found = FV_OPTIONS(fv_attribute, .name = self->attribute, .label = name,
                                           .class_id = -1, .score = MIN(similarity, 1));
    return object ? fv_object_set_attribute(object, found) : fv_packet_add_class(packet, found);
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    struct match *self = state;
    bool compared = false;
    const char *other = NULL;
    FV_TRY(identify(self, packet, NULL, &compared, &other));
    fv_object *object;
    for (size_t i = 0; (object = fv_packet_edit_object(packet, i)); i++)
        FV_TRY(identify(self, packet, object, &compared, &other));
    if (other && !compared)
        fv_log_once(FV_LOG_WARNING, "'%s' got embeddings of '%s', and none of its model '%s'",
                    fv_node_name(node), other, fv_model_name(self->model));
    return FV_OK;
}

FV_PLUGIN(.name = "match",
          .help = "Name each object, or the frame, after the gallery's picture with the nearest "
                  "embedding",
          .flags = FV_PARALLEL | FV_STATELESS, .state_size = sizeof(struct match),
          .properties = FV_LIST(properties), .start = start, .process = process, .stop = stop);
