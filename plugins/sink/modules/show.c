/* The window of `show`, over XCB, which unlike Xlib does not exit when the display goes away. */
#include <fovea/geometry.h>

#include "common/cleanup.h"
#include "sink/module.h"
#include "sink/window.h"

#include <math.h>
#include <string.h>
#include <sys/socket.h>
#include <xcb/xcb.h>

enum {
    DEPTH = 24,
    STRIP_BYTES = 240 << 10, /* every server takes a request of this size */
    KEY_ESCAPE = 0xff1b,
};

static const double largest_share_of_screen = 0.9;

struct window {
    xcb_connection_t *display;
    const xcb_screen_t *screen;
    xcb_window_t id;
    xcb_gcontext_t context;
    xcb_atom_t delete_request;
    int32_t width, height;
    fv_image *image; /* NULL until the window is shown */
    bool dirty;      /* it has to be painted again */
};

static xcb_atom_t atom(const struct window *self, const char *name)
{
    g_autofree xcb_intern_atom_reply_t *reply = xcb_intern_atom_reply(
        self->display, xcb_intern_atom(self->display, false, strlen(name), name), NULL);
    return reply ? reply->atom : XCB_ATOM_NONE;
}

static void set_text(const struct window *self, xcb_atom_t property, const char *text)
{
    xcb_change_property(self->display, XCB_PROP_MODE_REPLACE, self->id, property,
                        atom(self, "UTF8_STRING"), 8, strlen(text), text);
}

static void create(struct window *self, const char *title)
{
    const uint32_t attributes[] = {self->screen->black_pixel, XCB_EVENT_MASK_EXPOSURE |
                                                                  XCB_EVENT_MASK_KEY_PRESS |
                                                                  XCB_EVENT_MASK_STRUCTURE_NOTIFY};
    self->id = xcb_generate_id(self->display);
    xcb_create_window(self->display, DEPTH, self->id, self->screen->root, 0, 0, 1, 1, 0,
                      XCB_WINDOW_CLASS_INPUT_OUTPUT, self->screen->root_visual,
                      XCB_CW_BACK_PIXEL | XCB_CW_EVENT_MASK, attributes);
    self->context = xcb_generate_id(self->display);
    xcb_create_gc(self->display, self->context, self->id, 0, NULL);
    set_text(self, XCB_ATOM_WM_NAME, title);
    set_text(self, atom(self, "_NET_WM_NAME"), title);
    self->delete_request = atom(self, "WM_DELETE_WINDOW");
    xcb_change_property(self->display, XCB_PROP_MODE_REPLACE, self->id, atom(self, "WM_PROTOCOLS"),
                        XCB_ATOM_ATOM, 32, 1, &self->delete_request);
}

static fv_status open_window(const char *title, struct window **window)
{
    static const char *const instead = "use `write_video`, `rtsp_out` or `fovea serve` instead";
    const char *name = g_getenv("DISPLAY");
    if (!name || !*name)
        return fv_fail(FV_FAILED, "there is no display, since DISPLAY is not set; %s", instead);
    struct window *self = *window = g_new0(struct window, 1);
    int number = 0;
    self->display = xcb_connect(name, &number);
    if (xcb_connection_has_error(self->display))
        return fv_fail(FV_FAILED, "can't open the display '%s'; correct DISPLAY, or %s", name,
                       instead);
    xcb_screen_iterator_t screens = xcb_setup_roots_iterator(xcb_get_setup(self->display));
    while (number-- > 0)
        xcb_screen_next(&screens);
    self->screen = screens.data;
    if (self->screen->root_depth != DEPTH)
        return fv_fail(FV_FAILED, "the display has %d bits a pixel, and a window needs %d",
                       self->screen->root_depth, DEPTH);
    create(self, title);
    return FV_OK;
}

static void appear(struct window *self, const fv_image_info *image)
{
    const double zoom = fmin(1, largest_share_of_screen *
                                    fmin((double)self->screen->width_in_pixels / image->width,
                                         (double)self->screen->height_in_pixels / image->height));
    self->width = MAX((int32_t)lround(image->width * zoom), 1);
    self->height = MAX((int32_t)lround(image->height * zoom), 1);
    xcb_configure_window(self->display, self->id,
                         XCB_CONFIG_WINDOW_WIDTH | XCB_CONFIG_WINDOW_HEIGHT,
                         (const int32_t[]){self->width, self->height});
    xcb_map_window(self->display, self->id);
}

