#include "sink/retention_list.h"

#include "sink/whole_file.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SPARE_BYTES = 4096, /* of lines about deleted files, before they are worth clearing out */
};

/* Replaces `*file` with the next line's. False at the end. */
static bool read_line(FILE *list, struct listed_file *file, bool *is_torn)
{
    g_autofree char *line = NULL;
    for (size_t room = 0; list && getline(&line, &room, list) > 0;) {
        *is_torn = !g_str_has_suffix(line, "\n");
        line[strcspn(line, "\n")] = '\0';
        g_auto(GStrv) words = g_strsplit(line, " ", 3);
        if (g_strv_length(words) < 3 || g_str_has_suffix(line, "\\"))
            continue;
        g_free(file->name);
        *file =
            (struct listed_file){CLAMP(g_ascii_strtoll(words[0], NULL, 10), -1, INT64_C(1) << 42),
                                 g_ascii_strtoll(words[1], NULL, 10), g_strcompress(words[2])};
        return true;
    }
    return false;
}

void retention_list_open(struct retention_list *self, char *path)
{
    *self = (struct retention_list){.path = path};
    FILE *list = fopen(path, "re");
    if (!list)
        return;
    while (read_line(list, &self->newest, &self->is_torn))
        self->bytes += MAX(self->newest.size, 0);
    self->length = ftell(list);
    fclose(list);
}

void retention_list_clear(struct retention_list *self)
{
    g_free(self->path);
    g_free(self->newest.name);
    g_free(self->oldest.name);
}

fv_status retention_list_append(struct retention_list *self, struct listed_file file)
{
    g_autofree char *name = g_strescape(file.name, NULL);
    g_autofree char *line = g_strdup_printf("%s%" G_GINT64_FORMAT " %" G_GINT64_FORMAT " %s\n",
                                            self->is_torn ? "\n" : "", file.size, file.stamp, name);
    FILE *list = fopen(self->path, "ae");
    const bool written = list && fputs(line, list) >= 0 && fflush(list) == 0;
    const long length = written ? ftell(list) : self->length;
    self->is_torn = !list || fclose(list) != 0 || !written;
    if (self->is_torn)
        return fv_fail(FV_FAILED, "can't write %s: %s", self->path, g_strerror(errno));
    /* Someone has deleted it, perhaps with all of the files. */
    if (length < self->length + (long)strlen(line)) {
        self->head = self->bytes = 0;
        g_clear_pointer(&self->oldest.name, g_free);
    }
    self->length = length;
    self->bytes += MAX(file.size, 0);
    g_autofree char *earlier = self->newest.name;
    self->newest = (struct listed_file){file.size, file.stamp, g_strdup(file.name)};
    return FV_OK;
}

const struct listed_file *retention_list_peek(struct retention_list *self, bool *is_last)
{
    FILE *list = self->oldest.name || self->head >= self->length ? NULL : fopen(self->path, "re");
    if (list) {
        bool found = fseek(list, self->head, SEEK_SET) == 0, is_torn;
        while (found && (found = read_line(list, &self->oldest, &is_torn)) &&
               self->oldest.size == UNFINISHED)
            continue;
        self->next = ftell(list);
        fclose(list);
        if (!found)
            g_clear_pointer(&self->oldest.name, g_free);
    }
    *is_last = self->next >= self->length;
    return self->oldest.name ? &self->oldest : NULL;
}

static void clear_out(struct retention_list *self)
{
    g_autoptr(GMappedFile) old = g_mapped_file_new(self->path, FALSE, NULL);
    const long length = old ? (long)g_mapped_file_get_length(old) : -1;
    if (length < self->head ||
        whole_file_save(self->path, g_mapped_file_get_contents(old) + self->head,
                        length - self->head, true) != FV_OK)
        return;
    self->length = length - self->head;
    self->head = 0;
}

void retention_list_pop(struct retention_list *self)
{
    self->bytes = MAX(self->bytes - self->oldest.size, 0);
    g_clear_pointer(&self->oldest.name, g_free);
    self->head = self->next;
    if (self->head > self->length / 2 + SPARE_BYTES)
        clear_out(self);
}
