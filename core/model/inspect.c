#include "model/inspect.h"

#include "model/draft.h"
#include "model/own_card.h"

#include <string.h>

static char *list_tensors(const fv_signature *signature)
{
    GString *text = g_string_new(NULL);
    for (size_t i = 0; i < signature->input_count + signature->output_count; i++) {
        const bool input = i < signature->input_count;
        const fv_tensor *tensor =
            input ? &signature->inputs[i] : &signature->outputs[i - signature->input_count];
        g_autofree char *described = fv_tensor_describe(tensor);
        g_string_append_printf(text, "%s%-7s %-16s %s", i ? "\n" : "", input ? "input" : "output",
                               tensor->name, described);
    }
    return g_string_free(text, FALSE);
}

static void append_rivals(GString *card, const fv_inspection *inspection)
{
    const fv_draft *best = fv_inspection_draft(inspection, 0), *other;
    for (size_t i = 1; (other = fv_inspection_draft(inspection, i)); i++) {
        if (other->evidence == best->evidence)
            g_string_append_printf(card, "# It may as well be %s, for the step '%s'.\n",
                                   other->family, other->step);
    }
}

static void append_guess(GString *card, const fv_inspection *inspection)
{
    const fv_draft *best = fv_inspection_draft(inspection, 0);
    if (!fv_inspection_image(inspection)) {
        g_string_append(card, "# It takes no image, so an application must send it tensors.\n");
        return;
    }
    if (!best || best->evidence == FV_POSSIBLE) {
        const char *failure = fv_inspection_failure(inspection);
        g_autofree char *cause = g_strescape(failure ? failure : "", "\"");
        g_string_append_printf(
            card, "%s%s.\n",
            failure ? "# It could not be run on a test picture: "
                    : "# It is of no known kind; 'write_tensors' saves what it gives",
            cause);
        g_autofree char *plain = fv_draft_to_yaml(fv_inspection_plain(inspection));
        g_string_append(card, plain);
        return;
    }
    g_string_append_printf(card, "# A guess: by its tensors, this is %s, for the step '%s'.\n",
                           best->family, best->step);
    append_rivals(card, inspection);
    g_string_append_printf(card, "# They cannot tell how it was trained: check 'input' %s.\n",
                           best->decoder ? "with 'fovea models inspect FILE --fit PICTURES'"
                                         : "against its maker's code");
    g_autofree char *keys = fv_draft_to_yaml(best);
    g_string_append(card, keys);
}

fv_status fv_inspect_with(struct fv_guessers guessers, const char *path, char **tensors,
                          char **card)
{
    g_autoptr(fv_inspection) inspection = NULL;
    FV_TRY(fv_inspection_of_file(guessers, path, &inspection));
    *tensors = list_tensors(fv_inspection_signature(inspection));

    g_autofree char *file = g_path_get_basename(path);
    g_autofree char *own = fv_own_card(guessers.engines, path);
    const fv_draft *best = fv_inspection_draft(inspection, 0);
    /* Some exporters' metadata leaves the decoder open. */
    const bool open = best && best->decoder && best->evidence > FV_POSSIBLE && own &&
                      !strstr(own, "\n  decoder: ");
    GString *draft = g_string_new("file: ");
    fv_append_quoted(draft, file);
    g_string_append(draft, "\n");
    if (own && !open)
        g_string_append_printf(draft, "# From its own metadata, so it needs no card.\n%s", own);
    else
        append_guess(draft, inspection);
    *card = g_string_free(draft, FALSE);
    return FV_OK;
}
