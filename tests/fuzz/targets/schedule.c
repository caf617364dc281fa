/* The text of an alert's schedule. */
#include "fuzz.h"

#include "analytics/schedule.h"

#include <string.h>

void fuzz_schedule(const uint8_t *bytes, size_t size)
{
    g_autofree char *text = g_strndup((const char *)bytes, size);
    struct schedule schedule = {0};
    const bool accepted = schedule_add(&schedule, text ? text : "") == FV_OK;
    FUZZ_REQUIRE(accepted == (memchr(schedule.minutes, true, sizeof schedule.minutes) != NULL));
}
