/* Finding one's way in an ONNX graph, and small edits of it. */
#ifndef FOVEA_ENGINES_GRAPH_H
#define FOVEA_ENGINES_GRAPH_H

#include "engines/onnxruntime/onnx_file.h"

/* A tensor that flows between nodes. */
struct onnx_value {
    char *name;
    Onnx__NodeProto *producer; /* NULL for an input or an initializer */
    const Onnx__TensorProto *initializer;
    int32_t consumers;
};

/* All those of a graph, for onnx_input(). */
GHashTable *onnx_index_values(const Onnx__GraphProto *graph);

/* Never NULL: an input that the node lacks has the name "". */
struct onnx_value *onnx_input(GHashTable *values, const Onnx__NodeProto *node, size_t index);

/* From an initializer or a Constant node; otherwise NULL. */
const Onnx__TensorProto *onnx_constant(const struct onnx_value *value);

/* Whether any node has a graph of its own, as If and Loop do. */
bool onnx_has_subgraphs(const Onnx__GraphProto *graph);

/* False for NULL. */
bool onnx_is_node(const Onnx__NodeProto *node, const char *domain, const char *type);

/* Takes the nodes of the set `removed` out of the graph. */
void onnx_remove_nodes(Onnx__GraphProto *graph, GHashTable *removed);

/* The outputs' shapes are then only what the runtime can infer. */
void onnx_forget_output_shapes(Onnx__GraphProto *graph);

/* Makes the first input take any height and width, and forgets the sizes declared after it.
 * Whether the layers then still work is for the card to vouch. False if there is no input. */
bool onnx_make_dynamic(Onnx__GraphProto *graph);

#endif
