#include "data/colors.h"

#include <glib.h>

uint32_t fv_palette_color(uint64_t key)
{
    static const uint32_t palette[] = {0x40c4ff, 0xffb000, 0xc79bff, 0xeeee44, 0x2ee6d6,
                                       0xff8ae2, 0xe6c9a0, 0x94b0ff, 0xffa070};
    return FV_BLACK | palette[key % G_N_ELEMENTS(palette)];
}

uint32_t fv_named_color_of(const fv_display_options *options, const char *name)
{
    for (size_t i = 0; name && i < options->color_count; i++) {
        if (g_strcmp0(options->colors[i].name, name) == 0)
            return options->colors[i].color | FV_BLACK;
    }
    return 0;
}

uint32_t fv_text_color_on(uint32_t ground)
{
    const uint8_t red = ground >> 16, green = ground >> 8, blue = ground;
    return 0.299 * red + 0.587 * green + 0.114 * blue < 120 ? FV_WHITE : FV_BLACK;
}
