#include "measure/mot_sequences.h"

#include <string.h>

#define MAX_FILE_BYTES ((size_t)1 << 30)
#define TRUTH "{gt/,}gt.txt"

static void free_sequence(void *data)
{
    struct mot_sequence *sequence = data;
    g_free(sequence->name);
    g_free(sequence->input);
    g_array_unref(sequence->truths);
    g_free(sequence);
}

static GPtrArray *find_truths(const char *path, const char *split)
{
    if (!g_file_test(path, G_FILE_TEST_IS_DIR)) {
        GPtrArray *one = g_ptr_array_new_with_free_func(g_free);
        g_ptr_array_add(one, g_strdup(path));
        return one;
    }
    g_autofree char *part = g_build_filename(path, split, NULL);
    for (const char *const *pattern = FV_CHOICES(TRUTH, "*/" TRUTH, "val/*/" TRUTH); *pattern;
         pattern++) {
        g_autoptr(GPtrArray) found = dataset_glob(part, *pattern);
        if (found->len)
            return g_steal_pointer(&found);
    }
    /* MOTChallenge publishes the labels of that part alone. */
    return dataset_glob(part, "train/*/" TRUTH);
}

static char *folder_of(const char *truth)
{
    g_autofree char *whole = g_canonicalize_filename(truth, NULL);
    g_autofree char *folder = g_path_get_dirname(whole);
    return g_str_has_suffix(folder, "/gt") ? g_path_get_dirname(folder) : g_steal_pointer(&folder);
}

/* NULL unless there is just one. */
static char *find_input(const char *folder)
{
    for (const char *const *pattern =
             FV_CHOICES("*.{mp4,avi,mkv,mov,webm,MP4,AVI,MOV}", "{img1,images}/");
         *pattern; pattern++) {
        g_autoptr(GPtrArray) found = dataset_glob(folder, *pattern);
        if (found->len == 1)
            return g_strdup(found->pdata[0]);
    }
    return NULL;
}

static double frame_rate_in(const char *folder)
{
    g_autofree char *path = g_build_filename(folder, "seqinfo.ini", NULL);
    g_autoptr(GKeyFile) about = g_key_file_new();
    return g_key_file_load_from_file(about, path, G_KEY_FILE_NONE, NULL)
               ? g_key_file_get_double(about, "Sequence", "frameRate", NULL)
               : 0;
}

static fv_status add_sequence(const char *truth, const struct dataset_options *options,
                              GPtrArray *sequences)
{
    g_autofree char *folder = folder_of(truth);
    g_autofree char *input = options->images ? g_strdup(options->images) : find_input(folder);
    if (!input && options->skip_missing) {
        fv_log(FV_LOG_WARNING, "%s has no frames, and is left out", folder);
        return FV_OK;
    }
    if (!input)
        return fv_fail(FV_INVALID,
                       "%s needs one video or a folder img1; name its frames with --images, "
                       "or score the other sequences with --skip-missing",
                       folder);
    struct mot_sequence *sequence = g_new(struct mot_sequence, 1);
    *sequence =
        (struct mot_sequence){g_path_get_basename(folder), g_canonicalize_filename(input, NULL),
                              g_array_new(FALSE, FALSE, sizeof(struct track_box)),
                              g_file_test(input, G_FILE_TEST_IS_DIR) ? frame_rate_in(folder) : 0};
    g_ptr_array_add(sequences, sequence);
    g_autofree char *text = NULL;
    FV_TRY(read_text_file(truth, MAX_FILE_BYTES, &text));
    FV_TRY(mot_read_rows(text, truth, g_str_has_prefix(sequence->name, "MOT20"), sequence->truths));
    for (guint i = 0; i < sequence->truths->len; i++) {
        if (!g_array_index(sequence->truths, struct track_box, i).left_out)
            return FV_OK;
    }
    return fv_fail(FV_INVALID,
                   "%s has no box that counts: one needs a 1 in the seventh column, and of nine in "
                   "the eighth too",
                   truth);
}

fv_status mot_load(const char *path, const struct dataset_options *options, GPtrArray **result)
{
    if (!g_file_test(path, G_FILE_TEST_EXISTS))
        return fv_fail(FV_INVALID, "there is no dataset %s", path);
    g_autoptr(GPtrArray) truths = find_truths(path, options->split);
    if (truths->len > 1 && options->images)
        return fv_fail(FV_INVALID, "--images gives one sequence's frames, and %s has %u", path,
                       truths->len);
    g_autoptr(GPtrArray) sequences = g_ptr_array_new_with_free_func(free_sequence);
    for (guint i = 0; i < truths->len; i++)
        FV_TRY(add_sequence(truths->pdata[i], options, sequences));
    if (sequences->len == 0)
        return fv_fail(
            FV_INVALID,
            "%s has no sequence: a folder with a gt.txt or gt/gt.txt, and a video or a folder img1",
            path);
    *result = g_steal_pointer(&sequences);
    return FV_OK;
}
