#include "sink/copier.h"

/* With `when`, a step is to leave out the other frames. */
static const char *property_for_encoding(const fv_node *node)
{
    for (const char *const *name = FV_CHOICES("quality", "preset", "when"); *name; name++) {
        if (fv_node_has(node, *name))
            return *name;
    }
    return NULL;
}

static bool may_copy(const fv_node *node, bool copy)
{
    return (copy || !fv_node_has(node, "copy")) && !property_for_encoding(node);
}

fv_status copier_check(fv_node *node, bool copy, bool of_source)
{
    const char *property = property_for_encoding(node);
    if (copy && property)
        return fv_node_reject(node, property, "`%s` needs encoding; remove it, or `copy`",
                              property);
    const char *step = may_copy(node, copy) ? fv_node_want_coded(node, of_source) : NULL;
    if (copy && step)
        return fv_node_reject(node, "copy",
                              "a copy would lack what '%s' hides or changes; remove `copy`", step);
    return FV_OK;
}

struct copier copier_start(fv_node *node, bool copy, bool of_source)
{
    return (struct copier){
        .node = node, .allowed = may_copy(node, copy), .insists = copy, .of_source = of_source};
}

static const char *obstacle_in(const struct copier *self, const struct coded_batch *batch)
{
    if (batch->obstacle || batch->plays_anywhere || self->insists)
        return batch->obstacle;
    return "only H.264 in 8-bit 4:2:0 plays in every browser";
}

static void tell(struct copier *self, const char *obstacle)
{
    if (obstacle != self->told)
        fv_node_log(self->node, self->insists ? FV_LOG_WARNING : FV_LOG_INFO,
                    "encoding, and not copying, since %s", obstacle);
    self->told = obstacle;
}

GPtrArray *copier_read(struct copier *self, const fv_packet *packet, int64_t *shown_at)
{
    /* Asked at each frame, since a running stream can be given a `blur`. */
    if (!self->allowed || !(self->insists || fv_node_is_live(self->node)) ||
        fv_node_want_coded(self->node, self->of_source))
        return NULL;
    g_autoptr(GPtrArray) packets = g_ptr_array_new();
    const struct coded_batch *batch, *own = NULL;
    for (size_t i = 0; (batch = fv_packet_coded(packet, &coded_batch_type, i)); i++) {
        if (!obstacle_in(self, batch))
            g_ptr_array_extend(packets, batch->packets, NULL, NULL);
        own = batch;
    }
    /* A step that has painted on one frame may paint on any. */
    self->allowed = own != NULL;
    if (!own && self->insists)
        tell(self, "its source is not `decode`, or a step has changed the image");
    if (own && obstacle_in(self, own))
        tell(self, obstacle_in(self, own));
    if (!own || obstacle_in(self, own))
        return NULL;
    if (shown_at)
        *shown_at = own->shown_at;
    return g_steal_pointer(&packets);
}
