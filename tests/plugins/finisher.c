
#include <fovea/plugin.h>

#include <stdatomic.h>

/* Three candidates in one place, of which the second is the best. */
static fv_status decode(const void *state, const fv_inference *inference,
                        const fv_candidate_sink *sink)
{
    (void)state, (void)inference;
    static const float scores[] = {0.5f, 0.9f, 0.7f};
    for (size_t row = 0; row < 3; row++)
        sink->add(sink->user, FV_OPTIONS(fv_candidate, .box = {8, 8, 24, 24}, .score = scores[row],
                                         .row = row));
    return FV_OK;
}

static fv_status finish(const void *state, const fv_inference *inference,
                        const fv_candidate *candidate, fv_object *object)
{
    (void)state, (void)inference;
    static atomic_int calls;
    FV_TRY(fv_object_set_attribute(
        object, FV_OPTIONS(fv_attribute, .name = "row", .value = candidate->row)));
    FV_TRY(fv_object_set_attribute(
        object, FV_OPTIONS(fv_attribute, .name = "left", .value = candidate->box.x0)));
    return fv_object_set_attribute(object,
                                   FV_OPTIONS(fv_attribute, .name = "calls", .value = ++calls));
}

FV_DECODER(.name = "finisher", .help = "Tell what its second call was given", .decode = decode,
           .finish = finish);
