#include "base/descriptors.h"

#include <errno.h>
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define CAUSE "the process has run out of file descriptors"

bool fv_lacks_descriptors(void)
{
    int pair[2];
    if (pipe2(pair, O_CLOEXEC) != 0)
        return errno == EMFILE;
    close(pair[0]);
    close(pair[1]);
    return false;
}

void fv_explain_descriptors(GString *message)
{
    const int error = errno;
    struct rlimit limit;
    if (!strstr(message->str, CAUSE) &&
        (strstr(message->str, g_strerror(EMFILE)) || fv_lacks_descriptors()) &&
        getrlimit(RLIMIT_NOFILE, &limit) == 0)
        g_string_append_printf(message,
                               " (" CAUSE ": raise its limit of %ju with `ulimit -n`, LimitNOFILE "
                               "or docker's --ulimit nofile)",
                               (uintmax_t)limit.rlim_cur);
    errno = error;
}
