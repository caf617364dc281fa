/* The CPU quota, read from trees laid out as the kernel's are. */
#include "base/cores.h"

#include <ftw.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdint.h>
#include <stdio.h>

#include <cmocka.h>

#define QUOTA(...) quota_among((const char *const[]){__VA_ARGS__, NULL})

static int remove_entry(const char *path, G_GNUC_UNUSED const struct stat *status,
                        G_GNUC_UNUSED int type, G_GNUC_UNUSED struct FTW *place)
{
    return remove(path);
}

/* `files` has each one's path and then its text. */
static guint quota_among(const char *const *files)
{
    g_autofree char *root = g_dir_make_tmp(NULL, NULL);
    for (; *files; files += 2) {
        g_autofree char *path = g_build_filename(root, files[0], NULL);
        g_autofree char *folder = g_path_get_dirname(path);
        g_mkdir_with_parents(folder, 0700);
        assert_true(g_file_set_contents_full(path, files[1], -1, 0, 0600, NULL));
    }
    const guint quota = fv_cpu_quota(root);
    nftw(root, remove_entry, 8, FTW_DEPTH);
    return quota;
}

static void a_part_of_a_core_counts_as_one(G_GNUC_UNUSED void **state)
{
    assert_int_equal(
        QUOTA("proc/self/cgroup", "0::/\n", "sys/fs/cgroup/cpu.max", "250000 100000\n"), 3);
    assert_int_equal(QUOTA("proc/self/cgroup", "0::/\n", "sys/fs/cgroup/cpu.max", "1000 100000\n"),
                     1);
}

static void the_tightest_ancestor_binds(G_GNUC_UNUSED void **state)
{
    assert_int_equal(QUOTA("proc/self/cgroup", "0::/pods/a/b\n", "sys/fs/cgroup/pods/cpu.max",
                           "800000 100000\n", "sys/fs/cgroup/pods/a/cpu.max", "400000 100000\n",
                           "sys/fs/cgroup/pods/a/b/cpu.max", "max 100000\n"),
                     4);
}

static void version_1_is_read_where_docker_mounts_it(G_GNUC_UNUSED void **state)
{
    assert_int_equal(QUOTA("proc/self/cgroup", "3:cpuset:/x\n2:cpu,cpuacct:/docker/ab\n0::/\n",
                           "sys/fs/cgroup/cpu/cpu.cfs_quota_us", "100000\n",
                           "sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000\n"),
                     2);
}

static void there_may_be_none(G_GNUC_UNUSED void **state)
{
    assert_int_equal(QUOTA("proc/self/cgroup", "1:cpu:/\n", "sys/fs/cgroup/cpu/cpu.cfs_quota_us",
                           "-1\n", "sys/fs/cgroup/cpu/cpu.cfs_period_us", "100000\n"),
                     G_MAXUINT);
    assert_int_equal(QUOTA("other", ""), G_MAXUINT);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_part_of_a_core_counts_as_one),
        cmocka_unit_test(the_tightest_ancestor_binds),
        cmocka_unit_test(version_1_is_read_where_docker_mounts_it),
        cmocka_unit_test(there_may_be_none),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
