/* A packet's events, classes, shapes and class map, and an object's attributes. Each is a copy of
 * what a plugin gave, which never changes and is shared among branches. */
#ifndef FOVEA_DATA_NOTES_H
#define FOVEA_DATA_NOTES_H

#include <fovea/packet.h>

#include <glib.h>

/* All of these take NULL. */
const char *fv_text_new(const char *text);
const char *fv_text_ref(const char *text);
void fv_text_unref(const char *text);
const void *fv_note_ref(const void *note);
void fv_note_unref(const void *note);

GPtrArray *fv_note_list_new(void);

FV_MUST_CHECK fv_status fv_attribute_note(const fv_attribute *given, const fv_attribute **note);

#endif
