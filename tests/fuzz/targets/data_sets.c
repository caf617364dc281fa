/* The labels of a data set with one picture, a.jpg: YOLO's or DOTA's rows in the first part, and a
 * data.yaml, Pascal VOC's a.xml or COCO's labels.json in further ones. */
#include "fuzz.h"

#include "measure/dataset.h"

static void check(const dataset_t *dataset)
{
    FUZZ_REQUIRE(dataset->sizes->len == dataset->paths->len);
    for (guint i = 0; i < dataset->truths->len; i++) {
        const struct annotation *truth = &g_array_index(dataset->truths, struct annotation, i);
        FUZZ_REQUIRE(truth->picture < dataset->paths->len);
        FUZZ_REQUIRE(truth->class_id < dataset->classes->len);
        FUZZ_REQUIRE(truth->width >= 0 && truth->height >= 0);
    }
}

void fuzz_data_sets(const uint8_t *bytes, size_t size)
{
    g_autoptr(GArray) parts = fuzz_split(bytes, size);
    fuzz_write_parts(parts, "a.txt");
    fuzz_write("a.jpg", "", 0);
    g_autofree char *folder = g_get_current_dir();
    /* The fence keeps folders from being searched for, so each reader is told where to look. */
    struct dataset_options options = {.images = folder, .skip_missing = true};
    for (; options.outlines <= OUTLINE_CORNERS; options.outlines++) {
        for (const char *const *path = FV_CHOICES(".", "data.yaml", "labels.json"); *path; path++) {
            g_autoptr(dataset_t) dataset = NULL;
            if (dataset_load(*path, &options, &dataset) == FV_OK)
                check(dataset);
        }
    }
    options.outlines = OUTLINE_NONE;
    g_autoptr(dataset_t) voc = dataset_new();
    if (dataset_read_voc(voc, folder, folder, &options) == FV_OK)
        check(voc);
}
