#include "measure/eval_task.h"

fv_status eval_check_variants(const struct eval_request *request, const struct dry_run_options *how)
{
    for (guint i = 1; i < request->variants->len; i++) {
        g_autoptr(dry_run_t) run = NULL;
        FV_TRY(dry_run_new(request->variants->pdata[i], how, &run));
    }
    return FV_OK;
}

void eval_print_name(const char *name)
{
    g_autofree char *shown = console_disarm(g_utf8_make_valid(name, -1));
    int columns = 0;
    for (const char *at = shown; *at; at = g_utf8_next_char(at))
        columns += g_unichar_iswide(g_utf8_get_char(at)) ? 2 : 1;
    printf("%s%*s", shown, MAX(0, EVAL_NAME_WIDTH - columns), "");
}

void eval_print_figure(double figure)
{
    if (isnan(figure))
        printf(" %7s", "-");
    else
        printf(" %7.2f", figure);
}

void eval_print_heads(guint count)
{
    for (guint i = 0; i < count; i++)
        printf(" %7u%s", i + 1, i ? "  change" : "");
    putchar('\n');
}

void eval_print_figures(const double *figures, guint count)
{
    for (guint i = 0; i < count; i++) {
        const double change = figures[i] - figures[0];
        eval_print_figure(figures[i]);
        if (i && isnan(change))
            eval_print_figure(change);
        else if (i)
            printf(" %+7.2f", change);
    }
    putchar('\n');
}

void eval_print_legend(const GPtrArray *variants)
{
    if (variants->len < 2)
        return;
    for (guint i = 0; i < variants->len; i++) {
        g_autofree char *label = g_utf8_make_valid(variant_label(variants->pdata[i]), -1);
        printf("%u: %s\n", i + 1, label);
    }
    eval_print_name("");
    eval_print_heads(variants->len);
}
