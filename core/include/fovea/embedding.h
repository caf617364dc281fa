/* Embeddings: vectors that say what an object or a frame looks like, for re-identification and
 * search. Only those of one model can be compared. */
#ifndef FOVEA_EMBEDDING_H
#define FOVEA_EMBEDDING_H

#include <fovea/packet.h>

FV_BEGIN_DECLS

typedef struct fv_embedding {
    size_t struct_size;
    const char *name;    /* that of its model, as a rule */
    const float *values; /* with a norm of 1, unless they are all 0 */
    size_t count;
    bool unlisted; /* it is for later steps and applications, and is left out of JSON */
} fv_embedding;

/* NULL past the end. */
FV_API const fv_embedding *fv_object_embedding(const fv_object *object, size_t index);
FV_API const fv_embedding *fv_packet_embedding(const fv_packet *packet, size_t index);

/* They add a copy that is scaled to a norm of 1, in place of any of the same name. FV_BAD_DATA if a
 * value is not finite. */
FV_API FV_MUST_CHECK fv_status fv_object_set_embedding(fv_object *object,
                                                       const fv_embedding *embedding);
FV_API FV_MUST_CHECK fv_status fv_packet_set_embedding(fv_packet *packet,
                                                       const fv_embedding *embedding);

/* Their dot product, which for those above is the cosine; NaN if their counts differ. */
FV_API float fv_embedding_similarity(const fv_embedding *a, const fv_embedding *b);

FV_END_DECLS

#endif
