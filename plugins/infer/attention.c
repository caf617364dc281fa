#include "infer/attention.h"

#include "common/boxes.h"
#include "common/clock.h"
#include "infer/planner.h"

#include <math.h>
#include <stdatomic.h>

/* A tracker needs this many looks a second, so none may cost more than that share of the budget. */
static const double least_rate = 9;

/* Of the cores, the cameras' looks take this share between them; and one camera, whose looks follow
 * each other, takes that of its time. The rest is for decoding, and for the other steps. */
static const double live_share = 0.6;

enum {
    MAP_COLUMNS = 48,
    MAP_ROWS = 12,
};

struct attention {
    fv_node *node;
    fv_model *model;
    double budget;
    bool is_limit, is_camera;
    GPtrArray *labels; /* the model's that a later step keeps */
    struct planner planner;
    double input_pixels; /* of the card's size; 1 if the model takes no mosaic */

    fv_image_info shape;     /* of the last frame */
    double time;             /* of that */
    double credit;           /* in inputs; it looks whenever this is not negative */
    double seconds_an_input; /* as the recent looks took; 0 before the second */
    int64_t frames, looks, windows;
    double inputs, seconds;
    float map[MAP_ROWS][MAP_COLUMNS]; /* the model's pixels that were spent on each part */
};

static atomic_int cameras;

static void choose_classes(struct attention *self)
{
    const fv_texts labels = fv_model_labels(self->model);
    for (size_t i = 0; i < labels.count; i++) {
        const bool kept = !*labels.items[i] || fv_node_label_is_kept(self->node, labels.items[i]);
        g_array_append_val(self->planner.targets.classes, kept);
        if (kept)
            g_ptr_array_add(self->labels, (void *)labels.items[i]);
    }
}

fv_status attention_new(fv_node *node, fv_model *model, double budget, bool is_limit,
                        struct attention **attention)
{
    fv_input_sizes sizes = {.struct_size = sizeof sizes};
    FV_TRY(fv_model_input_sizes(model, &sizes));
    struct attention *self = *attention = g_new(struct attention, 1);
    *self = (struct attention){node,
                               model,
                               budget,
                               is_limit,
                               .labels = g_ptr_array_new(),
                               .planner.sizes = sizes,
                               .input_pixels = MAX(1, sizes.width * sizes.height)};
    self->planner.targets = (struct targets){g_array_new(FALSE, FALSE, sizeof(struct target)),
                                             g_array_new(FALSE, FALSE, sizeof(bool))};
    choose_classes(self);
    return FV_OK;
}

void attention_free(struct attention *self)
{
    if (!self)
        return;
    cameras -= self->is_camera;
    planner_forget(&self->planner);
    g_array_unref(self->planner.targets.all);
    g_array_unref(self->planner.targets.classes);
    g_ptr_array_unref(self->labels);
    g_free(self);
}

/* In inputs a second. Only on a camera does it depend on the machine. */
static double budget_now(struct attention *self)
{
    if (!self->is_camera && fv_node_is_live(self->node)) {
        self->is_camera = true;
        cameras++;
    }
    if (!self->is_camera || self->seconds_an_input <= 0)
        return self->budget;
    /* A GPU's batches grow with the cameras, and a longer wait for one is all that limits them. */
    const double share = fv_node_queue(self->node) ? 1 : (double)fv_thread_count() / cameras;
    const double affordable = live_share * fmin(1, share) / self->seconds_an_input;
    return self->is_limit ? fmin(affordable, self->budget) : affordable;
}

static void add_to_map(struct attention *self, const struct window *window)
{
    const fv_box frame = window->frame;
    const float width = frame.x1 / MAP_COLUMNS, height = frame.y1 / MAP_ROWS;
    for (int32_t row = 0; row < MAP_ROWS; row++) {
        for (int32_t column = 0; column < MAP_COLUMNS; column++) {
            const float x = (float)column * width, y = (float)row * height;
            self->map[row][column] +=
                box_area(box_intersection(window->box, (fv_box){x, y, x + width, y + height})) *
                window->scale * window->scale;
        }
    }
}

static void pay(struct attention *self, double inputs, double seconds)
{
    self->credit -= inputs;
    self->inputs += inputs;
    /* The first run of a model also sets it up. On a GPU so does the first at each size, so there
     * one slow look counts for little, and only a run of them brings the budget down. */
    double each = seconds / inputs;
    if (fv_node_queue(self->node))
        each = fmin(each, 2 * fmax(self->seconds_an_input, live_share / self->budget));
    if (self->looks++)
        self->seconds_an_input += (each - self->seconds_an_input) / (double)MIN(self->looks - 1, 8);
}

