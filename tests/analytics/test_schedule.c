#include "analytics/schedule.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

static bool holds(const char *text, const char *zone_name, const char *instant)
{
    struct schedule schedule = {0};
    g_autoptr(GTimeZone) zone = NULL;
    g_autoptr(GDateTime) time = g_date_time_new_from_iso8601(instant, NULL);
    assert_int_equal(schedule_add(&schedule, text), FV_OK);
    assert_int_equal(schedule_find_zone(zone_name, &zone), FV_OK);
    return schedule_holds(&schedule, zone, (double)g_date_time_to_unix(time));
}

/* 2026-01-05 was a Monday. */
static void test_a_night_belongs_to_the_day_on_which_it_begins(void **state G_GNUC_UNUSED)
{
    static const char nights[] = "Mon - Friday 18:00\u20138:00";
    assert_false(holds(nights, "UTC", "2026-01-05T07:00:00Z"));
    assert_false(holds(nights, "UTC", "2026-01-05T17:59:59Z"));
    assert_true(holds(nights, "UTC", "2026-01-05T18:00:00Z"));
    assert_true(holds(nights, "UTC", "2026-01-10T07:59:59Z"));
    assert_false(holds(nights, "UTC", "2026-01-10T08:00:00Z"));
    assert_false(holds(nights, "UTC", "2026-01-10T19:00:00Z"));
    assert_true(holds("sun 22:00-06:00", "UTC", "2026-01-05T05:00:00Z"));
    assert_true(holds("sat-mon,wed", "UTC", "2026-01-05T23:59:59Z"));
    assert_false(holds("sat-mon,wed", "UTC", "2026-01-06T00:00:00Z"));
    assert_true(holds("mon", "Asia/Tokyo", "2026-01-04T15:00:00Z"));
}

/* In the EU, clocks change at 01:00 UTC on the last Sundays of March and October. */
static void test_it_follows_the_clock_on_the_wall(void **state G_GNUC_UNUSED)
{
    static const char night[] = "22:00-06:00", berlin[] = "Europe/Berlin";
    assert_true(holds(night, berlin, "2026-03-28T04:30:00Z"));
    assert_true(holds(night, berlin, "2026-03-29T03:59:00Z"));
    assert_false(holds(night, berlin, "2026-03-29T04:00:00Z"));
    assert_true(holds("02:00-03:00", berlin, "2026-10-25T00:30:00Z"));
    assert_true(holds("02:00-03:00", berlin, "2026-10-25T01:30:00Z"));
    assert_false(holds("02:00-03:00", berlin, "2026-10-25T02:00:00Z"));
}

static void test_what_could_mean_something_else_is_refused(void **state G_GNUC_UNUSED)
{
    static const char *const texts[] = {"",           "9-5",         "9:00-5:00pm", "mon tue",
                                        "mon-",       "mondays",     "8:00-8:00",   "24:00-01:00",
                                        "8:60-10:00", "08:00-24:01", "mon 08:00"};
    for (size_t i = 0; i < G_N_ELEMENTS(texts); i++)
        assert_int_equal(schedule_add(&(struct schedule){0}, texts[i]), FV_INVALID);
    static const char *const zones[] = {"UTC+2", "CEST", "Europe/Atlantis", "/etc/localtime"};
    for (size_t i = 0; i < G_N_ELEMENTS(zones); i++)
        assert_int_equal(schedule_find_zone(zones[i], &(GTimeZone *){NULL}), FV_INVALID);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_a_night_belongs_to_the_day_on_which_it_begins),
        cmocka_unit_test(test_it_follows_the_clock_on_the_wall),
        cmocka_unit_test(test_what_could_mean_something_else_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
