#include "analytics/track_table.h"

#include "analytics/assignment.h"
#include "common/boxes.h"

#include <string.h>

/* Seconds for which an entry outlasts its track. What stood still is likely to be there yet. */
static const double wait_if_moving = 3;
static const double wait_if_still = 10;
static const guint most_waiting = 10000; /* as many as `track` can end at once */

struct pass {
    struct track_table *table;
    const struct track_table_callbacks *calls;
    void *state;
    fv_packet *packet;
    bool resized;
};

/* An object whose track has no entry yet. */
struct arrival {
    fv_object *object;
    const char *start_data; /* of its `track_start`, if that is in this packet */
    struct track_box first;
};

struct linking {
    const struct pass *pass;
    const GArray *arrivals;
    const GPtrArray *absent;
};

static void free_entry(void *entry)
{
    g_free(((struct track_entry *)entry)->label);
    g_free(entry);
}

static fv_status forget(const struct pass *pass, struct track_entry *entry)
{
    const fv_status status =
        pass->calls->forget ? pass->calls->forget(pass->state, entry, pass->packet) : FV_OK;
    free_entry(entry);
    return status;
}

static fv_status end(const struct pass *pass, int64_t track, const char *reason)
{
    struct track_table *table = pass->table;
    struct track_entry *entry = g_hash_table_lookup(table->entries, &track);
    g_hash_table_remove(table->replaced, &track);
    if (!entry)
        return FV_OK;
    g_hash_table_steal(table->entries, &track);
    g_queue_push_tail(&table->ended, entry);
    entry->end_reason = reason;
    entry->ended_at = table->clock.now;
    return pass->calls->end ? pass->calls->end(pass->state, entry, pass->packet) : FV_OK;
}

static const char *reason_of(const fv_event *track_end)
{
    static const char *const breaks[] = {REASON_DISCONTINUITY, REASON_NO_FRAMES, REASON_END, NULL};
    json_auto_t *data = track_end->data ? json_loads(track_end->data, 0, NULL) : NULL;
    const char *given = json_string_value(json_object_get(data, "reason"));
    for (const char *const *known = breaks; *known; known++) {
        if (g_strcmp0(given, *known) == 0)
            return *known;
    }
    return REASON_LOST;
}

static fv_status end_tracks(const struct pass *pass)
{
    struct track_table *table = pass->table;
    const fv_frame *frame = fv_packet_frame(pass->packet);
    table->interrupted = frame->last || frame->discontinuity;
    const fv_event *event;
    for (size_t i = 0; (event = fv_packet_event(pass->packet, i)); i++) {
        if (strcmp(event->type, EVENT_TRACK_END) != 0)
            continue;
        const char *reason = reason_of(event);
        table->interrupted |= strcmp(reason, REASON_LOST) != 0;
        FV_TRY(end(pass, event->track, reason));
    }
    /* Someone else's tracker may not say when a track ends. */
    g_autoptr(GList) entries = g_hash_table_get_values(table->entries);
    for (const GList *link = entries; link; link = link->next) {
        const struct track_entry *entry = link->data;
        if (frame->last || frame->discontinuity)
            FV_TRY(end(pass, entry->track, frame->last ? REASON_END : REASON_DISCONTINUITY));
        else if (table->clock.now - entry->last_shown > 2 * LONGEST_ABSENCE)
            FV_TRY(end(pass, entry->track, REASON_LOST));
    }
    g_autoptr(GList) copies = g_hash_table_get_values(table->replaced);
    for (const GList *link = copies; link; link = link->next) {
        const struct track_entry *copy = link->data;
        if (table->interrupted || table->clock.now - copy->last_shown > 2 * LONGEST_ABSENCE)
            g_hash_table_remove(table->replaced, &copy->track);
    }
    return FV_OK;
}

