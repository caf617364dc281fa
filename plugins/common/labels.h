#ifndef FOVEA_COMMON_LABELS_H
#define FOVEA_COMMON_LABELS_H

#include <fovea/property.h>

#include <glib.h>

#define NUMBER_SIZE 16

/* Of an object that is there, but whose class could not be judged. */
#define LABEL_UNKNOWN "unknown"

/* A class with no label goes by its number. */
static inline const char *label_of(fv_texts labels, int32_t class_id, char number[NUMBER_SIZE])
{
    if ((size_t)class_id < labels.count && *labels.items[class_id])
        return labels.items[class_id];
    g_snprintf(number, NUMBER_SIZE, "%d", class_id);
    return number;
}

#endif
