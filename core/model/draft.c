#include "model/draft.h"

#include <jansson.h>

void fv_append_quoted(GString *text, const char *raw)
{
    g_autofree char *valid = g_utf8_make_valid(raw, -1);
    json_auto_t *value = json_string(valid);
    char *quoted = json_dumps(value, JSON_ENCODE_ANY);
    g_string_append(text, quoted);
    free(quoted);
}

/* On a line each, since a comment may follow. */
static void append_output(GString *card, const char *keys)
{
    int depth = 0;
    bool quoted = false;
    g_string_append(card, "  ");
    for (const char *at = keys; *at; at++) {
        quoted ^= *at == '"' && (at == keys || at[-1] != '\\');
        depth += quoted ? 0 : (*at == '[' || *at == '{') - (*at == ']' || *at == '}');
        if (*at == ',' && depth == 0 && !quoted)
            g_string_append(card, at[1] == ' ' ? "\n " : "\n  ");
        else
            g_string_append_c(card, *at);
    }
    g_string_append_c(card, '\n');
}

char *fv_draft_to_yaml(const fv_draft *draft)
{
    GString *card = g_string_new(NULL);
    g_string_append_printf(card, "input: {color: %s, %s", draft->color, draft->fit);
    if (*draft->normalization)
        g_string_append_printf(card, ", %s", draft->normalization);
    if (draft->width)
        g_string_append_printf(card, ", width: %d, height: %d", draft->width, draft->height);
    if (*draft->others)
        g_string_append_printf(card, ", others: {%s}", draft->others);
    g_string_append(card, "}\noutput:\n");
    if (draft->decoder)
        g_string_append_printf(card, "  decoder: %s\n", draft->decoder);
    if (*draft->output)
        append_output(card, draft->output);
    if (draft->labels)
        g_string_append_printf(card, "  labels: %s\n", draft->labels);
    else if (draft->classes)
        g_string_append_printf(
            card, "  labels: # a list of %" G_GINT64_FORMAT ", or a file with one on each line\n",
            draft->classes);
    else if (draft->decoder)
        g_string_append(card, "  labels: # coco, a list, or a file with one on each line\n");
    return g_string_free(card, FALSE);
}
