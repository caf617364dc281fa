#include "analytics/report.h"

#include <glib.h>
#include <math.h>
#include <string.h>

#define EVENT_VOTE "vote"

enum {
    MAX_READINGS = 16,
    MAX_LABEL_BYTES = 256,
};

enum by {
    LABEL,
    CHARACTER,
};

struct reading {
    char label[MAX_LABEL_BYTES];
    double weight; /* the sum of its scores */
};

/* All that has been read of a track, less the rarest readings. */
struct tally {
    struct reading readings[MAX_READINGS];
    int64_t votes;
};

struct vote {
    const char *attribute;
    int32_t by;
};

static const fv_property properties[] = {
    FV_TEXT(struct vote, attribute, .initial_text = "text",
            .help = "The attribute to vote on: the object's own, or that of what was found in it"),
    FV_CHOICE(struct vote, by, .choices = FV_CHOICES("label", "character"),
              .help = "Vote on whole labels, or on the length and then on each character, which "
                      "can put together a text that no one frame got right"),
};

static void cast(struct tally *tally, const fv_attribute *found)
{
    struct reading *slot = tally->readings;
    for (struct reading *reading = slot; reading < tally->readings + MAX_READINGS; reading++) {
        if (strcmp(reading->label, found->label) == 0) {
            slot = reading;
            break;
        }
        slot = reading->weight < slot->weight ? reading : slot;
    }
    if (strcmp(slot->label, found->label) != 0) {
        g_strlcpy(slot->label, found->label, sizeof slot->label);
        slot->weight = 0;
    }
    slot->weight += found->score;
    tally->votes++;
}

/* The choice with the most weight, which it returns. Readings whose choice is 0 abstain. */
static double elect(const struct tally *tally, const gunichar *choices, gunichar *winner)
{
    double most = 0;
    for (size_t i = 0; i < MAX_READINGS; i++) {
        double weight = 0;
        for (size_t j = 0; choices[i] && j < MAX_READINGS; j++)
            weight += choices[j] == choices[i] ? tally->readings[j].weight : 0;
        if (weight > most) {
            most = weight;
            *winner = choices[i];
        }
    }
    return most;
}

/* Returns the weight behind the character that has the least. */
static double elect_characters(const struct tally *tally, GString *text)
{
    gunichar choices[MAX_READINGS], length = 0;
    const char *rests[MAX_READINGS];
    for (size_t i = 0; i < MAX_READINGS; i++)
        choices[i] = (gunichar)g_utf8_strlen(tally->readings[i].label, -1);
    double least = elect(tally, choices, &length);
    for (size_t i = 0; i < MAX_READINGS; i++)
        rests[i] = choices[i] == length ? tally->readings[i].label : NULL;
    while (length--) {
        for (size_t i = 0; i < MAX_READINGS; i++) {
            choices[i] = rests[i] ? g_utf8_get_char(rests[i]) : 0;
            rests[i] = rests[i] ? g_utf8_next_char(rests[i]) : NULL;
        }
        gunichar winner = 0;
        const double weight = elect(tally, choices, &winner);
        least = MIN(least, weight);
        g_string_append_unichar(text, winner);
    }
    return least;
}

/* Its score is the mean over all votes, in which one against it counts as 0. */
static char *winner_of(const struct vote *self, const struct tally *tally, float *score)
{
    const struct reading *best = tally->readings;
    for (size_t i = 1; i < MAX_READINGS; i++)
        best = tally->readings[i].weight > best->weight ? &tally->readings[i] : best;
    GString *text = g_string_new(self->by == LABEL ? best->label : NULL);
    const double weight = self->by == LABEL ? best->weight : elect_characters(tally, text);
    *score = (float)(weight / (double)tally->votes);
    return g_string_free(text, FALSE);
}

static bool can_vote(const fv_attribute *found)
{
    return found && found->label && *found->label && found->score > 0 &&
           strlen(found->label) < MAX_LABEL_BYTES && g_utf8_validate(found->label, -1, NULL);
}

