/* Starting Python in a process that has none. Nothing of Python is needed to build or link this. */
#ifndef FOVEA_PYTHON_EMBED_H
#define FOVEA_PYTHON_EMBED_H

#include "base/base.h"

/* Imports the package `fovea`, in an interpreter that lasts until the process exits. One thread
 * calls it at a time. */
FV_MUST_CHECK fv_status fv_python_embed(void);

/* After Python code has run, which may have loaded extensions: keeps the interpreter's end ahead of
 * their static destructors. */
void fv_python_renew_exit_handler(void);

#endif
