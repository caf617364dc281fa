/* Tells which kind a dataset is, and has it read. */
#include "measure/dataset.h"

/* The COCO file in a folder, if it has one. */
static fv_status find_coco_file(const char *folder, const char *split, char **path)
{
    g_autofree char *of_split = g_strdup_printf("{annotations/,}*%s*.json", split);
    g_autofree char *of_boxes = g_strdup_printf("annotations/instances_%s*.json", split);
    g_autofree char *inside = g_strdup_printf("%s*/_annotations.coco.json", split);
    for (const char *const *pattern =
             FV_CHOICES("{labels,annotations,_annotations.coco}.json", of_boxes, inside, of_split,
                        "{annotations/,}*.json");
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

    g_autoptr(GPtrArray) signs_of_yolo =
        dataset_glob(path, "{labels/,data.y*ml,dataset.y*ml,classes.txt,*.names}");
    g_autofree char *coco = NULL;
    if (signs_of_yolo->len == 0)
        FV_TRY(find_coco_file(path, options->split ? options->split : "val", &coco));
    if (coco)
        fv_log(FV_LOG_INFO, "the labels are %s", coco);
    return coco ? dataset_read_coco(dataset, coco, options)
                : dataset_read_yolo(dataset, path, options);
}

fv_status dataset_load(const char *path, const struct dataset_options *options, dataset_t **result)
{
    g_autoptr(dataset_t) dataset = dataset_new();
    FV_TRY(read_any(dataset, path, options));
    if (dataset->truths->len == 0)
        return fv_fail(FV_INVALID,
                       "%s has no labelled box; give a COCO JSON file, a data.yaml, or a folder "
                       "with images/ and labels/",
                       path);
    *result = g_steal_pointer(&dataset);
    return FV_OK;
}
