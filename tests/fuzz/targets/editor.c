/* The bytes of an ONNX file, through all that reads or edits them before ONNX Runtime does. */
#include "fuzz.h"

#include "engines/onnxruntime/batch_axis.h"
#include "engines/onnxruntime/fusions.h"
#include "engines/onnxruntime/graph.h"
#include "engines/onnxruntime/half.h"

/* What an edit leaves can be written, and reads back as the same. */
static void check_round_trip(const onnx_file *file)
{
    g_autoptr(GBytes) written = onnx_write(file->model);
    g_autoptr(onnx_file) again = onnx_read(written);
    FUZZ_REQUIRE(again && again->model->graph->n_node == file->model->graph->n_node);
    g_autoptr(GBytes) rewritten = onnx_write(again->model);
    FUZZ_REQUIRE(g_bytes_equal(written, rewritten));
}

void fuzz_editor(const uint8_t *bytes, size_t size)
{
    g_autoptr(GBytes) model = g_bytes_new_static(bytes, size);
    g_autoptr(onnx_file) structure = onnx_read_structure(model);
    const bool can_fuse = structure && onnx_can_fuse_silu(structure->model->graph);
    g_autoptr(onnx_file) file = onnx_read(model);
    if (!file)
        return;
    Onnx__GraphProto *graph = file->model->graph;
    FUZZ_REQUIRE(structure && can_fuse == onnx_can_fuse_silu(graph));

    const size_t nodes = graph->n_node;
    FUZZ_REQUIRE(onnx_make_dynamic(graph) == (graph->n_input > 0));
    const bool fused = onnx_fuse_silu(file);
    FUZZ_REQUIRE(fused == (graph->n_node < nodes));
    onnx_fuse_convolutions(file, 8);
    check_round_trip(file);
    onnx_fold_focus(file);
    check_round_trip(file);
    if (graph->n_input && graph->input[0]->name)
        onnx_open_batch_axis(file, graph->input[0]->name);
    onnx_convert_to_half(file);
    check_round_trip(file);
}
