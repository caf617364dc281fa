/* The page and the API's description, which the assembler copies into the module. */
#include "handlers.h"

#include <string.h>

#define JAVASCRIPT "text/javascript; charset=utf-8"

#define EACH_ASSET(X)                                                                              \
    X(openapi, "", "openapi.json", "application/json")                                             \
    X(index, "page/", "index.html", "text/html; charset=utf-8")                                    \
    X(style, "page/", "style.css", "text/css; charset=utf-8")                                      \
    X(icon, "page/", "icon.svg", "image/svg+xml")                                                  \
    X(main, "page/", "main.js", JAVASCRIPT)                                                        \
    X(api, "page/", "api.js", JAVASCRIPT)                                                          \
    X(dom, "page/", "dom.js", JAVASCRIPT)                                                          \
    X(picture, "page/", "picture.js", JAVASCRIPT)                                                  \
    X(sketch, "page/", "sketch.js", JAVASCRIPT)                                                    \
    X(graph, "page/", "graph.js", JAVASCRIPT)                                                      \
    X(events, "page/", "events.js", JAVASCRIPT)                                                    \
    X(dialogs, "page/", "dialogs.js", JAVASCRIPT)

#define EMBED(id, folder, file, type)                                                              \
    __asm__(".pushsection .rodata\n.globl asset_" #id "\n.hidden asset_" #id "\nasset_" #id        \
            ":\n.incbin \"" ASSETS folder file "\"\n.byte 0\n.popsection");                        \
    __attribute__((visibility("hidden"))) extern const char asset_##id[];
EACH_ASSET(EMBED)

#define ROW(id, folder, file, type) {file, type, asset_##id},
static const struct {
    const char *file, *type, *text;
} assets[] = {EACH_ASSET(ROW)};

struct reply get_asset(const struct request *request)
{
    const char *file = request->name ? request->name : request->route->path + 1;
    for (size_t i = 0; i < G_N_ELEMENTS(assets); i++) {
        if (strcmp(assets[i].file, *file ? file : "index.html") != 0)
            continue;
        g_autoptr(GBytes) bytes = g_bytes_new_static(assets[i].text, strlen(assets[i].text));
        return reply_bytes(assets[i].type, bytes);
    }
    return reply_error(MHD_HTTP_NOT_FOUND, "the page has no such file");
}
