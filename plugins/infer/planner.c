#include "infer/planner.h"

#include "common/boxes.h"

#include <math.h>

/* Sizes are shares of the side of the input that the model knows. An object's longer side: */
static const float least_size = 0.12F; /* is lost below this, */
static const float easy_size = 0.32F;  /* is found at this if it is in plain view, */
static const float hard_size = 0.44F;  /* at this if it is dark or half hidden, */
static const float most_size = 0.9F;   /* and falls apart above this */
static const float blob_size = 0.15F;  /* of motion, which may be only a part of its object */
static const float margin_size = 0.12F;
static const float least_window = 0.25F;

static const float sure_score = 0.8F;   /* from which an object is an easy one */
static const float still_share = 0.03F; /* of a still object's box may change */
static const float least_zoom = 0.8F;   /* of the scale at which the frame fills the card's input */
static const float background_weight = 0.1F; /* an object's is its score */

/* In seconds. */
static const double sweep_period = 2;
static const double idle_probe_period = 0.5;
static const double motion_period = 0.2;

enum {
    MAX_BLOBS = 64,
};

/* Something to look at. */
struct wish {
    fv_box box;
    float size;  /* that it should have for the model */
    float reach; /* how far it may be from there, in the image's pixels */
    float weight;
};

struct plan {
    const struct planner *planner;
    const fv_image_info *image;
    fv_box frame;
    float side;      /* of the card's input */
    float fit_scale; /* at which the frame fills that input */
    GArray *wishes;
    bool sweeps;
};

static float longer_side(fv_box box)
{
    return fmaxf(1, fmaxf(box.x1 - box.x0, box.y1 - box.y0));
}

/* Widens one axis to `least`, and moves it inside the frame. */
static void widen(float *from, float *to, float least, float whole)
{
    const float length = fminf(whole, fmaxf(least, fminf(*to, whole) - fmaxf(*from, 0)));
    *from = CLAMP((fmaxf(*from, 0) + fminf(*to, whole) - length) / 2, 0, whole - length);
    *to = fminf(whole, *from + length);
}

static struct region region_for(const struct plan *plan, struct wish wish, float thrift)
{
    const float filling = plan->side / longer_side(wish.box);
    /* Enlarging adds no detail, and helps only with what is too small for the model's grid. */
    const float sharpest = fmaxf(CLAMP(least_size * filling, 1, 2), plan->fit_scale);
    const float scale =
        fmaxf(fminf(wish.size * filling, sharpest) * thrift, plan->fit_scale * least_zoom);
    const float margin = margin_size * plan->side / scale + wish.reach;
    fv_box box = {wish.box.x0 - margin, wish.box.y0 - margin, wish.box.x1 + margin,
                  wish.box.y1 + margin};
    widen(&box.x0, &box.x1, least_window * plan->side / scale, plan->frame.x1);
    widen(&box.y0, &box.y1, least_window * plan->side / scale, plan->frame.y1);
    return (struct region){box, scale, fminf(scale, least_size * filling * thrift),
                           fmaxf(most_size * filling, fmaxf(scale, plan->fit_scale)), wish.weight};
}

static struct region whole_frame(const struct plan *plan, float scale)
{
    return (struct region){plan->frame, scale, scale, INFINITY, background_weight};
}

static void wish_for_target(struct plan *plan, const struct target *target, double now)
{
    const double speed = hypot(target->velocity.x, target->velocity.y);
    const double doubt = target->hits < 3 ? longer_side(target->box) : speed / 2;
    const struct wish wish = {
        target_box_at(target, now), target->score >= sure_score ? easy_size : hard_size,
        (float)(doubt * fmin(now - target->seen_at, 0.25)), target->best_score};
    g_array_append_val(plan->wishes, wish);
}

static void wish_for_targets(struct plan *plan, struct planner *self, double now)
{
    const GArray *targets = self->targets.all;
    for (guint i = 0; i < targets->len; i++) {
        const struct target *target = &g_array_index(targets, struct target, i);
        const fv_box box = box_union(target->box, target_box_at(target, now));
        /* A new one needs a few looks to become a track, even if it stands still. */
        const bool unsettled = target->hits < 5 || target->misses == 1;
        if (plan->sweeps || unsettled || change_map_share(&self->changes, box) > still_share)
            wish_for_target(plan, target, now);
        change_map_explain(&self->changes, box_grown(box, 0.15F));
    }
}

static void wish_for_motion(struct plan *plan, struct planner *self, double now)
{
    g_autoptr(GArray) blobs = change_map_blobs(&self->changes, now - motion_period + 1e-3);
    plan->sweeps |= blobs->len > MAX_BLOBS;
    for (guint i = 0; blobs->len <= MAX_BLOBS && i < blobs->len; i++) {
        const struct wish wish = {g_array_index(blobs, fv_box, i), blob_size, 0, background_weight};
        g_array_append_val(plan->wishes, wish);
    }
}

/* The next tile of a slow round at finer scales, for what is small and does not move. Grids of 2, 4
 * and 8 tiles a side take turns, as far as the image has the pixels. */
