#include "stream/retry.h"

#include "graph/outputs.h"
#include "stream/spool.h"

#include <poll.h>
#include <unistd.h>

enum {
    MAX_HELD_BYTES = 32 << 20,
    /* About what these take in memory. */
    PACKET_BYTES = 2048,
    OBJECT_BYTES = 256,
};

/* In seconds. A video writes its first fragment within the last. */
static const double shortest_delay = 0.25, longest_delay = 4, probation = 3;
static const double spool_interval = 1;

static bool has_path(const fv_step *step, const char *wanted)
{
    g_autoptr(GPtrArray) paths = fv_step_paths(step, FV_TYPE_OUTPUT_PATH);
    return wanted ? g_ptr_array_find_with_equal_func(paths, wanted, g_str_equal, NULL)
                  : paths->len > 0;
}

/* As after `fovea run ... | head`, which has to end. */
static bool has_lost_its_reader(const fv_step *step)
{
    struct pollfd output = {.fd = STDOUT_FILENO};
    return has_path(step, "-") && poll(&output, 1, 0) > 0;
}

static bool is_worth_retrying(fv_node *node, fv_status status)
{
    const uint32_t flags = node->step->plugin->flags;
    if (status != FV_FAILED || !node->on_live_stream)
        return false;
    if (has_lost_its_reader(node->step)) {
        fv_node_forbid_restart(node);
        return false;
    }
    return (flags & FV_SINK) && !(flags & FV_PARALLEL) && !node->misconfigured;
}

static void go_down(fv_retry *self)
{
    fv_node *node = self->node;
    if (!self->down && !self->recovering)
        fv_log(FV_LOG_WARNING, "%s; trying again, while the other steps go on", fv_error_message());
    g_autofree char *reason = g_strdup(fv_error_message());
    /* Whatever it can still finish; the cause has been told. */
    G_GNUC_UNUSED const fv_status drained = fv_node_drain(node);
    fv_node_stop(node);
    fv_node_reset(node);
    fv_node_report_outage(node, reason);
    self->down = true;
    self->recovering = false;
    self->delay = CLAMP(2 * self->delay, shortest_delay, longest_delay);
    self->due = fv_deadline(self->delay);
}

static bool is_result(const fv_packet *packet)
{
    return packet->frame.index >= 0 || packet->events->len > 0;
}

static size_t image_bytes(const fv_image *image)
{
    const fv_image_info *info = image ? fv_image_describe(image) : NULL;
    return info ? (size_t)info->width * info->height * 3 / 2 : 0;
}

static size_t bytes_of(const fv_packet *packet)
{
    size_t bytes = PACKET_BYTES + OBJECT_BYTES * (packet->objects->len + packet->events->len) +
                   image_bytes(packet->source);
    if (packet->current.image != packet->source)
        bytes += image_bytes(packet->current.image);
    const fv_payload *payload;
    for (size_t i = 0; (payload = fv_packet_payload(packet, i)); i++)
        bytes += payload->byte_count;
    const fv_inference *inference;
    for (size_t i = 0; (inference = fv_packet_inference(packet, i)); i++) {
        for (size_t j = 0; j < inference->tensor_count; j++)
            bytes += fv_tensor_bytes(&inference->tensors[j]);
    }
    return bytes;
}

static void release(fv_retry *self, GList *link, bool dropped)
{
    g_autoptr(fv_packet) packet = link->data;
    self->held_bytes -= bytes_of(packet);
    g_queue_delete_link(&self->held, link);
    self->unspooled |= self->spool && packet->events->len > 0;
    fv_node_count_dropped(self->node, dropped && is_result(packet));
}

/* Counts and alerts are worth more than a frame's boxes. */
static GList *least_valuable(const fv_retry *self)
{
    GList *link = self->held.head;
    while (link && fv_packet_event_count(link->data) > 0)
        link = link->next;
    return link ? link : self->held.head;
}

/* Images are held only for snapshots of events. A video would fill the memory within a second. */
static void hold(fv_retry *self, const fv_packet *packet)
{
    const fv_step *step = self->node->step;
    const bool needs_image = step->plugin->needs & FV_IMAGE;
    if (!is_result(packet) && !packet->frame.last)
        return;
    if (needs_image && !step->when) {
        fv_node_count_dropped(self->node, 1);
        return;
    }
    fv_packet *copy = fv_packet_copy(packet);
    if (!needs_image)
        fv_packet_release_images(copy);
    if (!(step->plugin->needs & FV_TENSORS))
        g_ptr_array_set_size(copy->inferences, 0);
    g_queue_push_tail(&self->held, copy);
    self->held_bytes += bytes_of(copy);
    self->unspooled |= self->spool && copy->events->len > 0;
    while (self->held_bytes > MAX_HELD_BYTES && self->held.length > 1)
        release(self, least_valuable(self), true);
}

