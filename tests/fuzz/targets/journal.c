/* A job's journal: one that reads must take a further entry, and then read as before plus that. */
#include "fuzz.h"

#include "job/journal.h"

#define PATH "journal"

static fv_status read_journal(fv_journal **journal, json_t **fingerprint, json_t **entries)
{
    FUZZ_REQUIRE(fv_journal_open(PATH, journal) == FV_OK);
    return fv_journal_read(*journal, fingerprint, entries);
}

void fuzz_journal(const uint8_t *bytes, size_t size)
{
    fuzz_write(PATH, bytes, size);
    fv_journal *journal;
    json_auto_t *fingerprint = NULL, *entries = NULL;
    const bool usable =
        read_journal(&journal, &fingerprint, &entries) == FV_OK && json_array_size(entries) > 0;
    if (usable) {
        FUZZ_REQUIRE(fv_journal_keep(journal, json_array_size(entries)) == FV_OK);
        FUZZ_REQUIRE(fv_journal_add(journal, fingerprint, json_array_get(entries, 0)) == FV_OK);
        json_array_append(entries, json_array_get(entries, 0));
    }
    fv_journal_close(journal);
    if (!usable)
        return;
    json_auto_t *later_fingerprint = NULL, *later_entries = NULL;
    FUZZ_REQUIRE(read_journal(&journal, &later_fingerprint, &later_entries) == FV_OK);
    FUZZ_REQUIRE(json_equal(fingerprint, later_fingerprint) && json_equal(entries, later_entries));
    fv_journal_close(journal);
}
