/* A model card's keys, for the reference and the schema. Not installed, and free to change. */
#ifndef FOVEA_PRIVATE_CARD_KEYS_H
#define FOVEA_PRIVATE_CARD_KEYS_H

#include <fovea/property.h>

FV_BEGIN_DECLS

typedef enum fv_card_section {
    FV_CARD_ABOUT,   /* at the top of a card */
    FV_CARD_RUNNING, /* there, or beside a step's `model` */
    FV_CARD_INPUT,
} fv_card_section;

FV_API const fv_property_list *fv_card_keys(fv_card_section section);

FV_END_DECLS

#endif
