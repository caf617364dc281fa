/* A writer's hidden list of its files, as a crash or an editor may leave it. */
#include "fuzz.h"

#include "sink/retention_list.h"

#include <string.h>

void fuzz_retention(const uint8_t *bytes, size_t size)
{
    fuzz_write("list", bytes, size);
    struct retention_list list;
    retention_list_open(&list, g_strdup("list"));
    FUZZ_REQUIRE(retention_list_append(&list, (struct listed_file){7, 1, "a\nb"}) == FV_OK);
    bool is_last = false;
    while (!is_last) {
        const struct listed_file *oldest = retention_list_peek(&list, &is_last);
        FUZZ_REQUIRE(oldest && (!is_last || strcmp(oldest->name, "a\nb") == 0));
        retention_list_pop(&list);
    }
    FUZZ_REQUIRE(list.bytes == 0);
    retention_list_clear(&list);
}
