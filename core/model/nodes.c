#include "model/nodes.h"

enum {
    VALUE_NAME = 1,
};

struct fv_flow *fv_flow_named(GHashTable *flows, struct fv_span name)
{
    g_autoptr(GBytes) key = g_bytes_new_static(name.at, name.end - name.at);
    struct fv_flow *flow = g_hash_table_lookup(flows, key);
    if (!flow) {
        g_hash_table_insert(flows, g_steal_pointer(&key), flow = g_new0(struct fv_flow, 1));
        flow->name = name;
    }
    return flow;
}

struct fv_flow *fv_flow_into(GHashTable *flows, struct fv_field node, size_t input)
{
    return fv_flow_named(flows, fv_proto_nth(node.content, NODE_INPUT, input).content);
}

GHashTable *fv_flows_list(struct fv_span graph)
{
    GHashTable *flows =
        g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, g_free);
    for (struct fv_field field; fv_proto_next(&graph, &field);) {
        struct fv_span inside = field.content;
        if (field.number == GRAPH_OUTPUT)
            fv_flow_named(flows, fv_proto_find(inside, VALUE_NAME).content)->readers++;
        else if (field.number == GRAPH_CONSTANT)
            fv_flow_named(flows, fv_proto_find(inside, TENSOR_NAME).content)->constant = inside;
        for (struct fv_field end; field.number == GRAPH_NODE && fv_proto_next(&inside, &end);) {
            if (end.number == NODE_INPUT)
                fv_flow_named(flows, end.content)->readers++;
            else if (end.number == NODE_OUTPUT)
                fv_flow_named(flows, end.content)->maker = field;
        }
    }
    return flows;
}

bool fv_is_onnx_node(struct fv_field node, const char *domain, const char *type)
{
    return fv_proto_says(node.content, NODE_TYPE, type) &&
           fv_proto_says(node.content, NODE_DOMAIN, domain);
}
