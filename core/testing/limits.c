/* The rule that every value which the checker lets pass works. */
#include "testing/test_run.h"

#include <math.h>
#include <string.h>

/* Stands in where a property has no bound, without asking for all of the machine's memory. */
#define LARGE 1000.0

enum {
    FRAMES = 3,
};

static void add_number(GPtrArray *values, const fv_property *property, double number)
{
    char text[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_dtostr(text, sizeof text, number);
    if (property->type < FV_TYPE_NUMBERS) {
        g_ptr_array_add(values, g_strdup(text));
        return;
    }
    GString *list = g_string_new("[");
    for (int32_t i = 0; i < MAX(1, property->min_count); i++) {
        g_string_append(list, i ? ", " : "");
        if (property->type == FV_TYPE_POINTS)
            g_string_append_printf(list, "[%s, %s]", text, text);
        else
            g_string_append(list, text);
    }
    g_ptr_array_add(values, g_string_free(g_string_append_c(list, ']'), FALSE));
}

static GPtrArray *extremes_of(const fv_property *property)
{
    GPtrArray *values = g_ptr_array_new_with_free_func(g_free);
    const fv_property_type type = property->type;
    const char *const *words =
        type == FV_TYPE_BOOL ? FV_CHOICES("false", "true") : property->choices;
    for (; words && *words; words++)
        g_ptr_array_add(values, g_strdup(*words));
    if (type >= FV_TYPE_NUMBERS && type <= FV_TYPE_LABELS)
        g_ptr_array_add(values, g_strdup("[]"));
    const bool numeric = (type >= FV_TYPE_INT && type <= FV_TYPE_DURATION) ||
                         type == FV_TYPE_NUMBERS || type == FV_TYPE_POINTS;
    /* Another port would be someone else's service. */
    if (!numeric || g_str_equal(property->name, "port") ||
        g_str_has_suffix(property->name, "_port"))
        return values;
    const bool bounded = property->min != 0 || property->max != 0;
    const double least = bounded && isfinite(property->min) ? property->min : -LARGE;
    const double most = bounded && isfinite(property->max) ? property->max : MAX(least, 0) + LARGE;
    add_number(values, property, least);
    add_number(values, property, most);
    if (least < 0 && most > 0)
        add_number(values, property, 0);
    return values;
}

/* A value may be refused, by the checker or before there is a frame, so long as the user hears why.
 */
static fv_status try_setting(const struct fv_subject *subject, const char *setting)
{
    g_auto(fv_test_run) run = {0};
    const bool started = fv_test_run_start(&run, subject, setting) == FV_OK;
    if (started && fv_test_run_play(&run, NULL, FRAMES) == FV_OK)
        return FV_OK;
    const bool refused = !started || (subject->source && run.packets == 0);
    return refused && !strstr(fv_error_message(), FV_UNEXPLAINED) ? FV_OK : FV_FAILED;
}

fv_status fv_rule_limits(const struct fv_subject *subject)
{
    const fv_property_list *table = &subject->plugin->properties;
    fv_status status = FV_SKIP;
    for (size_t i = 0; i < table->count; i++) {
        g_autoptr(GPtrArray) values = extremes_of(&table->items[i]);
        for (guint j = 0; j < values->len; j++) {
            g_autofree char *setting =
                g_strconcat(table->items[i].name, "=", values->pdata[j], NULL);
            fv_log(FV_LOG_DEBUG, "trying %s", setting);
            if ((status = try_setting(subject, setting)) != FV_OK)
                return fv_fail(FV_FAILED, "with %s, which the checker lets pass, %s", setting,
                               fv_error_message());
        }
    }
    return status;
}
