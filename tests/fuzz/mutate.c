#include "mutate.h"

#include <stdbool.h>
#include <string.h>

enum {
    REMEMBERED = 4096,
    LEARNT_AT_ONCE = 4,
};

/* The dictionary. libFuzzer finds the keywords by itself, from what an input is compared with. */
// clang-format off
static const char *const awkward_values[] = {
    "0", "1", "2", "3", "4", "5", "-1", "0.5", "255", "256", "1024", "8192", "16384", "65536",
    "2147483647", "2147483648", "-2147483648", "4294967296", "9223372036854775807", "1e-45",
    "3e38", "1e308", "1e999", "nan", "inf", "-inf", "0x10", "10ms", "1e30h", "true", "false",
    "null", "~", "\"\"", "[]", "{}", "[[]]", "[1, 2]", "[a, a]", "[~]", "{a: b}", "{a: }", "&a x",
    "&a [x]", "*a", "{<<: *a}", "!!str x", "\"${input}\"", "\"${stream}\"", "\"${env:HOME}\"",
    "\"${file:text}\"", "${", "$${", "{frame}", "{stem}", "-", "..", "~/x", "/", "*", "%00", "%ff",
    "%2f", "\\u0000", "\\u0085", "\\ud800", "\\n", "\xef\xbb\xbf", "\xff", "\xe4\xba\xba", "\x7f",
    "\t", "\r", ",", ":1", "#", "cuda:0", "rtsp://a:b@camera.test/c?token=d", "<<",
};
// clang-format on

struct span {
    size_t start, length;
};

static char *seen_words[REMEMBERED], *seen_lines[REMEMBERED];

static size_t below(GRand *random, size_t count)
{
    return count ? g_rand_int(random) % count : 0;
}

static bool is_in_word(char letter)
{
    return g_ascii_isalnum(letter) || (letter && strchr("_-.", letter));
}

static struct span any_word(const char *text, size_t size, GRand *random)
{
    size_t start = below(random, size);
    while (start < size && !is_in_word(text[start]))
        start++;
    size_t end = start;
    while (start > 0 && is_in_word(text[start - 1]))
        start--;
    while (end < size && is_in_word(text[end]))
        end++;
    return (struct span){start, end - start};
}

static struct span any_line(const char *text, size_t size, GRand *random)
{
    size_t start = below(random, size), end = start;
    while (start > 0 && text[start - 1] != '\n')
        start--;
    while (end < size && text[end++] != '\n')
        continue;
    return (struct span){start, end - start};
}

static void remember(char **seen, const char *text, struct span span, GRand *random)
{
    char **slot = &seen[below(random, REMEMBERED)];
    g_free(*slot);
    *slot = g_strndup(text + span.start, span.length);
}

void fuzz_learn_text(const char *text, GRand *random)
{
    const size_t size = strlen(text);
    for (int i = 0; i < LEARNT_AT_ONCE; i++) {
        remember(seen_words, text, any_word(text, size, random), random);
        remember(seen_lines, text, any_line(text, size, random), random);
    }
}

static void replace(GString *text, struct span span, const char *other)
{
    g_string_erase(text, (gssize)span.start, (gssize)span.length);
    g_string_insert(text, (gssize)span.start, other ? other : "");
}

void fuzz_mutate_text(GString *text, GRand *random)
{
    const struct span word = any_word(text->str, text->len, random);
    const struct span line = any_line(text->str, text->len, random);
    const struct span other = any_word(text->str, text->len, random);
    g_autofree char *own_word = g_strndup(text->str + other.start, other.length);
    switch (below(random, 8)) {
    case 0:
        replace(text, word, own_word);
        break;
    case 1:
        replace(text, word, seen_words[below(random, REMEMBERED)]);
        break;
    case 2:
        replace(text, line, NULL);
        break;
    case 3:
    case 4:
        replace(text, (struct span){line.start, 0}, seen_lines[below(random, REMEMBERED)]);
        break;
    default:
        replace(text, word, awkward_values[below(random, G_N_ELEMENTS(awkward_values))]);
    }
}
