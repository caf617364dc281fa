/* Tells which kind a dataset is, and has it read. */
#include "measure/dataset.h"

/* The COCO file in a folder, if it has one. */
static fv_status find_coco_file(const char *folder, const char *split, bool of_keypoints,
                                char **path)
{
    g_autofree char *of_split = g_strdup_printf("{annotations/,}*%s*.json", split);
    g_autofree char *of_task = g_strdup_printf(
        "annotations/%s_%s*.json", of_keypoints ? "person_keypoints" : "instances", split);
    g_autofree char *inside = g_strdup_printf("%s*/_annotations.coco.json", split);
    for (const char *const *pattern =
             FV_CHOICES("{labels,annotations,_annotations.coco}.json", of_task, inside, of_split,
                        "{annotations/,}*.json", "*/_annotations.coco.json");
         *pattern; pattern++) {
        g_autoptr(GPtrArray) found = dataset_glob(folder, *pattern);
        if (found->len > 1)
            return fv_fail(FV_INVALID, "%s has %u JSON files, such as %s; name the one to use",
                           folder, found->len, (char *)found->pdata[0]);
        if (found->len) {
            *path = g_strdup(found->pdata[0]);
            break;
        }
    }
    return FV_OK;
}

static fv_status read_any(dataset_t *dataset, const char *path,
                          const struct dataset_options *options)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return fv_fail(FV_INVALID, "there is no dataset %s", path);
    if (g_regex_match_simple("\\.json$", path, G_REGEX_CASELESS | G_REGEX_RAW, 0))
        return dataset_read_coco(dataset, path, options);

    /* A set that has been converted often keeps its XML files too. */
    g_autofree char *yolo = dataset_first_match(path, "{data.y*ml,dataset.y*ml,labels/{,*/}*.txt}");
    g_autofree char *voc = yolo ? NULL : dataset_find_voc(path, options->split);
    g_autoptr(GPtrArray) signs_of_yolo =
        dataset_glob(path, "{labels/,labelTxt/,data.y*ml,dataset.y*ml,classes.txt,*.names}");
    g_autofree char *coco = NULL;
    if (signs_of_yolo->len == 0)
        FV_TRY(find_coco_file(path, options->split ? options->split : "val",
                              options->outlines == OUTLINE_KEYPOINTS, &coco));
    if (coco)
        fv_log(FV_LOG_INFO, "the labels are %s", coco);
    return coco  ? dataset_read_coco(dataset, coco, options)
           : voc ? dataset_read_voc(dataset, path, voc, options)
                 : dataset_read_yolo(dataset, path, options);
}

/* Objects with no keypoints are usual, and need not be found. Any other must have its outline. */
static fv_status check_outlines(dataset_t *dataset, const char *path, enum outline_kind kind)
{
    static const char *const names[] = {[OUTLINE_MASK] = "polygon or mask",
                                        [OUTLINE_KEYPOINTS] = "keypoints",
                                        [OUTLINE_CORNERS] = "polygon of four corners"};
    guint lacking = 0, example = 0;
    for (guint i = 0; kind != OUTLINE_NONE && i < dataset->truths->len; i++) {
        struct annotation *truth = &g_array_index(dataset->truths, struct annotation, i);
        if (kind == OUTLINE_KEYPOINTS ? annotation_has_keypoints(truth) : truth->outline != NULL)
            continue;
        truth->ignored = true;
        example = lacking++ ? example : truth->picture;
    }
    if (lacking == dataset->truths->len)
        return fv_fail(FV_INVALID,
                       "no object of %s has its %s; give the labels that are for this task", path,
                       names[kind]);
    if (lacking && kind != OUTLINE_KEYPOINTS)
        return fv_fail(FV_INVALID, "%u of the %u objects of %s have no %s, such as one in %s",
                       lacking, dataset->truths->len, path, names[kind],
                       (char *)dataset->paths->pdata[example]);
    return FV_OK;
}

fv_status dataset_load(const char *path, const struct dataset_options *options, dataset_t **result)
{
    g_autoptr(dataset_t) dataset = dataset_new();
    FV_TRY(read_any(dataset, path, options));
    if (dataset->truths->len == 0 && !options->unlabelled)
        return fv_fail(FV_INVALID,
                       "%s has no labelled box; give a COCO JSON file, a data.yaml, or a folder "
                       "with images/ and labels/, or with Pascal VOC's XML files",
                       path);
    if (dataset->truths->len)
        FV_TRY(check_outlines(dataset, path, options->outlines));
    *result = g_steal_pointer(&dataset);
    return FV_OK;
}
