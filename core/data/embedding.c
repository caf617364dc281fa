#include <fovea/embedding.h>

#include "base/base.h"
#include "data/meta.h"

#include <math.h>

enum {
    DECIMALS = 5,
    LANES = 8,
};

static double norm_of(const fv_embedding *embedding)
{
    double squares = 0;
    for (size_t i = 0; i < embedding->count; i++)
        squares += (double)embedding->values[i] * embedding->values[i];
    return sqrt(squares);
}

static void own(void *value)
{
    fv_embedding *embedding = value;
    const double norm = norm_of(embedding);
    float *values = g_new(float, embedding->count);
    for (size_t i = 0; i < embedding->count; i++)
        values[i] = norm > 0 ? (float)(embedding->values[i] / norm) : 0;
    embedding->values = values;
    embedding->name = g_strdup(embedding->name);
}

static void clear(void *value)
{
    g_free((void *)((fv_embedding *)value)->values);
    g_free((void *)((fv_embedding *)value)->name);
}

static const char *name_of(const void *value)
{
    return ((const fv_embedding *)value)->name;
}

static void write_json(const void *value, fv_json *parent, const char *key)
{
    const fv_embedding *embedding = value;
    fv_json *numbers = fv_json_add_array(parent, key);
    for (size_t i = 0; i < embedding->count; i++)
        fv_json_add_number(numbers, NULL, embedding->values[i], DECIMALS);
}

#define TYPE(...)                                                                                  \
    {                                                                                              \
        .struct_size = sizeof(fv_meta_type), .name = "embeddings", .size = sizeof(fv_embedding),   \
        .many = true, .key = name_of, .own = own, .clear = clear, __VA_ARGS__                      \
    }

/* Their name and size make the two one type. */
static const fv_meta_type listed = TYPE(.write_json = write_json), unlisted = TYPE();

static fv_status take(const fv_embedding *embedding, fv_embedding *given)
{
    FV_TRY(fv_copy_sized(given, sizeof *given, embedding));
    given->struct_size = sizeof *given;
    if (!given->name || !given->values || !given->count)
        return fv_fail(FV_INVALID, "an embedding needs a name and values");
    if (!isfinite(norm_of(given)))
        return fv_fail(FV_BAD_DATA, "the embedding '%s' has numbers that are infinite or NaN",
                       given->name);
    return FV_OK;
}

const fv_embedding *fv_object_embedding(const fv_object *object, size_t index)
{
    return fv_object_meta(object, &listed, index);
}

const fv_embedding *fv_packet_embedding(const fv_packet *packet, size_t index)
{
    return fv_packet_meta(packet, &listed, index);
}

fv_status fv_object_set_embedding(fv_object *object, const fv_embedding *embedding)
{
    fv_embedding given;
    FV_TRY(take(embedding, &given));
    return fv_object_add_meta(object, given.unlisted ? &unlisted : &listed, &given, NULL);
}

fv_status fv_packet_set_embedding(fv_packet *packet, const fv_embedding *embedding)
{
    fv_embedding given;
    FV_TRY(take(embedding, &given));
    return fv_packet_add_meta(packet, given.unlisted ? &unlisted : &listed, &given, NULL);
}

/* In several sums, which the compiler may keep in one vector. */
float fv_embedding_similarity(const fv_embedding *a, const fv_embedding *b)
{
    if (a->count != b->count)
        return NAN;
    float sums[LANES] = {0}, total = 0;
    size_t at = 0;
    for (; at + LANES <= a->count; at += LANES) {
        for (size_t lane = 0; lane < LANES; lane++)
            sums[lane] += a->values[at + lane] * b->values[at + lane];
    }
    for (; at < a->count; at++)
        total += a->values[at] * b->values[at];
    for (size_t lane = 0; lane < LANES; lane++)
        total += sums[lane];
    return total;
}
