#include "cli.h"

#include <errno.h>
#include <string.h>

#define SUFFIX ".in"

static char *fill_in(const char *text, const char *name)
{
    char *prefix = fv_data_path("../..");
    GString *filled = g_string_new(text);
    g_string_replace(filled, "@NAME@", name, 0);
    g_string_replace(filled, "@PREFIX@", prefix, 0);
    fv_free(prefix);
    return g_string_free(filled, FALSE);
}

static bool write_project(const char *folder, const char *name, GError **error)
{
    g_autofree char *templates = fv_data_path("templates/plugin");
    g_autoptr(GDir) listing = g_dir_open(templates, 0, error);
    if (!listing)
        return false;
    if (g_mkdir_with_parents(folder, 0777) != 0) {
        g_set_error(error, G_FILE_ERROR, g_file_error_from_errno(errno),
                    "cannot make the folder '%s': %s", folder, g_strerror(errno));
        return false;
    }
    for (const char *entry; (entry = g_dir_read_name(listing));) {
        if (!g_str_has_suffix(entry, SUFFIX))
            continue;
        g_autofree char *from = g_build_filename(templates, entry, NULL), *text = NULL;
        if (!g_file_get_contents(from, &text, NULL, error))
            return false;
        g_autofree char *file = fill_in(entry, name), *filled = fill_in(text, name);
        file[strlen(file) - strlen(SUFFIX)] = '\0';
        g_autofree char *to = g_build_filename(folder, file, NULL);
        if (!g_file_set_contents_full(to, filled, -1, G_FILE_SET_CONTENTS_NONE, 0666, error))
            return false;
    }
    return true;
}

/* Why the project cannot be made, or NULL. */
static char *objection_to(const char *folder, const char *name)
{
    if (!g_regex_match_simple("^[a-z][a-z0-9_]{0,63}\\z", name, G_REGEX_RAW, 0))
        return g_strdup_printf("'%s' cannot name a step; use up to 64 small letters, digits and "
                               "underscores, as in edge_glow",
                               name);
    g_autoptr(fv_catalog) catalog = fv_catalog_new();
    const fv_plugin *existing;
    if (fv_catalog_find_plugin(catalog, name, &existing) == FV_OK)
        return g_strdup_printf("there is a plugin '%s' already; choose another name", name);
    g_autoptr(GDir) listing = g_dir_open(folder, 0, NULL);
    if (listing ? g_dir_read_name(listing) != NULL : g_file_test(folder, G_FILE_TEST_EXISTS))
        return g_strdup_printf("'%s' exists, and is left as it is; choose another name", folder);
    return NULL;
}

/* As a shell takes it. */
static char *quoted(const char *path)
{
    const bool plain = g_regex_match_simple("^[\\w./-]+\\z", path, G_REGEX_RAW, 0);
    return plain ? g_strdup(path) : g_shell_quote(path);
}

static int new_plugin_command(const struct command *command, char **arguments)
{
    g_auto(GStrv) rest = parse_arguments(command, arguments, NULL, 1, 1);
    if (!rest)
        return EXIT_WRONG;
    const char *folder = rest[0];
    g_autofree char *name = g_path_get_basename(folder), *objection = objection_to(folder, name);
    g_autoptr(GError) error = NULL;
    if (objection || !write_project(folder, name, &error)) {
        console_say("fovea new-plugin: %s", objection ? objection : error->message);
        return objection ? EXIT_WRONG : EXIT_FAILED;
    }
    g_autofree char *stem = g_build_filename(folder, name, NULL);
    g_autofree char *folder_word = quoted(folder), *stem_word = quoted(stem);
    console_say("The plugin is %s.c. Build it, and run it on a picture or a video:", stem);
    console_say("  make -C %s", folder_word);
    console_say("  fovea run %s.pipeline photo.jpg", stem_word);
    return EXIT_DONE;
}

COMMAND(.rank = 85, .name = "new-plugin", .arguments = "NAME",
        .summary = "Write a plugin project, with a test and a pipeline", .run = new_plugin_command);
