/* The colours of overlays. */
#ifndef FOVEA_DATA_COLORS_H
#define FOVEA_DATA_COLORS_H

#include <fovea/meta.h>

#define FV_BLACK 0xff000000U
#define FV_WHITE 0xffffffffU
#define FV_GREY 0xffb4b4b4U
#define FV_YELLOW 0xffffe020U
#define FV_RED 0xffe8202cU

/* 0 if `options` give that name none. */
uint32_t fv_named_color_of(const fv_display_options *options, const char *name);

/* Black or white, whichever reads better. */
uint32_t fv_text_color_on(uint32_t ground);

#endif