static bool may_return(const struct pass *pass, struct track_entry *entry)
{
    const struct track_table *table = pass->table;
    if (!pass->calls->fit || fv_packet_frame(pass->packet)->last || pass->resized ||
        track_tail_is_leaving(&entry->tail, table->view))
        return false;
    if (!track_tail_is_still(&entry->tail))
        /* What moves on through a cut in the video can't be followed. */
        return strcmp(entry->end_reason, REASON_LOST) == 0 && !table->interrupted &&
               table->clock.now - entry->ended_at < wait_if_moving;
    if (table->blind && table->clock.now - entry->last_shown < LONGEST_ABSENCE)
        entry->ended_at = table->clock.now;
    return table->clock.now - entry->ended_at < wait_if_still;
}

static fv_status forget_the_gone(const struct pass *pass)
{
    GQueue *ended = &pass->table->ended;
    for (GList *link = ended->head, *next; link; link = next) {
        next = link->next;
        struct track_entry *entry = link->data;
        if (ended->length <= most_waiting && may_return(pass, entry))
            continue;
        g_queue_delete_link(ended, link);
        FV_TRY(forget(pass, entry));
    }
    return FV_OK;
}

static fv_status move(const struct pass *pass, struct track_entry *entry,
                      struct track_box detection)
{
    FV_TRY(pass->calls->move(pass->state, entry, detection, pass->packet));
    track_tail_extend(&entry->tail, detection);
    return FV_OK;
}

static fv_status visit(const struct pass *pass, struct track_entry *entry, fv_object *object,
                       const char *start_data)
{
    const double now = pass->table->clock.now;
    if (g_strcmp0(entry->label, object->label) != 0) {
        g_free(entry->label);
        entry->label = g_strdup(object->label);
    }
    entry->last_shown = now;
    if (start_data) {
        const struct track_path path = track_path_from_json(start_data, now);
        for (size_t i = 0; i < path.count; i++)
            FV_TRY(move(pass, entry, path.items[i]));
    }
    /* A prediction overshoots someone who stops. */
    if (!object->predicted)
        FV_TRY(move(pass, entry, (struct track_box){now, object->box}));
    return pass->calls->visit ? pass->calls->visit(pass->state, entry, object, pass->packet)
                              : FV_OK;
}

static void find_paths(const struct pass *pass, GArray *arrivals)
{
    const double now = pass->table->clock.now;
    g_autoptr(GHashTable) starts = g_hash_table_new(g_int64_hash, g_int64_equal);
    const fv_event *event;
    for (size_t i = 0; (event = fv_packet_event(pass->packet, i)); i++) {
        if (strcmp(event->type, EVENT_TRACK_START) == 0)
            g_hash_table_insert(starts, (void *)&event->track, (void *)event->data);
    }
    for (guint i = 0; i < arrivals->len; i++) {
        struct arrival *arrival = &g_array_index(arrivals, struct arrival, i);
        arrival->start_data = g_hash_table_lookup(starts, &arrival->object->track);
        const struct track_path path = track_path_from_json(arrival->start_data, now);
        arrival->first = path.count ? path.items[0] : (struct track_box){now, arrival->object->box};
    }
}

/* Those whose tracks have ended, or go on unseen. */
static GPtrArray *list_absent(const struct pass *pass)
{
    GPtrArray *absent = g_ptr_array_new();
    if (!pass->calls->fit)
        return absent;
    for (const GList *link = pass->table->ended.head; link; link = link->next)
        g_ptr_array_add(absent, link->data);
    g_autoptr(GList) entries = g_hash_table_get_values(pass->table->entries);
    for (const GList *link = entries; link; link = link->next) {
        const struct track_tail *tail = &((struct track_entry *)link->data)->tail;
        if (tail->last.time < pass->table->clock.now &&
            !track_tail_is_leaving(tail, pass->table->view))
            g_ptr_array_add(absent, link->data);
    }
    return absent;
}

static void offer_entries(void *user, int32_t index, struct assignment_row *row)
{
    const struct linking *linking = user;
    const struct pass *pass = linking->pass;
    const struct arrival *arrival = &g_array_index(linking->arrivals, struct arrival, index);
    for (guint i = 0; !arrival->object->predicted && i < linking->absent->len; i++)
        assignment_offer(row, (int32_t)i,
                         pass->calls->fit(pass->state, linking->absent->pdata[i], arrival->first));
}

