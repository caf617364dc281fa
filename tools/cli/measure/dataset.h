/* Pictures with the boxes that are truly in them. */
#ifndef FOVEA_CLI_MEASURE_DATASET_H
#define FOVEA_CLI_MEASURE_DATASET_H

#include "cli.h"
#include "measure/outline.h"

#define PICTURE_NAME "\\.(jpe?g|jpe|jfif|mpo|png|webp|gif|hei[cf]|avif|jp2|j2k|bmp|tiff?|p[nbgp]m)$"

enum {
    MAX_SET_CLASSES = 1000000,
};

/* A true box, or one that was found. */
struct annotation {
    guint picture, class_id;
    double x, y, width, height;
    double area; /* that decides whether it is small, medium or large; NaN if unknown */
    double score;
    bool crowd;
    bool ignored;                  /* it need not be found, and what matches it is not wrong */
    const struct outline *outline; /* of the kind that was asked for, or NULL; its list's */
};

bool annotation_has_keypoints(const struct annotation *truth);

struct picture_size {
    int32_t width, height; /* 0 if unknown */
};

typedef struct dataset {
    GPtrArray *paths;    /* of the pictures */
    GArray *sizes;       /* one for each */
    GPtrArray *classes;  /* their names */
    GArray *truths;      /* of `struct annotation` */
    GPtrArray *outlines; /* owns theirs */
    bool fractions;      /* the truths are in fractions of their pictures, and have no area */
    bool numbered;       /* the classes have only their numbers for names */
} dataset_t;

struct dataset_options {
    const char *images;         /* the folder of a COCO file's pictures; NULL to look for it */
    const char *split;          /* the part of a set to use; NULL for the validation part */
    bool skip_missing;          /* leave out the pictures that are not there, rather than refuse */
    enum outline_kind outlines; /* what to read of each object, beyond its box */
    bool unlabelled;            /* a folder of pictures alone will do */
};

dataset_t *dataset_new(void);
void dataset_free(dataset_t *dataset);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(dataset_t, dataset_free)

/* dataset_load.c: `path` is a COCO JSON file, a YOLO data.yaml, or a folder with those, or Pascal
 * VOC's or DOTA's labels. */
fv_status dataset_load(const char *path, const struct dataset_options *options, dataset_t **result);

/* For the readers of each kind. */
fv_status dataset_read_coco(dataset_t *dataset, const char *path,
                            const struct dataset_options *options);
fv_status dataset_read_yolo(dataset_t *dataset, const char *path,
                            const struct dataset_options *options);

/* `folder`, of the XML files, is what the first has found under `root`; NULL if there are none. */
char *dataset_find_voc(const char *root, const char *split);
fv_status dataset_read_voc(dataset_t *dataset, const char *root, const char *folder,
                           const struct dataset_options *options);

void dataset_add_picture(dataset_t *dataset, const char *path, struct picture_size size);
void dataset_tell_unlabelled(const dataset_t *dataset, guint count);

/* The index of the class of that name, which may be new. */
guint dataset_add_class(dataset_t *dataset, const char *name);

/* With no blanks around them. */
fv_status dataset_read_lines(const char *path, GStrv *lines);

/* For comparing classes, so that "Traffic_light" is "traffic light". */
char *dataset_fold_name(const char *name);

/* The paths under `folder` that match a glob, sorted. */
GPtrArray *dataset_glob(const char *folder, const char *pattern);
char *dataset_first_match(const char *folder, const char *pattern);

/* Those at any depth whose names match a regular expression, in either case. */
GPtrArray *dataset_find_files(const char *folder, const char *expression);

/* Refuses, or with `skip_missing` only tells of, so many pictures that are not there. */
fv_status dataset_check_missing(const struct dataset_options *options, guint missing, guint total,
                                const char *example);

#endif
