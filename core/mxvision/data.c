/* Finding the products that reach an element. */
#include "mxvision/translation.h"

#include <string.h>

const struct mx_datum *mx_broken(void)
{
    static const struct mx_datum broken = {.kind = MX_BROKEN};
    return &broken;
}

const struct mx_datum *mx_refuse(const struct mx_element *element, const char *property,
                                 const char *format, ...)
{
    const fv_value *value = property ? fv_value_get(element->props.map, property) : NULL;
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    fv_report_error(element->props.report, (value ? value : element->name)->place, "'%s' %s",
                    element->name->text, message);
    return mx_broken();
}

struct mx_datum *mx_derive(struct mx_translation *self, const struct mx_element *element,
                           const struct mx_datum *from)
{
    struct mx_datum *datum = FV_ARENA_NEW(self->arena, struct mx_datum, 1);
    *datum = *from;
    datum->name = element->name;
    return datum;
}

struct mx_datum *mx_product(struct mx_translation *self, const struct mx_element *element,
                            enum mx_kind kind, struct mx_step *step)
{
    return mx_derive(self, element,
                     &(struct mx_datum){.kind = kind, .step = step, .gate = element->gate});
}

const struct mx_datum *mx_arriving(const struct mx_element *element, size_t port)
{
    const struct mx_link *link = port < element->input_count ? &element->inputs[port] : NULL;
    return link ? link->from->outputs[link->port] : NULL;
}

GPtrArray *mx_upstream(const struct mx_element *element)
{
    GPtrArray *found = g_ptr_array_new();
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint next = 0; element; element = fv_item_at(found, next++)) {
        for (size_t port = 0; port < element->input_count; port++) {
            if (mx_arriving(element, port) && g_hash_table_add(seen, element->inputs[port].from))
                g_ptr_array_add(found, element->inputs[port].from);
        }
    }
    return found;
}

const struct mx_datum *mx_find(const struct mx_element *element, const char *key)
{
    g_autoptr(GPtrArray) upstream = mx_upstream(element);
    for (guint i = 0; i < upstream->len; i++) {
        const struct mx_element *maker = upstream->pdata[i];
        if (!g_str_has_prefix(key, maker->name->text))
            continue;
        const char *rest = key + strlen(maker->name->text);
        guint64 port = 0;
        if (!*rest || (*rest == '_' && g_ascii_string_to_unsigned(
                                           rest + 1, 10, 0, maker->output_count - 1, &port, NULL)))
            return maker->outputs[port];
    }
    return NULL;
}

const struct mx_datum *mx_read(const struct mx_element *element, const fv_value *key, size_t port)
{
    const struct mx_datum *arriving = mx_arriving(element, port);
    if (!key || strcmp(key->text, "auto") == 0)
        return arriving;
    const struct mx_datum *found = mx_find(element, key->text);
    /* An application may send under any key. */
    if (found || arriving->kind == MX_SENT || arriving->kind == MX_BROKEN)
        return found ? found : arriving;
    g_autoptr(GPtrArray) names = mx_upstream(element);
    for (guint i = 0; i < names->len; i++)
        names->pdata[i] = (char *)((const struct mx_element *)names->pdata[i])->name->text;
    fv_report *report = element->props.report;
    fv_report_error(report, key->place, "nothing before '%s' makes '%s'; %s", element->name->text,
                    key->text, fv_report_suggest(report, key->text, names));
    return mx_broken();
}

const fv_value *mx_source_key(const struct mx_element *element)
{
    const fv_value *older = mx_get(element->props, "parentName");
    return element->forced_source ? element->forced_source
           : older                ? older
                                  : mx_get(element->props, "dataSource");
}

bool mx_expect(const struct mx_element *element, const struct mx_datum *datum, enum mx_kind kind)
{
    static const char *const nouns[] = {
        [MX_SENT] = "what the application sends",
        [MX_VIDEO] = "encoded video",
        [MX_IMAGE] = "an image",
        [MX_TENSORS] = "a model's tensors",
        [MX_OBJECTS] = "objects",
        [MX_TRACKS] = "tracks",
        [MX_CLASSES] = "classes",
        [MX_TEXT] = "text",
        [MX_MASK] = "a mask",
        [MX_DRAWING] = "drawing instructions",
        [MX_BYTES] = "serialized or encoded bytes",
    };
    if (datum->kind != kind && datum->kind != MX_BROKEN)
        mx_refuse(element, "dataSource",
                  "needs %s, but '%s' gives %s; correct its links or its dataSource", nouns[kind],
                  datum->name->text, nouns[datum->kind]);
    return datum->kind == kind;
}
