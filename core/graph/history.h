/* Recording in a packet what a step that hides things has to know of the steps before it. */
#ifndef FOVEA_GRAPH_HISTORY_H
#define FOVEA_GRAPH_HISTORY_H

#include "graph/graph.h"

/* Around each call of a step's `process`. */
void fv_history_before(const fv_graph *graph, const fv_step *step, fv_packet *packet);
void fv_history_after(const fv_step *step, fv_packet *packet, fv_status status);

/* In place of a step that hides things, for a frame that it has failed or not been given. Such a
 * frame is still recorded, and what was to be hidden may be anywhere in it. */
fv_status fv_history_black_out(fv_packet *packet);

/* Whether a step that makes objects gets them from tensors of this card's model. */
bool fv_step_reads_card(const fv_step *step, const fv_card *card);

/* As fv_node_reads(). */
bool fv_step_reads(const fv_step *step, const fv_inference *inference);

#endif
