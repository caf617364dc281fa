/* Choosing among the registry's engines, each an fv_engine. */
#ifndef FOVEA_MODEL_ENGINES_H
#define FOVEA_MODEL_ENGINES_H

#include "base/value.h"

#include <fovea/engine.h>

#define FV_DEFAULT_ENGINE "onnxruntime"

/* By the file's suffix. */
bool fv_engine_reads(const fv_engine *engine, const char *file);
bool fv_any_engine_reads(const GPtrArray *engines, const char *file);

/* The default engine, unless only another one reads the file. NULL if there is neither. */
const fv_engine *fv_engine_for(const GPtrArray *engines, const char *file);

/* The one that `engine` in a card's `keys` asks for or, if that is blank, fv_engine_for(), whose
 * faults are reported at `blame`. */
const fv_engine *fv_engine_choose(fv_report *report, const GPtrArray *engines, const fv_value *keys,
                                  const char *file, fv_place blame);

#endif