/* `entry` is NULL for an object that is new. */
static fv_status admit(const struct pass *pass, const struct arrival *arrival,
                       struct track_entry *entry)
{
    struct track_table *table = pass->table;
    /* Someone else's tracker may give two objects one id. */
    struct track_entry *twin = g_hash_table_lookup(table->entries, &arrival->object->track);
    if (twin)
        return visit(pass, twin, arrival->object, NULL);
    if (entry && !entry->end_reason) {
        FV_TRY(end(pass, entry->track, REASON_LOST));
        if (pass->calls->resumes) {
            struct track_entry *copy = g_memdup2(entry, pass->calls->entry_size);
            copy->label = NULL;
            g_hash_table_insert(table->replaced, &copy->track, copy);
        }
    }
    void *former = NULL;
    g_hash_table_steal_extended(table->replaced, &arrival->object->track, NULL, &former);
    if (entry) {
        g_queue_remove(&table->ended, entry);
        g_free(former);
    } else {
        entry = former ? former : g_malloc0(pass->calls->entry_size);
    }
    entry->track = arrival->object->track;
    entry->end_reason = NULL;
    g_hash_table_insert(table->entries, &entry->track, entry);
    return visit(pass, entry, arrival->object, arrival->start_data);
}

static fv_status admit_all(const struct pass *pass, GArray *arrivals)
{
    find_paths(pass, arrivals);
    g_autoptr(GPtrArray) absent = list_absent(pass);
    g_autofree int32_t *chosen = g_new(int32_t, arrivals->len);
    assignment_solve((int32_t)arrivals->len, (int32_t)absent->len, offer_entries,
                     &(struct linking){pass, arrivals, absent}, chosen);
    for (guint i = 0; i < arrivals->len; i++)
        FV_TRY(admit(pass, &g_array_index(arrivals, struct arrival, i),
                     chosen[i] == UNASSIGNED ? NULL : absent->pdata[chosen[i]]));
    return FV_OK;
}

fv_status track_table_follow(struct track_table *self, const struct track_table_callbacks *calls,
                             void *state, fv_texts labels, fv_packet *packet)
{
    if (!self->entries) {
        self->entries = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, free_entry);
        self->replaced = g_hash_table_new_full(g_int64_hash, g_int64_equal, NULL, g_free);
    }
    stream_clock_advance(&self->clock, fv_packet_frame(packet));
    const fv_image *image = fv_packet_source_image(packet);
    const fv_box view = image ? box_of_image(image) : self->view;
    const struct pass pass = {self, calls, state, packet,
                              .resized = view.x1 != self->view.x1 || view.y1 != self->view.y1};
    self->view = view;
    FV_TRY(end_tracks(&pass));
    self->blind = blackout_watch(&self->blackout, &self->clock, self->interrupted, packet);
    FV_TRY(forget_the_gone(&pass));
    g_autoptr(GArray) arrivals = g_array_new(FALSE, FALSE, sizeof(struct arrival));
    fv_object *object;
    for (size_t i = 0; (object = fv_packet_edit_object(packet, i)); i++) {
        if (!object->track)
            continue;
        struct track_entry *entry = g_hash_table_lookup(self->entries, &object->track);
        if (!fv_labels_include(labels, object->label))
            FV_TRY(end(&pass, object->track, REASON_LOST));
        else if (entry)
            FV_TRY(visit(&pass, entry, object, NULL));
        else
            g_array_append_vals(arrivals, &(struct arrival){.object = object}, 1);
    }
    return arrivals->len ? admit_all(&pass, arrivals) : FV_OK;
}

void track_table_clear(struct track_table *self)
{
    g_clear_pointer(&self->entries, g_hash_table_unref);
    g_clear_pointer(&self->replaced, g_hash_table_unref);
    g_queue_clear_full(&self->ended, free_entry);
}
