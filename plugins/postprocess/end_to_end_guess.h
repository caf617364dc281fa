/* Telling apart the exporters whose models give a box, a score and a class for each object. */
#ifndef FOVEA_PLUGINS_POSTPROCESS_END_TO_END_GUESS_H
#define FOVEA_PLUGINS_POSTPROCESS_END_TO_END_GUESS_H

#include <fovea/guess.h>

void end_to_end_guess(const fv_model_sample *sample, fv_guesses *guesses);

#endif
