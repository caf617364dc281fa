#include "sink/broker.h"

#include "common/path.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

fv_status broker_check(fv_node *node, const struct broker *self, struct module module)
{
    if (is_given(self->cert_file) != is_given(self->key_file))
        return fv_node_reject(node, is_given(self->key_file) ? "key_file" : "cert_file",
                              "`cert_file` and `key_file` go together");
    if (!self->tls && fv_node_has(node, "tls") && broker_uses_tls(self))
        return fv_node_reject(node, "tls", "certificates are only for TLS; turn it on");
    FV_TRY(refuse_fields(node, "topic", self->topic));
    FV_TRY(refuse_fields(node, "client_id", self->client_id));
    FV_TRY(login_check(node, (struct login){self->user, self->password}, NULL));
    const void *transport;
    return module_load(node, module, &transport);
}

fv_status broker_check_files(const struct broker *self)
{
    const char *const files[] = {self->ca_file, self->cert_file, self->key_file};
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        if (is_given(files[i]) && access(files[i], R_OK) != 0)
            return fv_fail(FV_FAILED, "can't read %s: %s", files[i], g_strerror(errno));
    }
    return FV_OK;
}

fv_status broker_start(fv_node *node, struct broker *self, struct module module,
                       GPtrArray *addresses)
{
    self->stream = fv_node_stream(node);
    self->addresses = addresses;
    g_ptr_array_add(addresses, NULL);
    FV_TRY(broker_check_files(self));
    const void *transport;
    FV_TRY(module_load(node, module, &transport));
    const struct publisher_options options = {.transport = transport,
                                              .settings = self,
                                              .addresses = (const char *const *)addresses->pdata,
                                              .nouns = "messages",
                                              .capacity = self->buffer};
    return publisher_new(node, &options, &self->publisher);
}

/* Posts what the last run could not send. */
static void recall(fv_node *node, struct broker *self)
{
    if (self->has_recalled || !fv_node_is_live(node))
        return;
    self->has_recalled = true;
    g_autofree char *line = fv_node_load_state(node);
    g_autofree char **messages = g_strsplit(line ? line : "", "\t", -1);
    for (char **json = messages; *json; json++)
        publisher_post(self->publisher,
                       (struct message){.data = *json, .size = strlen(*json), .has_events = true},
                       false);
    fv_node_save_state(node, NULL, NULL);
}

fv_status broker_process(fv_node *node, void *state, fv_packet *packet)
{
    struct broker *self = state;
    recall(node, self);
    const fv_frame *frame = fv_packet_frame(packet);
    const bool has_events = fv_packet_event_count(packet) > 0;
    if ((self->only_events || frame->index < 0) && !has_events)
        return FV_OK;
    char *json = fv_packet_to_json(packet);
    publisher_post(self->publisher,
                   (struct message){.data = json, .size = strlen(json), .has_events = has_events},
                   !fv_node_is_live(node));
    return FV_OK;
}

fv_status broker_drain(fv_node *node, void *state)
{
    struct broker *self = state;
    recall(node, self);
    g_autoptr(GPtrArray) unsent = g_ptr_array_new_with_free_func(g_free);
    const fv_status status = publisher_finish(self->publisher, unsent);
    g_ptr_array_add(unsent, NULL);
    /* Compact JSON has no tab in it. */
    g_autofree char *line = g_strjoinv("\t", (char **)unsent->pdata);
    fv_node_save_state(node, NULL, *line ? line : NULL);
    return status;
}

void broker_stop(G_GNUC_UNUSED fv_node *node, void *state)
{
    struct broker *self = state;
    publisher_free(self->publisher);
    g_clear_pointer(&self->addresses, g_ptr_array_unref);
    g_free(self->default_topic);
}
