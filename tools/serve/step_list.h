/* A stream's steps, and which of them a request may change. */
#ifndef FOVEA_SERVE_STEP_LIST_H
#define FOVEA_SERVE_STEP_LIST_H

#include "context.h"

/* The plugins whose steps a request may add, rename and remove, in the order in which they run. */
#define ADDABLE_PLUGINS FV_CHOICES("ignore", "lines", "zones", "bays", "alert")

struct step {
    const char *name;
    fv_step_info info;
    json_t *details;          /* from fv_pipeline_step_to_json() */
    const struct step *hider; /* a later one, such as `blur`, that goes by this one's results */
};

typedef struct step_list {
    fv_pipeline *pipeline;
    struct step *items;
    size_t count;
    bool hiding_uses_events; /* or the attributes that zones give */
} step_list;

step_list *step_list_new(const fv_pipeline *pipeline, size_t stream);
void step_list_free(step_list *self);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(step_list, step_list_free)

/* NULL if there is none. */
const struct step *step_list_find(const step_list *self, const char *name);
const struct step *step_input(const step_list *self, const struct step *step, size_t index);

bool step_is(const struct step *step, const char *plugin);
bool step_hides(const struct step *step);

/* Whether it finds, follows or judges objects. */
bool step_is_analysis(const struct step *step);

/* Whether the plugin only raises events about tracks, and leaves the objects as they are. */
bool plugin_only_watches(const char *plugin);

/* Why no request may change the step; or put a step of `plugin` after it; or else NULL. */
char *step_lock(const step_list *self, const struct step *step);
char *step_lock_after(const step_list *self, const struct step *step, const char *plugin);

bool step_is_fixed(const struct step *step, const char *key);

/* Whether the file or an edit sets it. */
bool step_is_given(const struct step *step, const char *key);
bool step_is_removable(const step_list *self, const struct step *step);

/* A property's value, or NULL. */
const json_t *step_value(const struct step *step, const char *property);

/* The item of that `name` in a list, or NULL. */
json_t *find_named(const json_t *list, const char *name);

/* Whether a request may give a value to this property, of a step of that plugin. */
bool property_is_editable(const char *plugin, const json_t *property);

/* The `help` and `properties` of an addable plugin, as the caller's own; NULL for any other. */
json_t *describe_addable(const char *plugin);

#endif
