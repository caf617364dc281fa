/* The ways in which `fovea plugins` prints the property tables. */
#ifndef FOVEA_CLI_PLUGINS_TEXT_H
#define FOVEA_CLI_PLUGINS_TEXT_H

#include "cli.h"

/* A property's default as it would be written in a file, or NULL if it has none. */
char *property_default(const fv_property *property);

/* Sentences on what a plugin is, needs and makes, each followed by `separator`. */
char *plugin_traits(const fv_plugin *plugin, const char *separator);

/* plugins_markdown.c and plugins_schema.c */
void print_markdown(fv_catalog *catalog);
int print_schema(fv_catalog *catalog);

/* Whether it is a library or a Python file, and not a plugin's name. */
bool names_plugin_file(const char *argument);

#endif