static fv_status catch_up(fv_retry *self)
{
    while (self->held.head) {
        g_autoptr(fv_packet) packet = fv_packet_copy(self->held.head->data);
        FV_TRY(fv_node_process(self->node, packet));
        release(self, self->held.head, packet->frame.error != NULL);
    }
    return FV_OK;
}

/* It has worked or been down before, so no cause is final but the loss of its reader. */
static fv_status try_again(fv_retry *self)
{
    fv_status status = fv_node_start(self->node);
    if (status == FV_OK)
        status = catch_up(self);
    if (status == FV_OK) {
        self->down = false;
        self->recovering = true;
        self->due = fv_deadline(probation);
        return FV_OK;
    }
    self->node->misconfigured = false;
    if (!is_worth_retrying(self->node, status))
        return status;
    go_down(self);
    return FV_OK;
}

static void recover(fv_retry *self)
{
    self->recovering = false;
    self->delay = 0;
    fv_node_report_outage(self->node, NULL);
    fv_node_log(self->node, FV_LOG_INFO, "its output is back");
}

fv_status fv_retry_start(fv_retry *self)
{
    if (self->down)
        return FV_OK;
    const fv_status status = fv_node_start(self->node);
    /* A disk may come back. What keeps any other sink from starting is in the pipeline file. */
    if (!is_worth_retrying(self->node, status) || !has_path(self->node->step, NULL))
        return status;
    go_down(self);
    return FV_OK;
}

static fv_status process(fv_retry *self, fv_packet *packet)
{
    const fv_status status = fv_node_process(self->node, packet);
    if (status == FV_OK && self->recovering && g_get_monotonic_time() >= self->due)
        recover(self);
    if (!is_worth_retrying(self->node, status))
        return status;
    go_down(self);
    packet->abandoned = false;
    hold(self, packet);
    return FV_OK;
}

static fv_status process_while_down(fv_retry *self, fv_packet *packet)
{
    const bool concerns = fv_node_concerns(self->node, packet);
    const bool is_due = packet->frame.last || g_get_monotonic_time() >= self->due;
    if (is_due && !self->node->stopping)
        FV_TRY(try_again(self));
    if (!self->down)
        return process(self, packet);
    if (concerns)
        hold(self, packet);
    fv_node_pass(self->node, packet);
    return FV_OK;
}

static void write_spool(fv_retry *self)
{
    g_autofree char *line = fv_spool_encode(&self->held);
    self->unspooled = !fv_state_file_write(self->spool, line);
    self->spool_due = fv_deadline(spool_interval);
}

static void read_spool(fv_retry *self)
{
    self->spool = fv_state_file_new(self->node, NULL, true);
    g_autofree char *line = fv_state_file_read(self->spool);
    if (!line)
        return;
    g_autoptr(GPtrArray) packets = fv_spool_decode(line, self->node->graph->name);
    if (!packets)
        fv_node_log(self->node, FV_LOG_WARNING, "the events that it kept are damaged, and lost");
    for (guint i = 0; packets && i < packets->len; i++)
        hold(self, packets->pdata[i]);
    self->unspooled = true;
    if (!self->down && catch_up(self) != FV_OK)
        go_down(self);
}

static bool spools(const fv_node *node)
{
    const fv_plugin *plugin = node->step->plugin;
    return node->on_live_stream && (plugin->flags & FV_SINK) && !(plugin->flags & FV_PARALLEL) &&
           !(plugin->needs & (FV_IMAGE | FV_TENSORS));
}

fv_status fv_retry_process(fv_retry *self, fv_packet *packet)
{
    if (spools(self->node) && !self->spool && !packet->abandoned)
        read_spool(self);
    const fv_status status =
        self->down && !packet->abandoned ? process_while_down(self, packet) : process(self, packet);
    if (self->unspooled && (packet->frame.last || g_get_monotonic_time() >= self->spool_due))
        write_spool(self);
    return status;
}

void fv_retry_give_up(fv_retry *self)
{
    if (self->unspooled)
        write_spool(self);
    g_clear_pointer(&self->spool, fv_state_file_free);
    g_clear_pointer(&self->node->state_file, fv_state_file_free);
    self->unspooled = false;
    while (self->held.head)
        release(self, self->held.head, true);
}
