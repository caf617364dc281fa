#include "base/report.h"

#include "base/base.h"

#include <string.h>

enum {
    MAX_PROBLEMS = 100,
    MAX_WORD = 64,
    MAX_LISTED_WORDS = 30,
};

struct problem {
    fv_place place;
    bool is_error;
    const char *message;
};

fv_report *fv_report_new(void)
{
    fv_report *report = g_new0(fv_report, 1);
    report->arena = fv_arena_new();
    report->problems = g_array_new(FALSE, FALSE, sizeof(struct problem));
    report->files = g_ptr_array_new_with_free_func(g_free);
    report->labels = g_hash_table_new(g_str_hash, g_str_equal);
    report->guesses = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    return report;
}

void fv_report_free(fv_report *report)
{
    fv_arena_unref(report->arena);
    g_array_unref(report->problems);
    g_ptr_array_unref(report->files);
    g_hash_table_unref(report->labels);
    g_hash_table_unref(report->guesses);
    g_free(report);
}

static int by_place(const void *left, const void *right)
{
    const fv_place *a = &((const struct problem *)left)->place;
    const fv_place *b = &((const struct problem *)right)->place;
    const int files = strcmp(a->file, b->file);
    if (files)
        return files;
    return a->line != b->line ? a->line - b->line : a->column - b->column;
}

G_GNUC_PRINTF(4, 0)
static void add(fv_report *report, fv_place place, bool is_error, const char *format,
                va_list arguments)
{
    report->error_count += is_error;
    if (report->problems->len == MAX_PROBLEMS)
        return;
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    struct problem problem = {place, is_error, message};
    /* Each copy of a stream finds the same mistakes. */
    for (guint i = 0; i < report->problems->len; i++) {
        const struct problem *known = &g_array_index(report->problems, struct problem, i);
        if (by_place(known, &problem) == 0 && strcmp(known->message, message) == 0)
            return;
    }
    problem.message = fv_arena_take(report->arena, g_steal_pointer(&message));
    g_array_append_val(report->problems, problem);
}

void fv_report_error(fv_report *report, fv_place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(report, place, true, format, arguments);
    va_end(arguments);
}

void fv_report_warning(fv_report *report, fv_place place, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    add(report, place, false, format, arguments);
    va_end(arguments);
}

bool fv_report_excuses(fv_report *report, const char *path)
{
    const bool excused = report->no_models && !g_file_test(path, G_FILE_TEST_EXISTS);
    report->excused_count += excused;
    return excused;
}

bool fv_report_has_error_at(const fv_report *report, fv_place place)
{
    const struct problem wanted = {.place = place};
    for (guint i = 0; i < report->problems->len; i++) {
        const struct problem *known = &g_array_index(report->problems, struct problem, i);
        if (known->is_error && by_place(known, &wanted) == 0)
            return true;
    }
    return false;
}

fv_status fv_report_conclude(fv_report *report)
{
    g_array_sort(report->problems, by_place);
    g_autoptr(GString) all = g_string_new(NULL);
    for (guint i = 0; i < report->problems->len; i++) {
        const struct problem *problem = &g_array_index(report->problems, struct problem, i);
        const fv_place *place = &problem->place;
        g_autofree char *where =
            place->line ? g_strdup_printf("%s:%d:%d", place->file, place->line, place->column)
                        : g_strdup(place->file);
        if (!report->error_count)
            fv_log(FV_LOG_WARNING, "%s: %s", where, problem->message);
        g_autofree char *line = g_strdup_printf(
            "%s: %s: %s", where, problem->is_error ? "error" : "warning", problem->message);
        g_autofree char *clean = fv_clean_line(line);
        g_string_append_printf(all, "%s%s", i ? "\n" : "", clean);
    }
    if (report->problems->len == MAX_PROBLEMS)
        g_string_append(all, "\nthere may be more; fix these first");
    return report->error_count ? fv_fail_with_lines(FV_INVALID, all->str) : FV_OK;
}

static bool same_letter(char a, char b)
{
    const char *separators = "-_ ";
    return g_ascii_tolower(a) == g_ascii_tolower(b) ||
           (strchr(separators, a) && strchr(separators, b));
}

/* Letters to add, drop, change or swap to turn one word into the other. */
static int slips_between(const char *a, size_t a_length, const char *b, size_t b_length)
{
    int slips[MAX_WORD + 1][MAX_WORD + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            if (i == 0 || j == 0) {
                slips[i][j] = (int)(i + j);
                continue;
            }
            int fewest = slips[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]);
            fewest = MIN(fewest, 1 + MIN(slips[i - 1][j], slips[i][j - 1]));
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                fewest = MIN(fewest, 1 + slips[i - 2][j - 2]);
            slips[i][j] = fewest;
        }
    }
    return slips[a_length][b_length];
}

const char *fv_closest_word(const char *word, const GPtrArray *words)
{
    const size_t length = strlen(word);
    const char *closest = NULL;
    int fewest = 1 + (int)MAX(1, (length + 1) / 3);
    for (guint i = 0; i < words->len && length > 0 && length <= MAX_WORD; i++) {
        const char *candidate = words->pdata[i];
        const size_t candidate_length = strlen(candidate);
        if (candidate_length == 0 || candidate_length > MAX_WORD)
            continue;
        const int slips = slips_between(word, length, candidate, candidate_length);
        if (slips < fewest) {
            fewest = slips;
            closest = candidate;
        }
    }
    return closest;
}

const char *fv_report_suggest(fv_report *report, const char *word, const GPtrArray *words)
{
    const char *closest = fv_closest_word(word, words);
    if (closest)
        return fv_arena_take(report->arena, g_strdup_printf("did you mean '%s'?", closest));
    if (words->len == 0)
        return "there are none to choose from";
    GString *list = g_string_new("choose from ");
    for (guint i = 0; i < MIN(words->len, MAX_LISTED_WORDS); i++)
        g_string_append_printf(list, "%s%s", i ? ", " : "", (const char *)words->pdata[i]);
    if (words->len > MAX_LISTED_WORDS)
        g_string_append_printf(list, " and %u more", words->len - MAX_LISTED_WORDS);
    return fv_arena_take(report->arena, g_string_free(list, FALSE));
}
