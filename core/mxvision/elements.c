/* Which elements there are, and a stream's elements and links as they are written. */
#include "mxvision/translation.h"

#include <string.h>

enum {
    MAX_ELEMENTS = 5120,
    MANY = 256,
};

#define COMMON "deviceId dataSource status"
#define BASE_SINK "blocksize sync async qos max-lateness enable-last-sample "
#define PROCESSOR "cvProcessor handleMethod "
#define LIBRARY "postProcessLibPath postProcessConfigPath postProcessConfigContent labelPath "
#define POSTPROCESSOR LIBRARY "funcLanguage className pythonModule "
#define GEOMETRY "dataSourceResize dataSourceRoiBoxes dataSourceImage"
#define INFER "modelPath waitingTime outputDeviceId dynamicStrategy "
#define RESIZE                                                                                     \
    "parentName resizeWidth resizeHeight resizeType paddingType paddingWidth paddingHeight "       \
    "paddingColorR paddingColorG paddingColorB RGBValue interpolation scaleValue minDimension "    \
    "maxDimension "
#define TRACKER "dataSourceDetection dataSourceFeature trackThreshold lostThreshold"

/* A property that no translator reads only tunes Ascend's hardware, its memory or its log. */
static const struct mx_factory factories[] = {
    {"appsrc", mx_appsrc, 0, 1,
     "blocksize block max-bytes is-live emit-signals format do-timestamp"},
    {"appsink", mx_appsink, 1, 0, BASE_SINK "max-buffers emit-signals drop wait-on-eos"},
    {"filesink", mx_filesink, 1, 0, BASE_SINK "location append buffer-mode buffer-size"},
    {"fakesink", mx_pass, 1, 0, BASE_SINK "silent"},
    {"queue", mx_pass, 1, 1, "max-size-buffers max-size-bytes max-size-time leaky silent"},
    {"tee", mx_pass, 1, MANY, "silent allow-not-linked"},
    {"mxpi_rtspsrc", mx_rtspsrc, 0, 1, "rtspUrl channelId timeout fpsMode"},
    {"mxpi_videodecoder", mx_videodecoder, 1, 1,
     "inputVideoFormat outputImageFormat vdecChannelId skipFrame outMode vdecResizeWidth "
     "vdecResizeHeight outPicWidthMax outPicHeightMax"},
    {"mxpi_imagedecoder", mx_imagedecoder, 1, 1,
     PROCESSOR "parentName outputDataFormat dataType imageFormat formatAdaptation"},
    {"mxpi_imageresize", mx_resize, 1, 1, PROCESSOR RESIZE "removeParentData"},
    {"mxpi_imagecrop", mx_crop, 2, 1,
     PROCESSOR RESIZE
     "dataSourceImage leftExpandRatio upExpandRatio rightExpandRatio "
     "downExpandRatio autoDetectFrame cropPointx0 cropPointy0 cropPointx1 cropPointy1"},
    {"mxpi_opencvcentercrop", mx_center_crop, 1, 1, "cropWidth cropHeight"},
    {"mxpi_imagenormalize", mx_normalize, 1, 1, "alpha beta dataType format processType"},
    {"mxpi_tensorinfer", mx_infer, MANY, 1,
     INFER "singleBatchInfer outputHasBatchDim skipModelCheck"},
    {"mxpi_modelinfer", mx_infer, 1, 1,
     INFER LIBRARY "parentName tensorFormat pictureCropName checkImageAlignInfo"},
    {"mxpi_classpostprocessor", mx_postprocessor, 1, 1, POSTPROCESSOR},
    {"mxpi_objectpostprocessor", mx_postprocessor, 1, 1, POSTPROCESSOR GEOMETRY},
    {"mxpi_semanticsegpostprocessor", mx_postprocessor, 1, 1, POSTPROCESSOR GEOMETRY},
    {"mxpi_textobjectpostprocessor", mx_postprocessor, 1, 1, POSTPROCESSOR GEOMETRY},
    {"mxpi_keypointpostprocessor", mx_postprocessor, 1, 1, POSTPROCESSOR GEOMETRY},
    {"mxpi_textgenerationpostprocessor", mx_postprocessor, 1, 1, POSTPROCESSOR},
    {"mxpi_dataserialize", mx_serialize, 1, 1, "outputDataKeys eraseHeaderVecFlag"},
    {"mxpi_dumpdata", mx_dump, 1, 1,
     "requiredMetaDataKeys filterMetaDataKeys location dumpMemoryData"},
    {"mxpi_imageencoder", mx_imageencoder, 1, 1, "parentName encodeLevel"},
    {"mxpi_videoencoder", mx_videoencoder, 1, 1,
     "iFrameInterval fps imageWidth imageHeight inputFormat outputFormat srcRate maxBitRate rcMode "
     "ipProp"},
    {"mxpi_skipframe", mx_skipframe, 1, 1, "frameNum"},
    {"mxpi_parallel2serial", mx_merge, MANY, 1, "removeParentData"},
    {"mxpi_distributor", mx_distributor, 1, MANY, "classIds channelIds distributeAll"},
    {"mxpi_objectselector", mx_selector, 1, 1, "FirstDetectionFilter"},
    {"mxpi_motsimplesort", mx_tracker, 2, 1, TRACKER},
    {"mxpi_motsimplesortV2", mx_tracker, 2, 1, TRACKER},
    {"mxpi_object2osdinstances", mx_osd_instances, 1, 1,
     "colorMap fontFace fontScale fontThickness fontLineType rectThickness rectLineType "
     "createText"},
    {"mxpi_opencvosd", mx_osd, 2, 1, "dataSourceImage dataSourceOsd"},
};

