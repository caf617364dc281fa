#include "measure/label_rows.h"

#include <math.h>
#include <string.h>

enum {
    ROWS_FOR_A_GUESS = 200,
};

/* Those that the line starts with. Moves `*line` past them. */
static GArray *read_numbers(const char **line)
{
    GArray *numbers = g_array_new(FALSE, FALSE, sizeof(double));
    for (char *end; **line; *line = end + strspn(end, " \t")) {
        const double number = g_ascii_strtod(*line, &end);
        if (end == *line || !isfinite(number) || !strchr(" \t", *end))
            break;
        g_array_append_val(numbers, number);
    }
    return numbers;
}

static bool is_row(const char *line)
{
    return *line && !g_str_has_prefix(line, "imagesource:") && !g_str_has_prefix(line, "gsd:");
}

/* `numbers` are those after the class. Gives what is wrong, or NULL. */
static const char *read_outline(dataset_t *dataset, struct row_form form, const double *numbers,
                                guint count, struct annotation *annotation)
{
    const bool fits = form.keypoints                ? form.wanted == OUTLINE_KEYPOINTS
                      : form.wanted == OUTLINE_MASK ? count > 4
                                                    : form.wanted == OUTLINE_CORNERS && count == 8;
    if (!fits)
        return NULL;
    if (form.keypoints && count != 4 + form.keypoints * form.numbers_each)
        return "the numbers after the box are not those of 'kpt_shape'";
    struct outline *outline = outline_new(dataset->outlines);
    annotation->outline = outline;
    if (form.wanted == OUTLINE_MASK)
        outline_add_polygon(outline, numbers, count);
    for (guint i = 0; form.wanted == OUTLINE_CORNERS && i < count; i += 2)
        outline_add_point(outline, numbers[i], numbers[i + 1]);
    for (guint i = 4; form.keypoints && i < count; i += form.numbers_each) {
        const bool labelled =
            form.numbers_each == 3 ? numbers[i + 2] > 0 : numbers[i] >= 0 && numbers[i + 1] >= 0;
        outline_add_point(outline, labelled ? numbers[i] : NAN, numbers[i + 1]);
    }
    return NULL;
}

/* Gives what is wrong with the line, or NULL. A polygon's box is the one around it. */
static const char *read_row(dataset_t *dataset, const char *line, struct row_form form,
                            struct annotation *annotation)
{
    const bool keypoints = form.keypoints;
    g_autoptr(GArray) row = read_numbers(&line);
    if (*line)
        return "this is not numbers with spaces between them";
    const double *numbers = (double *)row->data;
    /* CVAT ends the row of a tracked object with the track's id. */
    const bool one_more = keypoints ? row->len == 6 + form.keypoints * form.numbers_each
                                    : row->len >= 6 && row->len % 2 == 0;
    if (one_more && numbers[row->len - 1] == floor(numbers[row->len - 1]))
        g_array_set_size(row, row->len - 1);
    if (row->len < 5 || (!keypoints && row->len % 2 == 0))
        return "write a class, and then the centre's x and y, the width and the height";
    if (numbers[0] < 0 || numbers[0] >= MAX_SET_CLASSES || numbers[0] != floor(numbers[0]))
        return "a class is a whole number from 0";
    double low[2] = {INFINITY, INFINITY}, high[2] = {-INFINITY, -INFINITY};
    const bool outline = row->len > 5 && !keypoints;
    for (guint i = 0; i < (outline ? row->len - 1 : 2); i++) {
        const double half = outline ? 0 : numbers[i + 3] / 2;
        low[i % 2] = MIN(low[i % 2], numbers[i + 1] - half);
        high[i % 2] = MAX(high[i % 2], numbers[i + 1] + half);
    }
    *annotation = (struct annotation){.class_id = (guint)numbers[0],
                                      .x = low[0],
                                      .y = low[1],
                                      .width = high[0] - low[0],
                                      .height = high[1] - low[1],
                                      .area = NAN};
    if (MAX(high[0], high[1]) > 2 || annotation->width < 0 || annotation->height < 0)
        return "the box must be in fractions of the picture, from 0 to 1";
    return read_outline(dataset, form, numbers + 1, row->len - 1, annotation);
}

