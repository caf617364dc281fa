
#include "stream/gst_files.h"

#include "base/value.h"

#include <stdlib.h>

typedef fv_status (*file_fn)(fv_node *node, GstElement *sink, const char *path);

static fv_status visit_files(fv_node *node, GstElement *element, file_fn visit)
{
    const GParamSpec *location =
        g_object_class_find_property(G_OBJECT_GET_CLASS(element), "location");
    g_autofree char *path = NULL;
    if (location && location->value_type == G_TYPE_STRING && element->numsrcpads == 0 &&
        element->numsinkpads > 0)
        g_object_get(element, "location", &path, NULL);
    if (path && !fv_is_url(path))
        return visit(node, element, path);
    for (GList *child = GST_IS_BIN(element) ? GST_BIN_CHILDREN(element) : NULL; child;
         child = child->next)
        FV_TRY(visit_files(node, child->data, visit));
    return FV_OK;
}

static fv_status refuse_fields(fv_node *node, GstElement *sink G_GNUC_UNUSED, const char *path)
{
    if (fv_output_path_varies(path))
        return fv_node_reject(node, "launch",
                              "the field in '%s' is filled in only for Fovea's own writers; use "
                              "'write_images' or 'write_video'",
                              path);
    return FV_OK;
}

fv_status fv_gst_check_files(fv_node *node, GstElement *pipeline)
{
    return visit_files(node, pipeline, refuse_fields);
}

static bool has_file(const char *pattern, int number)
{
    g_autoptr(GRegex) field = g_regex_new("%(0\\d+)?[diu]", G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!g_regex_match(field, pattern, 0, &match))
        return false;
    g_autofree char *width = g_match_info_fetch(match, 1);
    g_autofree char *digits = g_strdup_printf("%0*d", MIN(width ? atoi(width) : 0, 64), number);
    g_autofree char *path = g_regex_replace_literal(field, pattern, -1, 0, digits, 0, NULL);
    return g_file_test(path, G_FILE_TEST_EXISTS);
}

/* multifilesink and splitmuxsink would count from 0 again. */
static void number_on(GstElement *sink, const char *pattern)
{
    static const char *const names[] = {"index", "start-index"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        const GParamSpec *first = g_object_class_find_property(G_OBJECT_GET_CLASS(sink), names[i]);
        if (!first || first->value_type != G_TYPE_INT)
            continue;
        int number;
        g_object_get(sink, names[i], &number, NULL);
        while (number < G_MAXINT && has_file(pattern, number))
            number++;
        g_object_set(sink, names[i], number, NULL);
    }
}

/* What other sinks do to their files is unknown, so they must not be started a second time. */
static fv_status keep_file(fv_node *node, GstElement *sink, const char *path)
{
    GstElementFactory *factory = gst_element_get_factory(sink);
    if (fv_node_is_live(node))
        number_on(sink, path);
    if (!fv_node_is_live(node) || !factory || !g_str_equal(GST_OBJECT_NAME(factory), "filesink")) {
        fv_node_forbid_restart(node);
        return FV_OK;
    }
    gboolean appends = FALSE;
    g_object_get(sink, "append", &appends, NULL);
    return appends ? FV_OK : fv_node_rotate_output(node, path);
}

fv_status fv_gst_keep_files(fv_node *node, GstElement *pipeline)
{
    return visit_files(node, pipeline, keep_file);
}
