#include "model/engines.h"

#include <string.h>

bool fv_engine_reads(const fv_engine *engine, const char *file)
{
    const size_t length = strlen(file);
    for (const char *const *suffix = engine->suffixes; suffix && *suffix; suffix++) {
        if (length >= strlen(*suffix) &&
            g_ascii_strcasecmp(file + length - strlen(*suffix), *suffix) == 0)
            return true;
    }
    return false;
}

static const fv_engine *first_reader(const GPtrArray *engines, const char *file)
{
    for (guint i = 0; i < engines->len; i++) {
        if (fv_engine_reads(engines->pdata[i], file))
            return engines->pdata[i];
    }
    return NULL;
}

bool fv_any_engine_reads(const GPtrArray *engines, const char *file)
{
    return first_reader(engines, file) != NULL;
}

static const fv_engine *find(const GPtrArray *engines, const char *name)
{
    for (guint i = 0; i < engines->len; i++) {
        if (strcmp(((const fv_engine *)engines->pdata[i])->name, name) == 0)
            return engines->pdata[i];
    }
    return NULL;
}

const fv_engine *fv_engine_for(const GPtrArray *engines, const char *file)
{
    const fv_engine *usual = find(engines, FV_DEFAULT_ENGINE);
    const fv_engine *reader = first_reader(engines, file);
    return reader && !(usual && fv_engine_reads(usual, file)) ? reader : usual;
}

static const fv_engine *find_named(fv_report *report, const GPtrArray *engines,
                                   const fv_value *name, const char *file)
{
    if (!fv_value_expect(report, name, FV_VALUE_TEXT, "'engine'", "an engine's name"))
        return NULL;
    const fv_engine *engine = find(engines, name->text);
    if (!engine) {
        g_autoptr(GPtrArray) names = g_ptr_array_new();
        for (guint i = 0; i < engines->len; i++)
            g_ptr_array_add(names, (char *)((const fv_engine *)engines->pdata[i])->name);
        fv_report_error(report, name->place, "there is no engine '%s'; %s", name->text,
                        fv_report_suggest(report, name->text, names));
    } else if (engine->suffixes && !fv_engine_reads(engine, file) &&
               fv_any_engine_reads(engines, file)) {
        fv_report_error(report, name->place, "engine '%s' cannot read %s; use '%s'", engine->name,
                        file, fv_engine_for(engines, file)->name);
    }
    return engine;
}

/* With an engine that has a GPU they wait for one, but here they could never mean anything. */
static void refuse_gpu_key(fv_report *report, const fv_engine *engine, const fv_value *keys,
                           const char *key, const char *usual)
{
    const fv_value *value = fv_value_get(keys, key);
    if (!fv_value_is_blank(value) && value->kind == FV_VALUE_TEXT &&
        strcmp(value->text, usual) != 0)
        fv_report_error(
            report, value->place,
            "'%s: %s' is for a GPU, and engine '%s' runs only on the CPU; use '%s: %s', "
            "or another engine",
            key, value->text, engine->name, key, usual);
}

const fv_engine *fv_engine_choose(fv_report *report, const GPtrArray *engines, const fv_value *keys,
                                  const char *file, fv_place blame)
{
    const fv_value *name = fv_value_get(keys, "engine");
    const bool named = !fv_value_is_blank(name);
    const fv_engine *engine =
        named ? find_named(report, engines, name, file) : fv_engine_for(engines, file);
    if (engine && engine->unavailable)
        fv_report_error(report, named ? name->place : blame, "engine '%s' is unavailable: %s",
                        engine->name, engine->unavailable);
    if (engine && !engine->unavailable && !engine->uses_gpu) {
        refuse_gpu_key(report, engine, keys, "provider", "auto");
        refuse_gpu_key(report, engine, keys, "precision", "fp32");
    }
    return engine;
}
