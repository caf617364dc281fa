#include "fuzz.h"

#include <string.h>

#define OPENING "\n==> "
#define CLOSING " <==\n"
#define NAME_LETTERS "abcdefghijklmnopqrstuvwxyz0123456789_."

enum {
    MAX_NAME = 32,
};

static void clear_part(void *data)
{
    struct fuzz_part *part = data;
    g_free(part->name);
    g_free(part->text);
}

/* The length of the name in the heading that starts here; 0 if none does. */
static size_t name_length(const char *text)
{
    if (*text != '\n' || !g_str_has_prefix(text, OPENING))
        return 0;
    const char *name = text + strlen(OPENING);
    const size_t length = strspn(name, NAME_LETTERS);
    return length <= MAX_NAME && *name != '.' && g_str_has_prefix(name + length, CLOSING) ? length
                                                                                          : 0;
}

static char *copy_of(const void *bytes, size_t size)
{
    return g_string_free(g_string_new_len(size ? bytes : "", (gssize)size), FALSE);
}

GArray *fuzz_split(const uint8_t *bytes, size_t size)
{
    g_autofree char *text = copy_of(bytes, size);
    GArray *parts = g_array_new(FALSE, FALSE, sizeof(struct fuzz_part));
    g_array_set_clear_func(parts, clear_part);
    char *name = g_strdup("");
    for (size_t start = 0, at = 0;; at++) {
        const size_t length = name_length(text + at);
        if (!length && at < size)
            continue;
        const struct fuzz_part part = {name, copy_of(text + start, at - start), at - start};
        g_array_append_val(parts, part);
        if (!length)
            return parts;
        name = g_strndup(text + at + strlen(OPENING), length);
        start = at + strlen(OPENING) + length + strlen(CLOSING);
        at = start - 1;
    }
}

void fuzz_write_parts(const GArray *parts, const char *first_name)
{
    for (guint i = 0; i < parts->len; i++) {
        const struct fuzz_part *part = &g_array_index(parts, struct fuzz_part, i);
        fuzz_write(i ? part->name : first_name, part->text, part->size);
    }
}

GStrv fuzz_lines(const GArray *parts, const char *name)
{
    for (guint i = 0; i < parts->len; i++) {
        const struct fuzz_part *part = &g_array_index(parts, struct fuzz_part, i);
        if (strcmp(part->name, name) == 0)
            return g_strsplit(part->text, "\n", -1);
    }
    return g_new0(char *, 1);
}
