/* How full a disk is. */
#ifndef FOVEA_COMMON_DISK_H
#define FOVEA_COMMON_DISK_H

#include <math.h>
#include <sys/statvfs.h>

struct disk {
    double free;    /* bytes; infinite if that is unknown */
    double reserve; /* that recordings leave to all else: a twentieth, and at most a gigabyte */
};

static inline struct disk disk_at(const char *path)
{
    struct statvfs about;
    if (statvfs(path, &about) != 0 || about.f_blocks == 0)
        return (struct disk){INFINITY, 1};
    const double block = (double)about.f_frsize;
    return (struct disk){(double)about.f_bavail * block,
                         fmin((double)about.f_blocks * block / 20, 1e9)};
}

/* The free space, as a share of the reserve. */
static inline double disk_reserve_left(const char *path)
{
    const struct disk disk = disk_at(path);
    return disk.free / disk.reserve;
}

#endif
