/* Reading and rewriting the nodes of an ONNX graph, in its bytes. Old nodes are hidden in place.
 * New ones go in a second `graph` field at the model's end, which readers merge with the first. */
#ifndef FOVEA_MODEL_NODES_H
#define FOVEA_MODEL_NODES_H

#include "model/protobuf.h"

/* More field numbers from onnx.proto. */
enum {
    GRAPH_NODE = 1,
    GRAPH_CONSTANT = 5,
    TENSOR_TYPE = 2,
    TENSOR_NAME = 8,
    NODE_INPUT = 1,
    NODE_OUTPUT = 2,
    NODE_TYPE = 4,
    NODE_DOMAIN = 7,
};

/* What flows between nodes. */
struct fv_flow {
    struct fv_span name;
    struct fv_field maker;   /* a node; its tag is NULL for an input or a constant */
    struct fv_span constant; /* a tensor, or empty */
    int32_t readers;
};

/* All those of a graph, for the two calls below, which never give NULL. */
GHashTable *fv_flows_list(struct fv_span graph);
struct fv_flow *fv_flow_named(GHashTable *flows, struct fv_span name);
struct fv_flow *fv_flow_into(GHashTable *flows, struct fv_field node, size_t input);

bool fv_is_onnx_node(struct fv_field node, const char *domain, const char *type);

#endif