static bool means_quit(const struct window *self, xcb_keycode_t key)
{
    g_autofree xcb_get_keyboard_mapping_reply_t *reply = xcb_get_keyboard_mapping_reply(
        self->display, xcb_get_keyboard_mapping(self->display, key, 1), NULL);
    if (!reply || xcb_get_keyboard_mapping_keysyms_length(reply) == 0)
        return false;
    const xcb_keysym_t symbol = *xcb_get_keyboard_mapping_keysyms(reply);
    return symbol == 'q' || symbol == KEY_ESCAPE;
}

/* False if the user has closed the window. */
static bool handle_event(struct window *self, const xcb_generic_event_t *event)
{
    switch (event->response_type & 0x7f) {
    case XCB_CONFIGURE_NOTIFY:
        self->width = ((const xcb_configure_notify_event_t *)event)->width;
        self->height = ((const xcb_configure_notify_event_t *)event)->height;
        self->dirty = true;
        return true;
    case XCB_EXPOSE:
        self->dirty = true;
        return true;
    case XCB_KEY_PRESS:
        return !means_quit(self, ((const xcb_key_press_event_t *)event)->detail);
    case XCB_CLIENT_MESSAGE:
        return ((const xcb_client_message_event_t *)event)->data.data32[0] != self->delete_request;
    default:
        return (event->response_type & 0x7f) != XCB_DESTROY_NOTIFY;
    }
}

static void send_pixels(const struct window *self, const fv_plane *bgr)
{
    const int32_t strip_rows = MAX(STRIP_BYTES / 4 / bgr->width, 1);
    g_autofree uint8_t *strip = g_malloc0_n(strip_rows * bgr->width, 4);
    for (int32_t top = 0; top < bgr->height; top += strip_rows) {
        const int32_t rows = MIN(strip_rows, bgr->height - top);
        uint8_t *to = strip;
        for (int32_t y = top; y < top + rows; y++) {
            for (int32_t x = 0; x < bgr->width; x++, to += 4)
                memcpy(to, bgr->data + y * bgr->stride + 3 * x, 3);
        }
        xcb_put_image(self->display, XCB_IMAGE_FORMAT_Z_PIXMAP, self->id, self->context, bgr->width,
                      rows, 0, (int16_t)top, 0, DEPTH, to - strip, strip);
    }
}

static fv_status paint(struct window *self)
{
    g_autoptr(fv_image) bgr = NULL;
    g_autoptr(fv_image) fitted = NULL;
    fv_pixels pixels;
    FV_TRY(fv_image_convert(self->image, FV_BGR, &bgr));
    FV_TRY(fv_image_resize(bgr,
                           FV_OPTIONS(fv_resize_options, .width = self->width,
                                      .height = self->height, .fit = FV_FIT_LETTERBOX),
                           &fitted, NULL));
    FV_TRY(fv_image_pixels(fitted, &pixels));
    send_pixels(self, &pixels.planes[0]);
    self->dirty = false;
    return FV_OK;
}

static fv_status show(struct window *self, const fv_image *image)
{
    if (image) {
        if (!self->image)
            appear(self, fv_image_describe(image));
        fv_image_unref(self->image);
        self->image = fv_image_ref(image);
        self->dirty = true;
    }
    for (;;) {
        g_autofree xcb_generic_event_t *event = xcb_poll_for_event(self->display);
        if (!event)
            break;
        if (!handle_event(self, event))
            return FV_END;
    }
    if (self->image && self->dirty)
        FV_TRY(paint(self));
    return xcb_flush(self->display) > 0 ? FV_OK : fv_fail(FV_FAILED, "the display has gone away");
}

static void interrupt(struct window *self)
{
    shutdown(xcb_get_file_descriptor(self->display), SHUT_RD);
}

static void close_window(struct window *self)
{
    xcb_disconnect(self->display);
    fv_image_unref(self->image);
    g_free(self);
}

MODULE_TABLE(struct window_system) = {open_window, show, interrupt, close_window};
