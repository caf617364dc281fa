#include "engines/openvino/library.h"

#include <glib.h>

struct openvino ov;

fv_status openvino_check(ov_status_e outcome)
{
    if (outcome == OK)
        return FV_OK;
    const char *message = ov.get_last_err_msg();
    /* The cause follows a line for each place in OpenVINO's source that passed it on. */
    g_auto(GStrv) lines = g_strsplit(message ? message : "", "\n", -1);
    ov.free(message);
    g_autoptr(GString) cause = g_string_new(NULL);
    for (char **line = lines; *line; line++) {
        if (*g_strstrip(*line) && !g_str_has_prefix(*line, "Exception from "))
            g_string_append_printf(cause, "%s%s", cause->len ? " " : "", *line);
    }
    return cause->len ? fv_fail(FV_FAILED, "%s", cause->str)
                      : fv_fail(FV_FAILED, "OpenVINO gave the status %d", outcome);
}

fv_status openvino_open(void)
{
    static const struct {
        const char *name;
        void *field;
    } functions[] = {
#define OV_ROW(name) {"ov_" #name, &ov.name},
        OV_FUNCTIONS(OV_ROW)};
    static GMutex lock;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&lock);
    if (ov.path)
        return FV_OK;
    g_autofree char *path = fv_module_path(OPENVINO_LIBRARY);
    for (size_t i = 0; i < G_N_ELEMENTS(functions); i++) {
        if (fv_load_symbol(path, functions[i].name, functions[i].field) != FV_OK)
            return fv_fail(FV_FAILED, "cannot load OpenVINO: %s; install Fovea again",
                           fv_error_message());
    }
    OV_TRY(ov.core_create(&ov.core));
    ov.path = g_steal_pointer(&path);
    return FV_OK;
}
