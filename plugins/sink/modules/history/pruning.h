/* Retention for a data folder: the oldest rows and files go, to keep within an age and a size. */
#ifndef FOVEA_HISTORY_PRUNING_H
#define FOVEA_HISTORY_PRUNING_H

#include "common/grace.h"
#include "database.h"

struct pruning {
    double given_age, given_bytes; /* NaN for the limit that the database has */
    bool serves;                   /* once a server has, only a server sets the limits */

    double max_age, max_bytes; /* 0 for no limit */
    double low_disk_bytes;     /* the size at which it stays while the disk is nearly full, or 0 */
    struct grace grace;
    bool told_of_size, told_of_grace;
    int64_t swept_day; /* on which counts and series were last looked at */
};

/* Does a little, in a transaction of its own. True if there is more to do. */
bool pruning_advance(struct pruning *self, struct database *database, const char *folder);

/* Of "seconds" or "bytes". */
double pruning_read_limit(struct database *database, const char *name);

/* What the database's rows and the files take together. */
int64_t pruning_total_bytes(struct database *database);

#endif