static const struct mx_factory *find_factory(fv_report *report, const fv_value *name,
                                             const fv_value *props)
{
    const size_t prefix = g_str_has_prefix(name->text, "mxpi_") ? strlen("mxpi_") : 0;
    const char *fix = prefix
                          ? "import the file without it, and add it as a plugin of your own"
                          : "import the file without it, and add it as a plugin or in a 'gst' step";
    g_autoptr(GPtrArray) near = g_ptr_array_new();
    for (size_t i = 0; i < G_N_ELEMENTS(factories); i++) {
        const char *known = factories[i].name;
        if (strcmp(known, name->text) == 0)
            return &factories[i];
        /* Their long names are so alike that a slip has to keep the length and the start. */
        if (ABS((int)strlen(known) - (int)strlen(name->text)) <= 1 &&
            g_ascii_strncasecmp(known, name->text, prefix + 3) == 0)
            g_ptr_array_add(near, (char *)known);
    }
    const fv_value *library = mx_get((struct mx_settings){report, props}, "postProcessLibPath");
    fv_report_error(report, name->place, "Fovea has no counterpart of the element '%s'%s%s; %s",
                    name->text, library ? " with " : "", library ? library->text : "",
                    fv_closest_word(name->text, near) ? fv_report_suggest(report, name->text, near)
                                                      : fix);
    return NULL;
}

static void check_keys(fv_report *report, const struct mx_element *element, const fv_value *map)
{
    const struct mx_factory *factory = element->factory;
    const bool huaweis = g_str_has_prefix(factory->name, "mxpi_");
    g_autofree char *all = g_strjoin(" ", huaweis ? COMMON : "name", factory->properties, NULL);
    g_auto(GStrv) words = g_strsplit(g_strstrip(all), " ", -1);
    g_autoptr(GPtrArray) properties = fv_words((const char *const *)words);
    g_autofree char *owner = g_strdup_printf("Fovea's %s", factory->name);
    fv_value_check_keys(report, element->props.map, properties, owner, "property");
    /* mxVision lets GStreamer's own elements have any key, and files rely on it. */
    g_autoptr(GPtrArray) keys =
        fv_words(FV_CHOICES("factory", "props", "next", "nextMeta", "former"));
    if (huaweis)
        fv_value_check_keys(report, map, keys, "an element", "key");
}

static struct mx_element *read_element(fv_report *report, const fv_value *name, const fv_value *map)
{
    const fv_value *factory = mx_get((struct mx_settings){report, map}, "factory");
    const fv_value *props = fv_value_get(map, "props");
    struct mx_element *element = FV_ARENA_NEW(report->arena, struct mx_element, 1);
    *element = (struct mx_element){.name = name, .props = {report, props}};
    if (!factory)
        fv_report_error(report, name->place, "'%s' has no factory; add \"factory\": \"...\"",
                        name->text);
    else if ((element->factory = find_factory(report, factory, props)))
        check_keys(report, element, map);
    if (!fv_value_is_blank(props))
        fv_value_expect(report, props, FV_VALUE_MAP, "'props'", "an object");
    return element;
}

/* "name" or "name:port". */
static struct mx_element *find_target(fv_report *report, GHashTable *by_name, const fv_value *text,
                                      size_t *port)
{
    if (!fv_value_expect(report, text, FV_VALUE_TEXT, "a link", "an element's name"))
        return NULL;
    const char *colon = strchr(text->text, ':');
    g_autofree char *name = g_strndup(text->text, strcspn(text->text, ":"));
    guint64 number = 0;
    struct mx_element *target = g_hash_table_lookup(by_name, name);
    if (!target) {
        g_autofree const char **all = (const char **)g_hash_table_get_keys_as_array(by_name, NULL);
        g_autoptr(GPtrArray) names = fv_words(all);
        fv_report_error(report, text->place, "this stream has no element '%s'; %s", name,
                        fv_report_suggest(report, name, names));
        return NULL;
    }
    if (!target->factory)
        return NULL;
    if ((colon && !g_ascii_string_to_unsigned(colon + 1, 10, 0, MANY, &number, NULL)) ||
        number >= target->factory->most_inputs) {
        fv_report_error(report, text->place, "'%s' has no such input port; %s takes %zu at most",
                        name, target->factory->name, target->factory->most_inputs);
        return NULL;
    }
    *port = number;
    return target;
}

