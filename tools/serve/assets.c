/* The page and the API's description, which the assembler copies into the module. */
#include "asset_list.h"
#include "handlers.h"

#include <string.h>

#define EMBED(id, name, path)                                                                      \
    __asm__(".pushsection .rodata\n.globl asset_" #id "\n.hidden asset_" #id "\nasset_" #id        \
            ":\n.incbin \"" path "\"\n.byte 0\n.popsection");                                      \
    __attribute__((visibility("hidden"))) extern const char asset_##id[];
EACH_ASSET(EMBED)

#define ROW(id, name, path) {name, asset_##id},
static const struct {
    const char *name, *text;
} assets[] = {EACH_ASSET(ROW)};

static const char *type_of(const char *name)
{
    static const char *const types[][2] = {
        {".html", "text/html; charset=utf-8"},
        {".css", "text/css; charset=utf-8"},
        {".js", "text/javascript; charset=utf-8"},
        {".json", "application/json"},
        {".svg", "image/svg+xml"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(types); i++) {
        if (g_str_has_suffix(name, types[i][0]))
            return types[i][1];
    }
    return "text/plain; charset=utf-8";
}

struct reply get_asset(const struct request *request)
{
    const char *file = request->name ? request->name : request->route->path + 1;
    for (size_t i = 0; i < G_N_ELEMENTS(assets); i++) {
        if (strcmp(assets[i].name, *file ? file : "index.html") != 0)
            continue;
        g_autoptr(GBytes) bytes = g_bytes_new_static(assets[i].text, strlen(assets[i].text));
        return reply_bytes(type_of(assets[i].name), bytes);
    }
    return reply_error(MHD_HTTP_NOT_FOUND, "the page has no such file");
}