static fv_status look_at_whole(struct attention *self, const fv_region *whole, fv_packet *packet)
{
    const fv_inference *result;
    const double started = clock_now();
    FV_TRY(fv_model_run(self->model, whole, 1, &result));
    pay(self, 1, clock_now() - started);
    fv_packet_add_inference(packet, result);
    const fv_box frame = box_of_image(whole->image), content = result->content;
    const struct window window = {frame, frame, (content.x1 - content.x0) / frame.x1,
                                  fv_node_name(self->node), content};
    return fv_packet_add_meta(packet, &window_type, &window, &whole->to_source);
}

static fv_status look(struct attention *self, const fv_region *whole, const struct layout *layout,
                      fv_packet *packet)
{
    const fv_inference *results[MAX_WINDOWS];
    struct window windows[MAX_WINDOWS];
    const double started = clock_now();
    FV_TRY(fv_model_run_mosaic(self->model,
                               FV_OPTIONS(fv_mosaic, .image = whole->image,
                                          .to_source = whole->to_source, .width = layout->width,
                                          .height = layout->height, .windows = layout->windows,
                                          .window_count = layout->count),
                               results));
    pay(self, layout->width * layout->height / self->input_pixels, clock_now() - started);
    for (size_t i = 0; i < layout->count; i++)
        fv_packet_add_inference(packet, results[i]);
    for (size_t i = 0; i < layout->count; i++) {
        const fv_mosaic_window *laid = &layout->windows[i];
        windows[i] = (struct window){box_of_rect(laid->crop), box_of_image(whole->image),
                                     (float)(laid->target.width + laid->target.height) /
                                         (float)(laid->crop.width + laid->crop.height),
                                     fv_node_name(self->node), results[i]->content};
        add_to_map(self, &windows[i]);
        FV_TRY(fv_packet_add_meta(packet, &window_type, &windows[i], &whole->to_source));
    }
    self->windows += (int64_t)layout->count;
    return planner_learn(&self->planner, windows, results, layout->count, self->time);
}

/* Returns the seconds since the last frame; 0 after a break. */
static double advance(struct attention *self, const fv_frame *frame, const fv_image_info *shape)
{
    const double seconds = frame->time - self->time;
    const bool goes_on = self->frames++ && !frame->discontinuity && seconds > 0 &&
                         shape->width == self->shape.width && shape->height == self->shape.height;
    self->time = frame->time;
    self->shape = *shape;
    if (goes_on) {
        self->seconds += seconds;
        return seconds;
    }
    planner_forget(&self->planner);
    self->credit = 0;
    return 0;
}

fv_status attention_process(struct attention *self, fv_packet *packet)
{
    fv_region whole = {.struct_size = sizeof whole};
    whole.image = fv_packet_image(packet, &whole.to_source);
    const double interval = advance(self, fv_packet_frame(packet), fv_image_describe(whole.image));
    const double budget = budget_now(self);
    /* What a quiet spell saves is not spent in a burst, and no look puts the next off for long. */
    self->credit = CLAMP(self->credit + budget * interval, -fmax(1, budget), budget * interval);
    FV_TRY(mark_attended(
        packet, fv_node_name(self->node),
        (fv_texts){.items = (const char *const *)self->labels->pdata, .count = self->labels->len}));
    if (self->credit < 0)
        return FV_OK;
    if (!self->planner.sizes.width)
        return look_at_whole(self, &whole, packet);
    struct layout layout;
    const double most_inputs = budget * CLAMP(interval, 1 / least_rate, 0.25);
    FV_TRY(planner_plan(&self->planner, whole.image, self->time, most_inputs * self->input_pixels,
                        &layout));
    return layout.count ? look(self, &whole, &layout, packet) : FV_OK;
}

char *attention_describe(const struct attention *self)
{
    static const char shades[] = " .:-=+*#@";
    if (!self || self->seconds <= 0)
        return NULL;
    GString *text = g_string_new(NULL);
    g_string_printf(text,
                    "looked at %" G_GINT64_FORMAT " of %" G_GINT64_FORMAT
                    " frames, for the work of %.1f inputs a second",
                    self->looks, self->frames, self->inputs / self->seconds);
    if (!self->windows)
        return g_string_free(text, FALSE);
    float most = 0;
    for (int32_t i = 0; i < MAP_ROWS * MAP_COLUMNS; i++)
        most = fmaxf(most, self->map[i / MAP_COLUMNS][i % MAP_COLUMNS]);
    g_string_append_printf(text,
                           ", in %" G_GINT64_FORMAT " windows; darker is more:", self->windows);
    for (int32_t row = 0; row < MAP_ROWS; row++) {
        g_string_append(text, "\n|");
        for (int32_t column = 0; column < MAP_COLUMNS; column++)
            g_string_append_c(text,
                              shades[lroundf(self->map[row][column] / most * (sizeof shades - 2))]);
        g_string_append_c(text, '|');
    }
    return g_string_free(text, FALSE);
}
