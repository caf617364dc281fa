/* An AIPP file: protobuf text, with one block of `key: value`. */
#include "mxvision/side_files.h"

#include "base/document.h"

#include <string.h>

#define KNOWN_KEYS                                                                                 \
    "^(aipp_mode|input_format|related_input_(rank|name)|(max_)?src_image_size(_[wh])?|crop|"       \
    "load_start_pos_[wh]|crop_size_[wh]|(csc|rbuv_swap|ax_swap)_switch|matrix_r[0-2]c[0-2]|"       \
    "(in|out)put_bias_[0-2]|(mean|min|var_reci)_chn_[0-3]|padding|padding_value|cpadding_value|"   \
    "(left|right|top|bottom)_padding_size|resize|single_line_mode|support_rotation)$"

bool mx_is_aipp_file(const char *path)
{
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return false;
    g_autoptr(fv_report) unheard = fv_report_new();
    const char *text = fv_read_small_text(unheard, path, (fv_place){0});
    return text && g_regex_match_simple("(*ANYCRLF)^[^#\\r\\n]*aipp_op\\s*:?\\s*\\{", text,
                                        G_REGEX_MULTILINE | G_REGEX_RAW, 0);
}

static const fv_value *read_pairs(struct mx_translation *self, const fv_value *lines)
{
    g_autoptr(GRegex) pair = g_regex_new("(\\w+)\\s*:\\s*\"?([^\\s\",;{}]+)", G_REGEX_RAW, 0, NULL);
    g_autoptr(GRegex) known = g_regex_new(KNOWN_KEYS, G_REGEX_RAW, 0, NULL);
    fv_value *map = mx_new(self->arena, FV_VALUE_MAP, lines);
    for (size_t i = 0; i < lines->count; i++) {
        const fv_value *line = lines->items[i];
        g_autofree char *text = g_strndup(line->text, strcspn(line->text, "#"));
        g_autoptr(GMatchInfo) match = NULL;
        for (g_regex_match(pair, text, 0, &match); g_match_info_matches(match);
             g_match_info_next(match, NULL)) {
            g_autofree char *key = g_match_info_fetch(match, 1);
            g_autofree char *value = g_match_info_fetch(match, 2);
            if (!g_regex_match(known, key, 0, NULL))
                fv_report_error(self->report, line->place,
                                "Fovea cannot honour the AIPP key '%s'; correct or remove it", key);
            else if (fv_value_get(map, key))
                fv_report_error(self->report, line->place,
                                "'%s' is given twice; keep one, in one aipp_op", key);
            else
                mx_put(self->arena, map, key, mx_text(self->arena, line, value));
        }
    }
    return map;
}

static double entry(struct mx_settings settings, int row, int column)
{
    g_autofree char *key = g_strdup_printf("matrix_r%dc%d", row, column);
    return mx_number(settings, key, 0, -32768, 32767);
}

/* Fovea converts each frame by its own matrix and range, so all that this one tells is the order.
 */
static enum mx_color read_conversion(struct mx_settings settings, bool takes_yuv)
{
    if (!entry(settings, 1, 0) && !entry(settings, 2, 0) && entry(settings, 0, 0))
        return MX_GRAY;
    const double blue = entry(settings, 0, 1), red = entry(settings, 0, 2);
    if (!takes_yuv || blue == red)
        fv_report_error(
            settings.report, mx_get(settings, "csc_switch")->place,
            "Fovea cannot honour this csc_switch; it converts only to RGB, BGR or grey");
    return red > blue ? MX_RGB : MX_BGR;
}

static void read_levels(struct mx_settings settings, struct mx_aipp *aipp)
{
    for (int i = 0; i < 3; i++) {
        g_autofree char *mean = g_strdup_printf("mean_chn_%d", i);
        g_autofree char *least = g_strdup_printf("min_chn_%d", i);
        g_autofree char *scale = g_strdup_printf("var_reci_chn_%d", i);
        if (i && aipp->converts_to == MX_GRAY) {
            aipp->mean[i] = aipp->mean[0];
            aipp->std[i] = aipp->std[0];
            continue;
        }
        aipp->mean[i] =
            mx_number(settings, mean, 0, 0, 255) + mx_number(settings, least, 0, -255, 255);
        aipp->std[i] = 1 / mx_number(settings, scale, 1, 1e-6, 65504);
    }
}

const struct mx_aipp *mx_read_aipp(struct mx_translation *self, const char *path, fv_place blame)
{
    const size_t errors_before = self->report->error_count;
    const fv_value *lines = mx_read_lines(self, path, blame);
    if (!lines)
        return NULL;
    const struct mx_settings settings = {self->report, read_pairs(self, lines)};
    if (!mx_is_aipp_file(path) || !mx_get(settings, "input_format")) {
        fv_report_error(self->report, blame,
                        "'%s' has no aipp_op with an input_format; name the file that ATC's "
                        "--insert_op_conf took",
                        path);
        return NULL;
    }
    mx_choice(settings, "aipp_mode", FV_CHOICES("static"));
    mx_choice(settings, "related_input_rank", FV_CHOICES("0"));
    const char *const unable[] = {"padding", "resize", "ax_swap_switch", "single_line_mode"};
    for (size_t i = 0; i < G_N_ELEMENTS(unable); i++)
        mx_choice(settings, unable[i], FV_CHOICES("false", "0"));
    const int32_t format =
        mx_choice(settings, "input_format", FV_CHOICES("RGB888_U8", "YUV420SP_U8", "YUV400_U8"));

    struct mx_aipp *aipp = FV_ARENA_NEW(self->arena, struct mx_aipp, 1);
    *aipp = (struct mx_aipp){
        .origin = lines,
        .takes_yuv = format == 1,
        .swaps = mx_flag(settings, "rbuv_swap_switch", false),
        .converts_to = format == 2 ? MX_GRAY : MX_YUV,
        .width = mx_whole(settings, "src_image_size_w", 0, 0, MX_MAX_SIDE),
        .height = mx_whole(settings, "src_image_size_h", 0, 0, MX_MAX_SIDE),
        .crops = mx_flag(settings, "crop", false),
        .crop = {MX_CROP, mx_text(self->arena, lines, "aipp"),
                 .width = mx_whole(settings, "crop_size_w", 0, 0, MX_MAX_SIDE),
                 .height = mx_whole(settings, "crop_size_h", 0, 0, MX_MAX_SIDE),
                 .x = mx_whole(settings, "load_start_pos_w", 0, 0, MX_MAX_SIDE),
                 .y = mx_whole(settings, "load_start_pos_h", 0, 0, MX_MAX_SIDE)},
    };
    if (aipp->crops && !(aipp->crop.width && aipp->crop.height))
        fv_report_error(self->report, mx_get(settings, "crop")->place,
                        "this crop has no size; give crop_size_w and crop_size_h");
    if (format != 2 && mx_flag(settings, "csc_switch", false))
        aipp->converts_to = read_conversion(settings, aipp->takes_yuv);
    else if (aipp->takes_yuv)
        fv_report_error(self->report, mx_get(settings, "input_format")->place,
                        "Fovea cannot feed a model YUV; turn csc_switch on, and give its matrix");
    read_levels(settings, aipp);
    return self->report->error_count == errors_before ? aipp : NULL;
}
