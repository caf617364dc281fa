/* Which build of ONNX Runtime to load, and NVIDIA's libraries under it.
 *
 * A GPU runtime is a folder laid out as pip installs the makers' wheels: onnxruntime/capi,
 * nvidia/NAME/lib and perhaps tensorrt_libs. */
#ifndef FOVEA_ENGINES_LIBRARIES_H
#define FOVEA_ENGINES_LIBRARIES_H

#include <fovea/engine.h>

/* For g_free(): the user's; or a GPU runtime's, where there is a driver; or the CPU's. */
char *ort_library_path(void);

/* The providers have no run path, so they find the wheels' libraries only if those are loaded.
 * Whatever is not there is left to the system's. `library` is what the first gave. */
void ort_preload(const char *library, fv_provider provider);

#endif
