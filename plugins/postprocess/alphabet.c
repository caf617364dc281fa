#include "postprocess/alphabet.h"

#include "common/labels.h"

#include <fovea/model_info.h>

#include <inttypes.h>
#include <string.h>

static void read_dictionary(const fv_model *model, GPtrArray *symbols)
{
    const fv_texts labels = fv_model_labels(model);
    for (size_t i = 0; i < labels.count; i++)
        g_ptr_array_add(symbols, g_strdup(labels.items[i]));
    g_autofree char *listed = labels.count ? NULL : fv_model_read_metadata(model, "character");
    /* As PaddleOCR has them, one on each line. */
    for (const char *line = listed; line && *line;) {
        const size_t length = strcspn(line, "\r\n");
        g_ptr_array_add(symbols, g_strndup(line, length));
        line += length + (line[length] == '\r');
        line += *line == '\n';
    }
}

static fv_status fit_to_classes(struct alphabet *self)
{
    const int32_t blank = self->blank;
    const int64_t listed = self->symbols->len, missing = self->classes - listed;
    if (self->classes && blank >= self->classes)
        return fv_fail(FV_FAILED, "'%s' has %" PRId64 " classes, so 'blank' cannot be %d",
                       fv_model_name(self->model), self->classes, blank);
    if (!self->classes || !listed)
        return FV_OK;
    if (missing < 0 || missing > 2)
        return fv_fail(FV_FAILED,
                       "'%s' has %" PRId64 " classes, but its dictionary has %" PRId64
                       " symbols; give the one that it was trained with as its card's 'labels', "
                       "which may lack only the blank and a last space",
                       fv_model_name(self->model), self->classes, listed);
    if (missing == 2)
        g_ptr_array_add(self->symbols, g_strdup(" "));
    if (missing)
        g_ptr_array_insert(self->symbols, blank, g_strdup(""));
    return FV_OK;
}

/* Of characters, and ranges such as A-Z. A hyphen at either end is itself. */
static bool is_among(const char *symbol, const gunichar *allowed)
{
    if (!g_utf8_validate(symbol, -1, NULL) || g_utf8_strlen(symbol, -1) != 1)
        return false;
    const gunichar character = g_utf8_get_char(symbol);
    for (; *allowed; allowed++) {
        const gunichar first = *allowed;
        allowed += allowed[1] == '-' && allowed[2] ? 2 : 0;
        if (character >= first && character <= *allowed)
            return true;
    }
    return false;
}

static fv_status restrict_to(struct alphabet *self, const char *allowed)
{
    g_autofree gunichar *characters = g_utf8_to_ucs4(allowed, -1, NULL, NULL, NULL);
    self->allowed = g_array_new(FALSE, FALSE, sizeof(int32_t));
    for (int32_t i = 0; characters && i < (int32_t)self->symbols->len; i++) {
        if (i != self->blank && is_among(self->symbols->pdata[i], characters))
            g_array_append_val(self->allowed, i);
    }
    if (self->allowed->len == 0)
        return fv_fail(FV_FAILED, "the dictionary of '%s' has none of the 'symbols' \"%s\"",
                       fv_model_name(self->model), allowed);
    return FV_OK;
}

fv_status alphabet_new(const fv_model *model, int64_t classes, int32_t blank, const char *allowed,
                       struct alphabet **alphabet)
{
    struct alphabet *self = g_new(struct alphabet, 1);
    *self = (struct alphabet){model, classes, blank, g_ptr_array_new_with_free_func(g_free), NULL};
    read_dictionary(model, self->symbols);
    fv_status status = fit_to_classes(self);
    if (status == FV_OK && allowed && *allowed)
        status = restrict_to(self, allowed);
    if (status != FV_OK)
        g_clear_pointer(&self, alphabet_free);
    *alphabet = self;
    return status;
}

void alphabet_free(void *alphabet)
{
    struct alphabet *self = alphabet;
    g_ptr_array_unref(self->symbols);
    g_clear_pointer(&self->allowed, g_array_unref);
    g_free(self);
}

int32_t alphabet_restrict(const struct alphabet *alphabet, int32_t best, const float *scores)
{
    if (!alphabet->allowed)
        return best;
    const int32_t *classes = (const int32_t *)alphabet->allowed->data;
    int32_t other = alphabet->blank;
    for (guint i = 0; i < alphabet->allowed->len; i++) {
        if (classes[i] == best)
            return best;
        other = scores && scores[classes[i]] > scores[other] ? classes[i] : other;
    }
    const char *symbol = (guint)best < alphabet->symbols->len ? alphabet->symbols->pdata[best] : "";
    return scores && g_unichar_isalnum(g_utf8_get_char_validated(symbol, -1)) ? other : -1;
}

void alphabet_append(const struct alphabet *alphabet, int32_t class_id, GString *text)
{
    char number[NUMBER_SIZE];
    const fv_texts symbols = {(const char *const *)alphabet->symbols->pdata,
                              alphabet->symbols->len};
    g_string_append(text, label_of(symbols, class_id, number));
}
