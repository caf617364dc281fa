#include "analytics/roster.h"

#include <string.h>

struct pass {
    struct roster *roster;
    const struct roster_calls *calls;
    void *state;
    fv_packet *packet;
};

static void free_member(void *member)
{
    g_free(((struct member *)member)->label);
    g_free(member);
}

static fv_status part(const struct pass *pass, int64_t track)
{
    struct member *member = g_hash_table_lookup(pass->roster->members, &track);
    if (member && pass->calls->part)
        FV_TRY(pass->calls->part(pass->state, member, pass->packet));
    g_hash_table_remove(pass->roster->members, &track);
    return FV_OK;
}

static fv_status part_with_ended(const struct pass *pass)
{
    const fv_event *event;
    for (size_t i = 0; (event = fv_packet_event(pass->packet, i)); i++) {
        if (strcmp(event->type, EVENT_TRACK_END) == 0)
            FV_TRY(part(pass, event->track));
    }
    /* Someone else's tracker may not say when a track ends. */
    const fv_frame *frame = fv_packet_frame(pass->packet);
    g_autoptr(GList) members = g_hash_table_get_values(pass->roster->members);
    for (const GList *link = members; link; link = link->next) {
        const struct member *member = link->data;
        if (frame->last || frame->discontinuity ||
            pass->roster->clock.now - member->last_shown > 2 * LONGEST_ABSENCE)
            FV_TRY(part(pass, member->track));
    }
    return FV_OK;
}

static fv_status visit(const struct pass *pass, fv_object *object)
{
    struct member *member = g_hash_table_lookup(pass->roster->members, &object->track);
    if (!member) {
        member = g_malloc0(pass->calls->member_size);
        member->track = object->track;
        g_hash_table_insert(pass->roster->members, &member->track, member);
    }
    if (g_strcmp0(member->label, object->label) != 0) {
        g_free(member->label);
        member->label = g_strdup(object->label);
    }
    member->last_shown = pass->roster->clock.now;
    return pass->calls->visit(pass->state, member, object, pass->packet);
}

fv_status roster_follow(struct roster *self, const struct roster_calls *calls, void *state,
                        fv_texts labels, fv_packet *packet)
{
    if (!self->members)
        self->members = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_member);
    stream_clock_advance(&self->clock, fv_packet_frame(packet));
    const struct pass pass = {self, calls, state, packet};
    FV_TRY(part_with_ended(&pass));
    fv_object *object;
    for (size_t i = 0; (object = fv_packet_edit_object(packet, i)); i++) {
        if (object->track)
            FV_TRY(fv_labels_include(labels, object->label) ? visit(&pass, object)
                                                            : part(&pass, object->track));
    }
    return FV_OK;
}

void roster_clear(struct roster *self)
{
    g_clear_pointer(&self->members, g_hash_table_unref);
}
