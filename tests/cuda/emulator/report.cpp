/* Counts what was asked of the devices, and writes it at exit to FOVEA_EMULATOR_REPORT. */
#include "emulator.h"

#include <cinttypes>
#include <cstdio>

namespace emulator
{
counters counted;

__attribute__((destructor)) static void write_report()
{
    const char *path = getenv("FOVEA_EMULATOR_REPORT");
    if (!path)
        return;
    const guard held(lock);
    const std::pair<const char *, uint64_t> rows[] = {
        {"uploads", counted.uploads.count},     {"upload_bytes", counted.uploads.bytes},
        {"downloads", counted.downloads.count}, {"download_bytes", counted.downloads.bytes},
        {"copies", counted.copies.count},       {"copy_bytes", counted.copies.bytes},
        {"launches", counted.launches},         {"allocations", counted.allocations},
        {"releases", counted.releases},         {"pinned_allocations", counted.pinned_allocations},
    };
    FILE *file = fopen(path, "w");
    if (!file)
        fail("can't write %s", path);
    fputs("{\"emulated\": true", file);
    for (const auto &[name, value] : rows)
        fprintf(file, ", \"%s\": %" PRIu64, name, value);
    fputs("}\n", file);
    fclose(file);
}
} // namespace emulator

/* For the kernel check, which finds it by name. */
extern "C" __attribute__((visibility("default"))) uint64_t fv_emulated_launches()
{
    const emulator::guard held(emulator::lock);
    return emulator::counted.launches;
}
