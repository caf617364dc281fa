/* The bytes of an ONNX file, through all that reads or edits them before ONNX Runtime does. */
#include "fuzz.h"

#include "model/any_size.h"
#include "model/focus.h"
#include "model/fuse.h"
#include "model/ultralytics.h"

#include <string.h>

static size_t count_fields(struct fv_span message)
{
    size_t count = 0;
    for (struct fv_field field; fv_proto_next(&message, &field);)
        count++;
    return count;
}

static size_t count_graph_fields(uint8_t *model, size_t size)
{
    return count_fields(fv_proto_find((struct fv_span){model, model + size}, MODEL_GRAPH).content);
}

/* An edit that adds nothing changes nothing. */
static void check_edit(const GByteArray *edited, const uint8_t *bytes, size_t size, size_t fields)
{
    FUZZ_REQUIRE(edited->len > size ? count_graph_fields(edited->data, size) == fields
                                    : memcmp(edited->data, bytes, size) == 0);
}

void fuzz_editor(const uint8_t *bytes, size_t size)
{
    if (size == 0)
        return;
    /* It is read from a file, which takes longer than all the rest. */
    if (memmem(bytes, size, "stride", strlen("stride"))) {
        fuzz_write("model.onnx", bytes, size);
        g_free(fv_ultralytics_card("model.onnx"));
    }
    g_autofree uint8_t *model = g_memdup2(bytes, size);
    const size_t fields = count_graph_fields(model, size);
    fv_can_fuse_silu((struct fv_span){model, model + size});
    FUZZ_REQUIRE(memcmp(model, bytes, size) == 0);
    fv_allow_any_size(model, size);
    /* Hiding a field leaves the others where they were. */
    FUZZ_REQUIRE(count_graph_fields(model, size) == fields);

    g_autoptr(GByteArray) fused = g_byte_array_new_take(g_memdup2(bytes, size), size);
    FUZZ_REQUIRE(fv_fuse_silu(fused) == (fused->len > size));
    check_edit(fused, bytes, size, fields);

    g_autoptr(GByteArray) folded = g_byte_array_new_take(g_memdup2(bytes, size), size);
    fv_fold_focus(folded);
    check_edit(folded, bytes, size, fields);
}
