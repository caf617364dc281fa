#include "ranges.h"

#include <sys/stat.h>
#include <unistd.h>

/* Narrows [*start, *end). False for no range, several or a malformed one, which RFC 9110 lets a
 * server answer with the whole file. */
static bool read_range(const char *header, int64_t *start, int64_t *end)
{
    if (!header || !g_regex_match_simple("^bytes=(\\d{1,18}-\\d{0,18}|-\\d{1,18})\\z", header,
                                         G_REGEX_RAW | G_REGEX_CASELESS, 0))
        return false;
    g_auto(GStrv) ends = g_strsplit(header + sizeof "bytes=" - 1, "-", 2);
    const int64_t first = g_ascii_strtoll(ends[0], NULL, 10);
    const int64_t last = g_ascii_strtoll(ends[1], NULL, 10);
    if (*ends[1] && last < first)
        return false;
    *start = *ends[0] ? first : MAX(*end - last, 0);
    if (*ends[0] && *ends[1])
        *end = MIN(*end, last + 1);
    return true;
}

struct reply reply_file(const struct request *request, const char *type, int file)
{
    struct stat about = {0};
    fstat(file, &about);
    const int64_t size = about.st_size;
    int64_t start = 0, end = size;
    const bool partial = read_range(request_header(request, MHD_HTTP_HEADER_RANGE), &start, &end);
    struct reply reply;
    g_autofree char *range = NULL;
    if (partial && start >= end) {
        close(file);
        reply = reply_error(MHD_HTTP_RANGE_NOT_SATISFIABLE,
                            "the file has only %" G_GINT64_FORMAT " bytes", size);
        range = g_strdup_printf("bytes */%" G_GINT64_FORMAT, size);
    } else {
        reply = reply_with(partial ? MHD_HTTP_PARTIAL_CONTENT : MHD_HTTP_OK, type,
                           MHD_create_response_from_fd_at_offset64(end - start, file, start));
        range = g_strdup_printf("bytes %" G_GINT64_FORMAT "-%" G_GINT64_FORMAT "/%" G_GINT64_FORMAT,
                                start, end - 1, size);
    }
    if (partial)
        MHD_add_response_header(reply.response, MHD_HTTP_HEADER_CONTENT_RANGE, range);
    MHD_add_response_header(reply.response, MHD_HTTP_HEADER_ACCEPT_RANGES, "bytes");
    return reply;
}
