/* How full a disk is. */
#ifndef FOVEA_COMMON_DISK_H
#define FOVEA_COMMON_DISK_H

#include <math.h>
#include <sys/statvfs.h>

/* The free space at `path`, as a share of the reserve that recordings leave to everything else: a
 * twentieth of the disk, or a gigabyte if that is less. Infinite if it is unknown. */
static inline double disk_reserve_left(const char *path)
{
    struct statvfs disk;
    if (statvfs(path, &disk) != 0 || disk.f_blocks == 0)
        return INFINITY;
    return (double)disk.f_bavail / fmin((double)disk.f_blocks / 20, 1e9 / (double)disk.f_frsize);
}

#endif