/* The best reading of each holder: the nearest tracked object that it was read of or in, or else
 * the outermost. */
static GHashTable *gather(const struct vote *self, const fv_packet *packet)
{
    g_autoptr(GHashTable) holders = g_hash_table_new(NULL, NULL);
    GHashTable *best = g_hash_table_new(NULL, NULL);
    const fv_object *object;
    for (size_t i = 0; (object = fv_packet_object(packet, i)); i++) {
        void *holder = g_hash_table_lookup(holders, GUINT_TO_POINTER(object->parent));
        holder = holder && !object->track ? holder : (void *)object;
        g_hash_table_insert(holders, GUINT_TO_POINTER(object->id), holder);
        const fv_attribute *found = fv_object_find_attribute(object, self->attribute);
        const fv_attribute *rival = g_hash_table_lookup(best, holder);
        if (can_vote(found) && (!rival || found->score > rival->score))
            g_hash_table_insert(best, holder, (void *)found);
    }
    return best;
}

static fv_status give_winner(const struct vote *self, const struct tally *tally, fv_object *object)
{
    float score;
    g_autofree char *label = winner_of(self, tally, &score);
    return fv_object_set_attribute(object,
                                   FV_OPTIONS(fv_attribute, .name = self->attribute, .label = label,
                                              .class_id = -1, .score = score));
}

static fv_status report_outcome(const struct vote *self, const struct tally *tally, int64_t track,
                                const char *label, fv_packet *packet)
{
    if (!tally->votes)
        return FV_OK;
    float score;
    g_autofree char *winner = winner_of(self, tally, &score);
    fv_json *data = fv_json_new();
    fv_json_add_text(data, "value", winner);
    fv_json_add_number(data, "score", score, 4);
    fv_json_add_integer(data, "votes", tally->votes);
    const fv_event *event = FV_OPTIONS(fv_event, .type = EVENT_VOTE, .name = self->attribute,
                                       .track = track, .label = label);
    return fv_packet_add_event_with(packet, event, data);
}

static fv_status count_vote(fv_node *node, const struct vote *self, fv_packet *packet,
                            fv_object *object, const fv_attribute *found)
{
    /* Two photographs may show different cars in one place, which `track` takes for one. */
    const bool still = isnan(fv_packet_frame(packet)->time);
    const bool alone = still || !object->track;
    if (alone && !found)
        return FV_OK;
    struct tally own = {0};
    struct tally *tally = alone ? &own : fv_node_track_state(node, object->track, sizeof *tally);
    if (found)
        cast(tally, found);
    if (tally->votes)
        FV_TRY(give_winner(self, tally, object));
    return still ? report_outcome(self, tally, 0, object->label, packet) : FV_OK;
}

static fv_status process(fv_node *node, void *state, fv_packet *packet)
{
    const struct vote *self = state;
    g_autoptr(GHashTable) best = gather(self, packet);
    fv_object *object;
    for (size_t i = 0; (object = fv_packet_edit_object(packet, i)); i++)
        FV_TRY(count_vote(node, self, packet, object, g_hash_table_lookup(best, object)));
    for (size_t i = 0, count = fv_packet_event_count(packet); i < count; i++) {
        const fv_event *end = fv_packet_event(packet, i);
        if (strcmp(end->type, EVENT_TRACK_END) == 0)
            FV_TRY(report_outcome(self, fv_node_track_state(node, end->track, sizeof(struct tally)),
                                  end->track, end->label, packet));
    }
    return FV_OK;
}

FV_PLUGIN(.name = "vote",
          .help = "Give each track the text or name that it has had the most, and report that "
                  "when it ends",
          .needs = FV_OBJECTS | FV_TRACKS, .makes = FV_EVENTS, .events = FV_CHOICES(EVENT_VOTE),
          .flags = FV_SEES_SKIPPED | FV_SEES_FAILED, .state_size = sizeof(struct vote),
          .properties = FV_LIST(properties), .main_property = "attribute", .process = process);
