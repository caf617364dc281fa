#include "analytics/kalman_filter.h"

#include "analytics/geometry.h"

#include <math.h>

/* The paper's deviations, as fractions of the box's size, for one tick of a 30 Hz video. */
static const double ticks_a_second = 30;
static const double value_noise = 0.05;
static const double rate_noise = 0.00625;
static const double measurement_noise = 0.05;

static const double stride_time = 1; /* seconds */

enum {
    CENTER_X,
    CENTER_Y,
    WIDTH,
    HEIGHT,
    AXES
};

static double square(double value)
{
    return value * value;
}

static double measure(fv_box box, int axis)
{
    const double low = axis % 2 ? box.y0 : box.x0, high = axis % 2 ? box.y1 : box.x1;
    return axis < WIDTH ? (low + high) / 2 : high - low;
}

/* What the noise of an axis's rate is in proportion to. A tall box is most often a person, who is
 * no faster for being tall, and whose change in size is no trend unless it outlasts a stride. */
static double rate_scale(int axis, double width, double height, double seconds)
{
    const double size = axis % 2 ? fmin(width, height) : width;
    if (axis < WIDTH)
        return size;
    return size * fmin(1, fmax(square(width / height), square(seconds / stride_time)));
}

struct kalman_filter kalman_filter_new(fv_box box)
{
    struct kalman_filter self;
    for (int i = 0; i < AXES; i++) {
        const double size = measure(box, WIDTH + i % 2);
        const double scale = rate_scale(i, measure(box, WIDTH), measure(box, HEIGHT), 0);
        self.axes[i] = (struct kalman_axis){.value = measure(box, i),
                                            .value_variance = square(2 * value_noise * size),
                                            .rate_variance = square(10 * rate_noise * scale)};
    }
    return self;
}

/* A box that goes unseen while it shrinks must not vanish. */
static double predict_size(const struct kalman_axis *axis, double ticks)
{
    return fmax(axis->value + axis->rate * ticks, axis->value / 2);
}

fv_box kalman_filter_predict(const struct kalman_filter *self, double seconds)
{
    const double ticks = seconds * ticks_a_second;
    const struct kalman_axis *axes = self->axes;
    const double x = axes[CENTER_X].value + axes[CENTER_X].rate * ticks;
    const double y = axes[CENTER_Y].value + axes[CENTER_Y].rate * ticks;
    const double width = predict_size(&axes[WIDTH], ticks);
    const double height = predict_size(&axes[HEIGHT], ticks);
    return (fv_box){x - width / 2, y - height / 2, x + width / 2, y + height / 2};
}

/* The same as that many predictions of one tick each. */
static void advance(struct kalman_axis *axis, double ticks, double size, double scale)
{
    const double drift = square(rate_noise * scale) * ticks, earlier = fmax(0, ticks - 1);
    axis->value += axis->rate * ticks;
    axis->value_variance += ticks * (2 * axis->covariance + ticks * axis->rate_variance) +
                            square(value_noise * size) * ticks +
                            drift * earlier * (2 * ticks - 1) / 6;
    axis->covariance += ticks * axis->rate_variance + drift * earlier / 2;
    axis->rate_variance += drift;
}

static void correct(struct kalman_axis *axis, double seen, double variance)
{
    const double total = axis->value_variance + variance, surprise = seen - axis->value;
    axis->value += axis->value_variance / total * surprise;
    axis->rate += axis->covariance / total * surprise;
    axis->rate_variance -= square(axis->covariance) / total;
    axis->covariance *= variance / total;
    axis->value_variance *= variance / total;
}

void kalman_filter_allow_leap(struct kalman_filter *self, double seconds)
{
    const double ticks = fmax(seconds * ticks_a_second, 0.01);
    for (int i = CENTER_X; i <= CENTER_Y; i++)
        self->axes[i].rate_variance += square(self->axes[WIDTH + i].value / ticks);
}

void kalman_filter_update(struct kalman_filter *self, double seconds, fv_box box, double trust)
{
    const double sizes[] = {self->axes[WIDTH].value, self->axes[HEIGHT].value};
    for (int i = 0; i < AXES; i++) {
        struct kalman_axis *axis = &self->axes[i];
        advance(axis, seconds * ticks_a_second, sizes[i % 2],
                rate_scale(i, sizes[0], sizes[1], seconds));
        correct(axis, measure(box, i), square(measurement_noise * sizes[i % 2] / trust));
        if (i >= WIDTH)
            axis->value = fmax(axis->value, measure(box, i) / 2);
    }
}

void kalman_filter_transform(struct kalman_filter *self, const fv_transform *map)
{
    const fv_box box = box_carried(kalman_filter_predict(self, 0), map);
    for (int i = 0; i < AXES; i++)
        self->axes[i].value = measure(box, i);
}