static const char *read_dota_row(dataset_t *dataset, const char *line, enum outline_kind wanted,
                                 struct annotation *annotation)
{
    g_autoptr(GArray) row = read_numbers(&line);
    if (row->len != 8 || !*line)
        return "write the x and y of four corners, a class's name, and 1 if it is difficult";
    const double *at = (double *)row->data;
    g_autofree char *name = g_strndup(line, strcspn(line, " \t"));
    const double x = fmin(fmin(at[0], at[2]), fmin(at[4], at[6]));
    const double y = fmin(fmin(at[1], at[3]), fmin(at[5], at[7]));
    *annotation = (struct annotation){.class_id = dataset_add_class(dataset, name),
                                      .x = x,
                                      .y = y,
                                      .width = fmax(fmax(at[0], at[2]), fmax(at[4], at[6])) - x,
                                      .height = fmax(fmax(at[1], at[3]), fmax(at[5], at[7])) - y,
                                      .ignored = g_ascii_strtod(line + strlen(name), NULL) > 0};
    annotation->area = annotation->width * annotation->height;
    return read_outline(dataset, (struct row_form){.wanted = wanted}, at, 8, annotation);
}

fv_status label_rows_read(dataset_t *dataset, const char *path, struct row_form form)
{
    g_auto(GStrv) lines = NULL;
    FV_TRY(dataset_read_lines(path, &lines));
    for (size_t i = 0; lines[i]; i++) {
        if (!is_row(lines[i]))
            continue;
        struct annotation annotation;
        const char *problem = form.dota ? read_dota_row(dataset, lines[i], form.wanted, &annotation)
                                        : read_row(dataset, lines[i], form, &annotation);
        if (problem)
            return fv_fail(FV_INVALID, "%s:%zu: error: %s", path, i + 1, problem);
        while (dataset->numbered && dataset->classes->len <= annotation.class_id)
            g_ptr_array_add(dataset->classes, g_strdup_printf("%u", dataset->classes->len));
        if (annotation.class_id >= dataset->classes->len)
            return fv_fail(FV_INVALID, "%s:%zu: error: class %u is past the set's %u names", path,
                           i + 1, annotation.class_id, dataset->classes->len);
        annotation.picture = dataset->paths->len - 1;
        g_array_append_val(dataset->truths, annotation);
    }
    return FV_OK;
}

bool label_rows_are_in(const char *path)
{
    g_auto(GStrv) lines = NULL;
    if (dataset_read_lines(path, &lines) != FV_OK)
        return false;
    char **line = lines;
    while (*line && !is_row(*line))
        line++;
    g_autoptr(GArray) numbers = read_numbers(&(const char *){*line ? *line : ""});
    return numbers->len >= 5;
}

/* Whether every third number after the box is a visibility. `count` may include a track's id. */
static bool has_visibilities(const double *numbers, guint count)
{
    bool has = count >= 8 && (count - 5) % 3 < 2;
    for (guint i = 7; has && i < count; i += 3)
        has = numbers[i] == 0 || numbers[i] == 1 || numbers[i] == 2;
    return has;
}

/* As a polygon, the box's size would be a corner far from all the others. */
static bool has_points_in_its_box(const double *numbers, guint count)
{
    double reach = 0;
    for (guint i = 5; i + 1 < count; i += 2) {
        const double dx = numbers[i] - numbers[1], dy = numbers[i + 1] - numbers[2];
        if (numbers[i] <= 0 && numbers[i + 1] <= 0)
            continue;
        if (fabs(dx) > 0.6 * numbers[3] || fabs(dy) > 0.6 * numbers[4])
            return false;
        reach = fmax(reach, hypot(dx, dy));
    }
    return count >= 9 && hypot(numbers[3] - numbers[1], numbers[4] - numbers[2]) > 1.5 * reach;
}

void label_rows_guess_form(const GPtrArray *files, struct row_form *form)
{
    guint rows = 0, length = 0, triples = 0, pairs = 0;
    for (guint i = 0; i < files->len && rows < ROWS_FOR_A_GUESS; i++) {
        g_auto(GStrv) lines = NULL;
        if (!files->pdata[i] || dataset_read_lines(files->pdata[i], &lines) != FV_OK)
            continue;
        for (char **line = lines; *line; line++) {
            const char *rest = *line;
            if (!is_row(rest))
                continue;
            g_autoptr(GArray) numbers = read_numbers(&rest);
            form->dota = rows == 0 && numbers->len == 8 && *rest;
            /* Keypoints are as many in each row, but for a track's id. */
            if (*rest || numbers->len < 8 || (rows++ && ABS((int)numbers->len - (int)length) > 1))
                return;
            length = length ? MIN(length, numbers->len) : numbers->len;
            triples += has_visibilities((double *)numbers->data, numbers->len);
            pairs += has_points_in_its_box((double *)numbers->data, numbers->len);
        }
    }
    if (rows == 0 || (triples < rows && 2 * pairs < rows))
        return;
    form->numbers_each = triples == rows ? 3 : 2;
    form->keypoints = (length - 5) / form->numbers_each;
    fv_log(
        FV_LOG_WARNING,
        "the labels are read as boxes with keypoints, and not as polygons; 'kpt_shape: [%u, %u]' "
        "in a data.yaml says so",
        form->keypoints, form->numbers_each);
}
