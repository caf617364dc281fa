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

/* False for NULL. */
bool onnx_is_node(const Onnx__NodeProto *node, const char *domain, const char *type);

/* Takes the nodes of the set `removed` out of the graph. */
void onnx_remove_nodes(Onnx__GraphProto *graph, GHashTable *removed);

/* Makes the first input take any height and width, and forgets the shapes declared after it.
 * Whether the layers then still work is for the card to vouch. False if there is no input. */
bool onnx_make_dynamic(Onnx__GraphProto *graph);

#endif
