/* The reference page. */
#include "plugins_text.h"

#include <fovea-private/card_keys.h>
#include <fovea/harness.h>

#include <stdio.h>

/* So that it ends no table cell, and starts no emphasis or tag. */
static void print_text(const char *text)
{
    bool in_code = false;
    for (; text && *text; text++) {
        in_code ^= *text == '`';
        if (*text == '|' || (!in_code && (*text == '*' || *text == '<')))
            putchar('\\');
        putchar(*text);
    }
}

static void print_row(const fv_property *property)
{
    g_autofree char *takes = fv_property_describe(property);
    g_autofree char *initial = property_default(property);
    g_autofree char *code = initial && *initial ? g_strdup_printf("`%s`", initial) : NULL;
    const char *cells[] = {takes, property->required ? "required" : code, property->help};
    printf("| `%s` |", property->name);
    for (size_t i = 0; i < G_N_ELEMENTS(cells); i++) {
        putchar(' ');
        print_text(cells[i]);
        fputs(" |", stdout);
    }
    putchar('\n');
}

static void print_section(const char *name, const char *help, const char *traits,
                          const fv_property_list *table)
{
    printf("\n### %s\n\n", name);
    print_text(help);
    printf(".%s%s\n", *traits ? " " : "", traits);
    if (table->count)
        puts("\n| Property | Takes | Default | Meaning |\n|---|---|---|---|");
    for (size_t i = 0; i < table->count; i++)
        print_row(&table->items[i]);
}

static void print_card_keys(void)
{
    puts("\n## Card keys\n\n[Models](models.md) shows a whole card.");
    print_section("Top of a card", "What the model is", "", fv_card_keys(FV_CARD_ABOUT));
    print_section("Running a model", "At the top of a card, or beside a step's `model`", "",
                  fv_card_keys(FV_CARD_RUNNING));
    print_section("A card's input", "Under `input`, in a card or beside a step's `model`", "",
                  fv_card_keys(FV_CARD_INPUT));
}

static void print_rules(void)
{
    puts("\n## Conformance rules\n\nWhat `fovea test-plugin` holds [a plugin](plugins.md) to.\n\n"
         "| Rule | Requires |\n|---|---|");
    const fv_conformance_rule *rule;
    for (size_t i = 0; (rule = fv_conformance_rule_at(i)); i++) {
        printf("| `%s` | ", rule->name);
        print_text(rule->help);
        puts(" |");
    }
}

void print_markdown(fv_catalog *catalog)
{
    puts("# Steps, decoders and cards\n\n"
         "`fovea plugins --markdown` makes this page from the plugins' own "
         "tables.\nEvery step also takes the [keys that belong to core](pipelines.md#steps).\n\n"
         "| Step | Does |\n|---|---|");
    const fv_plugin *plugin;
    for (size_t i = 0; (plugin = fv_catalog_plugin(catalog, i)); i++) {
        printf("| [`%s`](#%s) | ", plugin->name, plugin->name);
        print_text(plugin->help);
        puts(" |");
    }
    puts("\n## Steps");
    for (size_t i = 0; (plugin = fv_catalog_plugin(catalog, i)); i++) {
        g_autofree char *traits = g_strchomp(plugin_traits(plugin, " "));
        print_section(plugin->name, plugin->help, traits, &plugin->properties);
    }
    puts("\n## Decoders\n\nA [model card](models.md) names one in its `output`, with the "
         "properties beside it.");
    const fv_decoder *decoder;
    for (size_t i = 0; (decoder = fv_catalog_decoder(catalog, i)); i++)
        print_section(decoder->name, decoder->help, "", &decoder->properties);
    print_card_keys();
    print_rules();
}
