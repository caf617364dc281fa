/* The Python in this process, and the calls to it. */
#ifndef FOVEA_PYTHON_INTERPRETER_H
#define FOVEA_PYTHON_INTERPRETER_H

#include "base/base.h"

#include <fovea-private/python.h>

/* Runs a file, and gives the steps and decoders that it defines. Unless the application is a Python
 * program, the first call starts an interpreter. */
FV_MUST_CHECK fv_status fv_python_load(const char *path, fv_module *module);

/* On the calling thread, which waits for the GIL. */
FV_MUST_CHECK fv_status fv_python_run(fv_python_call *call);

/* NULL for a decoder in C. */
const fv_python_definition *fv_python_definition_of_decoder(const fv_decoder *decoder);

#endif
