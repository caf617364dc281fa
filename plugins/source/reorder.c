#include "source/reorder.h"

#include "source/holes.h"

enum {
    /* Packets for which an entry is kept after its turn, since timestamps may not show the order.
     * H.264 reorders 16 frames at most, and each of 16 threads holds one more. */
    KEPT = 64,
};

enum state {
    WAITING,
    PASSED, /* a later frame came out first, as is right for a field or a hidden frame */
    GIVEN,
    GIVEN_AS_LOST,
};

struct entry {
    struct ordered_frame frame; /* its outcome is what it is if it does not come out */
    enum state state;
    int64_t serial, gop;
    bool leading; /* shown before its key frame, so it may refer to the group before */
    bool doubtful;
    bool out; /* the decoder has given its frame, or one that is shown after it */
};

void reorder_clear(struct reorder *self)
{
    g_queue_clear_full(&self->entries, g_free);
    *self = (struct reorder){0};
}

static bool is_shown_after(const struct entry *entry, int64_t gop, int64_t pts)
{
    return entry->gop == gop && pts != AV_NOPTS_VALUE && entry->frame.pts > pts &&
           entry->frame.outcome != FRAME_HOLE;
}

/* The entry after which a packet's belongs; NULL for the front. */
static GList *find_place(const struct reorder *self, int64_t gop, int64_t pts)
{
    GList *link = self->entries.tail;
    for (int i = 0; i < KEPT && link && is_shown_after(link->data, gop, pts); i++)
        link = link->prev;
    return link;
}

static GList *find_serial(const struct reorder *self, int64_t serial)
{
    GList *link = self->entries.tail;
    for (; link; link = link->prev) {
        const struct entry *entry = link->data;
        if (entry->serial == serial && entry->frame.outcome != FRAME_HOLE)
            break;
    }
    return link;
}

/* A video may start between key frames, or with frames that refer to what was cut off. */
static bool is_lead_in(const struct reorder *self, const struct entry *entry)
{
    return entry->gop == 0 ? !self->has_given : entry->gop == 1 && entry->leading;
}

int64_t reorder_place(const struct reorder *self, const AVPacket *packet)
{
    const int64_t gop = self->gop + !!(packet->flags & AV_PKT_FLAG_KEY);
    int64_t place = 0;
    for (const GList *link = find_place(self, gop, packet->pts); link; link = link->prev)
        place += ((const struct entry *)link->data)->state == WAITING;
    return place;
}

static void add_hole(struct reorder *self, int64_t serial, int64_t length)
{
    const struct entry hole = {
        .frame = {FRAME_HOLE, true, self->end, length}, .serial = serial, .gop = self->gop};
    g_queue_push_tail(&self->entries, g_memdup2(&hole, sizeof hole));
    self->damaged = true;
}

void reorder_add(struct reorder *self, const AVPacket *packet, int64_t serial, bool spared)
{
    if (self->serial == 0)
        self->end = AV_NOPTS_VALUE;
    else if (hole_before(packet) > 0)
        add_hole(self, serial, hole_before(packet));
    self->serial = serial;
    if (packet->flags & AV_PKT_FLAG_KEY) {
        self->gop++;
        self->key_pts = packet->pts;
        self->end = AV_NOPTS_VALUE;
        self->damaged_before = self->damaged;
        self->damaged = false;
    }
    const bool timed = packet->pts != AV_NOPTS_VALUE;
    const bool leading = timed && packet->pts < self->key_pts;
    if (timed)
        self->end = MAX(self->end, av_sat_add64(packet->pts, packet->duration));
    const struct entry entry = {.frame = {spared ? FRAME_SPARED : FRAME_LOST,
                                          self->damaged || (leading && self->damaged_before),
                                          packet->pts, packet->duration},
                                .state = packet->flags & AV_PKT_FLAG_DISCARD ? PASSED : WAITING,
                                .serial = serial,
                                .gop = self->gop,
                                .leading = leading};
    g_queue_insert_after(&self->entries, find_place(self, self->gop, packet->pts),
                         g_memdup2(&entry, sizeof entry));
}

bool reorder_damage(struct reorder *self, int64_t serial)
{
    const GList *found = find_serial(self, serial);
    const struct entry *cause = found ? found->data : NULL;
    if (!cause || is_lead_in(self, cause))
        return false;
    if (cause->frame.damaged)
        return true;
    self->damaged |= cause->gop == self->gop;
    self->damaged_before |= cause->gop == self->gop - 1;
    for (const GList *link = self->entries.tail; link; link = link->prev) {
        struct entry *entry = link->data;
        if (entry->gop < cause->gop)
            break;
        entry->frame.damaged |= entry->gop == cause->gop
                                    ? entry->serial >= serial
                                    : entry->gop == cause->gop + 1 && entry->leading;
    }
    return true;
}

void reorder_doubt(struct reorder *self, int count)
{
    const GList *link = self->entries.tail;
    for (int i = 0; i < KEPT && link; i++, link = link->prev) {
        struct entry *entry = link->data;
        entry->doubtful |= entry->serial > self->serial - count;
    }
}

void reorder_note_output(struct reorder *self, int64_t serial)
{
    const GList *own = find_serial(self, serial);
    for (const GList *link = own; link; link = link->prev) {
        struct entry *entry = link->data;
        entry->out |= link == own || entry->frame.pts != AV_NOPTS_VALUE;
    }
}

bool reorder_awaits_earlier(const struct reorder *self, int64_t serial)
{
    for (const GList *link = self->entries.tail; link; link = link->prev) {
        const struct entry *entry = link->data;
        if (entry->serial < serial && entry->state == WAITING && !entry->out &&
            entry->frame.outcome != FRAME_HOLE)
            return true;
    }
    return false;
}

static void forget_old(struct reorder *self)
{
    const struct entry *first;
    while ((first = g_queue_peek_head(&self->entries)) && first->state != WAITING &&
           first->serial < self->serial - KEPT)
        g_free(g_queue_pop_head(&self->entries));
}

bool reorder_take(struct reorder *self, int64_t serial, struct ordered_frame *frame)
{
    const GList *own = serial ? find_serial(self, serial) : NULL;
    struct entry *decoded = own ? own->data : NULL;
    if (decoded && decoded->state == GIVEN_AS_LOST)
        return false;
    for (const GList *link = self->entries.head; link != own && (own || !serial);
         link = link->next) {
        struct entry *entry = link->data;
        if (entry->state != WAITING)
            continue;
        const bool overdue = entry->frame.pts != AV_NOPTS_VALUE || !serial;
        if (entry->doubtful && overdue && entry->frame.outcome == FRAME_LOST)
            reorder_damage(self, entry->serial);
        entry->state = PASSED;
        if (entry->frame.damaged || entry->frame.outcome == FRAME_SPARED) {
            entry->state = GIVEN_AS_LOST;
            *frame = entry->frame;
            forget_old(self);
            return true;
        }
    }
    *frame = (struct ordered_frame){.damaged = decoded && decoded->frame.damaged};
    if (decoded)
        decoded->state = GIVEN;
    self->has_given = true;
    forget_old(self);
    return serial != 0;
}