static bool next_probe(const struct plan *plan, uint32_t number, struct region *probe)
{
    const float overlap = 0.2F;
    float spans[3];
    uint32_t grids = 0;
    for (; grids < G_N_ELEMENTS(spans); grids++) {
        spans[grids] = (float)(2 << grids) * (1 - overlap) + overlap;
        if (plan->fit_scale * spans[grids] > 1.25F)
            break;
    }
    if (!grids)
        return false;
    const uint32_t grid = number % grids, across = 2U << grid;
    const uint32_t tile = number / grids % (across * across), row = tile / across;
    const float width = plan->frame.x1 / spans[grid], height = plan->frame.y1 / spans[grid];
    const float x = (float)(tile % across) * (1 - overlap) * width;
    const float y = (float)row * (1 - overlap) * height;
    *probe = whole_frame(plan, plan->fit_scale * spans[grid] * 0.99F);
    probe->box = box_intersection((fv_box){x, y, x + width, y + height}, plan->frame);
    return true;
}

static bool try_layout(const struct plan *plan, const struct region *probe, float thrift,
                       double most_pixels, struct layout *layout)
{
    g_autoptr(GArray) regions = g_array_new(FALSE, FALSE, sizeof(struct region));
    for (guint i = 0; i < plan->wishes->len; i++) {
        const struct region region =
            region_for(plan, g_array_index(plan->wishes, struct wish, i), thrift);
        g_array_append_val(regions, region);
    }
    if (probe)
        g_array_append_vals(regions, probe, 1);
    if (plan->sweeps) {
        const struct region whole = whole_frame(plan, plan->fit_scale);
        g_array_append_val(regions, whole);
    }
    regions_merge(regions);
    return regions_pack(regions, plan->image, &plan->planner->sizes, layout) &&
           layout->width * layout->height <= most_pixels;
}

/* The whole frame, as large as there is room for. */
static void lay_out_whole(const struct plan *plan, double most_pixels, struct layout *layout)
{
    g_autoptr(GArray) regions = g_array_new(FALSE, FALSE, sizeof(struct region));
    g_array_set_size(regions, 1);
    for (float zoom = 2;; zoom = fmaxf(1, zoom - 0.125F)) {
        const float scale = fmaxf(plan->fit_scale, fminf(1, plan->fit_scale * zoom));
        g_array_index(regions, struct region, 0) = whole_frame(plan, scale);
        const bool fits = regions_pack(regions, plan->image, &plan->planner->sizes, layout);
        if (zoom == 1 || (fits && layout->width * layout->height <= most_pixels))
            return;
    }
}

fv_status planner_plan(struct planner *self, const fv_image *image, double now, double most_pixels,
                       struct layout *layout)
{
    const fv_box frame = box_of_image(image);
    g_autoptr(GArray) wishes = g_array_new(FALSE, FALSE, sizeof(struct wish));
    struct plan plan = {
        self,
        fv_image_describe(image),
        frame,
        sqrtf((float)self->sizes.width * (float)self->sizes.height),
        fminf((float)self->sizes.width / frame.x1, (float)self->sizes.height / frame.y1),
        wishes,
        .sweeps = now - self->swept_at >= sweep_period - 1e-3};
    most_pixels = fmax(most_pixels, self->sizes.width * self->sizes.height);
    *layout = (struct layout){0};
    FV_TRY(change_map_update(&self->changes, image));
    if (!self->started) {
        self->started = true;
        self->probed_at = now - sweep_period / 2;
        lay_out_whole(&plan, most_pixels, layout);
        return FV_OK;
    }
    wish_for_targets(&plan, self, now);
    wish_for_motion(&plan, self, now);
    struct region probe;
    const double probe_period = wishes->len ? sweep_period : idle_probe_period;
    const bool probes = !plan.sweeps && now - self->probed_at >= probe_period - 1e-3 &&
                        next_probe(&plan, self->probes, &probe);
    if (probes) {
        self->probes++;
        self->probed_at = now;
    }
    if (!wishes->len && !plan.sweeps && !probes)
        return FV_OK;
    /* A probe comes on top, since it must not cost the objects their scale. */
    if (probes && self->sizes.multiple_of)
        most_pixels += box_area(probe.box) * probe.scale * probe.scale;
    for (int32_t attempt = 0; attempt < 12; attempt++) {
        if (try_layout(&plan, probes ? &probe : NULL, powf(0.92F, (float)attempt), most_pixels,
                       layout))
            return FV_OK;
    }
    g_array_set_size(wishes, 0);
    if (!probes || !try_layout(&plan, &probe, 1, most_pixels, layout))
        lay_out_whole(&plan, most_pixels, layout);
    return FV_OK;
}

fv_status planner_learn(struct planner *self, const struct window *windows,
                        const fv_inference *const *results, size_t count, double now)
{
    for (size_t i = 0; i < count; i++) {
        if (window_shows_all_of(&windows[i], windows[i].frame))
            self->swept_at = now;
        change_map_mark_seen(&self->changes, windows[i].box, now);
    }
    return targets_update(&self->targets, windows, results, count, now);
}

void planner_forget(struct planner *self)
{
    g_array_set_size(self->targets.all, 0);
    change_map_clear(&self->changes);
    self->started = false;
}