static void link_to(fv_report *report, struct mx_element *target, size_t port, struct mx_link link,
                    fv_place place)
{
    if (!target->inputs)
        target->inputs = FV_ARENA_NEW(report->arena, struct mx_link, target->factory->most_inputs);
    if (target->inputs[port].from)
        fv_report_error(report, place, "'%s' also leads to port %zu of '%s'; give each its own",
                        target->inputs[port].from->name->text, port, target->name->text);
    target->inputs[port] = link;
    target->input_count = MAX(target->input_count, port + 1);
}

static void read_links(fv_report *report, GHashTable *by_name, struct mx_element *element,
                       const fv_value *next, bool names_source)
{
    const bool several = next && next->kind == FV_VALUE_LIST;
    const size_t count = several ? next->count : !fv_value_is_blank(next);
    for (size_t i = 0, port = 0; next && i < count; i++) {
        const fv_value *text = several ? next->items[i] : next;
        struct mx_element *target = find_target(report, by_name, text, &port);
        if (target && names_source)
            target->forced_source = mx_text(report->arena, text, element->name->text);
        else if (target)
            link_to(report, target, port, (struct mx_link){element, i}, text->place);
    }
    if (names_source || !element->factory)
        return;
    element->output_count = count;
    const size_t most = element->factory->most_outputs;
    if (next && count > most)
        fv_report_error(report, next->place, "%s leads to at most %zu; branch with a tee",
                        element->factory->name, most);
    else if (most && !count)
        fv_report_error(report, element->name->place,
                        "'%s' leads nowhere; give it a 'next', such as a fakesink",
                        element->name->text);
}

static void check_inputs(fv_report *report, const struct mx_element *element)
{
    const size_t needed = element->factory->most_inputs ? MAX(element->input_count, 1) : 0;
    for (size_t port = 0; port < needed; port++) {
        if (!element->inputs || !element->inputs[port].from)
            fv_report_error(report, element->name->place,
                            "nothing leads to port %zu of '%s'; name it in another's 'next'", port,
                            element->name->text);
    }
}

/* `done` maps an element to whether it is in `ordered` yet. */
static void visit(fv_report *report, struct mx_element *element, GHashTable *done,
                  GPtrArray *ordered)
{
    void *finished;
    if (g_hash_table_lookup_extended(done, element, NULL, &finished)) {
        if (!finished)
            fv_report_error(report, element->name->place,
                            "the links from '%s' lead back to it; correct a 'next'",
                            element->name->text);
        return;
    }
    g_hash_table_insert(done, element, NULL);
    for (size_t i = 0; i < element->input_count; i++)
        visit(report, element->inputs[i].from, done, ordered);
    g_hash_table_insert(done, element, element);
    g_ptr_array_add(ordered, element);
}

GPtrArray *mx_elements_read(fv_report *report, const fv_value *stream)
{
    if (!fv_value_expect(report, stream, FV_VALUE_MAP, "a stream", "an object of elements"))
        return NULL;
    if (stream->count > MAX_ELEMENTS) {
        fv_report_error(report, stream->place, "a stream has at most %d elements; split it",
                        MAX_ELEMENTS);
        return NULL;
    }
    const size_t errors_before = report->error_count;
    g_autoptr(GHashTable) by_name = g_hash_table_new(g_str_hash, g_str_equal);
    g_autofree struct mx_element **written = g_new0(struct mx_element *, stream->count);
    for (size_t i = 0; i < stream->count; i++) {
        if (strcmp(stream->keys[i]->text, "stream_config") == 0)
            continue;
        written[i] = read_element(report, stream->keys[i], stream->items[i]);
        g_hash_table_insert(by_name, (char *)stream->keys[i]->text, written[i]);
    }
    for (size_t i = 0; i < stream->count; i++) {
        if (!written[i])
            continue;
        read_links(report, by_name, written[i], fv_value_get(stream->items[i], "next"), false);
        read_links(report, by_name, written[i], fv_value_get(stream->items[i], "nextMeta"), true);
    }
    const bool linked = report->error_count == errors_before;
    for (size_t i = 0; linked && i < stream->count; i++) {
        if (written[i])
            check_inputs(report, written[i]);
    }
    g_autoptr(GHashTable) done = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) ordered = g_ptr_array_new();
    for (size_t i = 0; report->error_count == errors_before && i < stream->count; i++) {
        if (written[i])
            visit(report, written[i], done, ordered);
    }
    return report->error_count == errors_before ? g_steal_pointer(&ordered) : NULL;
}
