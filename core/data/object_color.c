#include "data/object_color.h"

#include "data/colors.h"

#include <glib.h>
#include <string.h>

/* The gravest first. A pattern may start or end in a star, and has `_` for a hyphen or a space. */
static const struct meaning {
    uint32_t color;
    const char *const *patterns;
} meanings[] = {
    {FV_RED, (const char *const[]){"no_*", "without_*", "nomask", "unmasked", "fire", "smoke",
                                   "weapon", "gun", "pistol", "rifle", "fall", "fallen", NULL}},
    {0xffff8a00U, (const char *const[]){"*incorrect*", NULL}},
    {0xff3ddc84U, (const char *const[]){"with_*", "mask", "masked", "face_mask", "helmet",
                                        "hardhat", "hard_hat", "vest", "safety_vest", NULL}},
    {FV_GREY, (const char *const[]){"unknown", "unsure", "uncertain", NULL}},
};

static bool matches(const char *pattern, const char *word)
{
    const size_t length = strlen(pattern);
    if (pattern[length - 1] != '*')
        return strcmp(pattern, word) == 0;
    for (const char *at = word; *at && (at == word || *pattern == '*'); at++) {
        if (strncmp(at, pattern + (*pattern == '*'), length - 1 - (*pattern == '*')) == 0)
            return true;
    }
    return false;
}

/* An index into `meanings`, or the one past them. */
static size_t meaning_of(const char *label)
{
    g_autofree char *word = g_strdelimit(g_ascii_strdown(label ? label : "", -1), "- ", '_');
    for (size_t i = 0; i < G_N_ELEMENTS(meanings); i++) {
        for (const char *const *pattern = meanings[i].patterns; *pattern; pattern++) {
            if (matches(*pattern, word))
                return i;
        }
    }
    return G_N_ELEMENTS(meanings);
}

uint32_t fv_object_color_with(const fv_object *object, const fv_display_options *options)
{
    size_t meaning = meaning_of(object->label);
    const fv_attribute *attribute;
    for (size_t i = 0; (attribute = fv_object_attribute(object, i)); i++) {
        const uint32_t named = fv_named_color_of(options, attribute->label);
        if (named)
            return named;
        const size_t its_meaning = meaning_of(attribute->label);
        meaning = MIN(meaning, its_meaning);
    }
    const uint32_t named = fv_named_color_of(options, object->label);
    if (named || meaning < G_N_ELEMENTS(meanings))
        return named ? named : meanings[meaning].color;
    if (options->color_by_track && object->track)
        return fv_palette_color((uint64_t)object->track);
    return fv_palette_color(object->class_id >= 0
                                ? (uint64_t)object->class_id + (object->parent != 0)
                                : g_str_hash(object->label ? object->label : ""));
}

uint32_t fv_object_color(const fv_object *object)
{
    return fv_object_color_with(object, &(fv_display_options){0});
}
