#include "model/readback.h"

#include "data/pool.h"

#include <string.h>

static fv_status download(fv_queue *queue, const void *from, void *to, size_t size)
{
    const fv_plane source = {(uint8_t *)from, (ptrdiff_t)size, (int32_t)size, 1, 1};
    const fv_plane target = {to, (ptrdiff_t)size, (int32_t)size, 1, 1};
    return size ? fv_copy_planes(queue, &source, NULL, &target, 1) : FV_OK;
}

/* False if the output is not what the layout speaks of. */
static bool plan_selection(const fv_tensor *output, const fv_score_layout *scores,
                           struct fv_select_job *job)
{
    const size_t bytes = fv_tensor_bytes(output);
    if (output->dtype != FV_FLOAT32 || output->rank != 3 || bytes == 0 || bytes > INT32_MAX / 2)
        return false;
    job->output = output->data;
    job->images = (int32_t)output->shape[0];
    job->candidates = (int32_t)output->shape[scores->in_columns ? 2 : 1];
    job->numbers = (int32_t)output->shape[scores->in_columns ? 1 : 2];
    job->candidate_step = scores->in_columns ? 1 : job->numbers;
    job->number_step = scores->in_columns ? job->candidates : 1;
    job->first_score = scores->first;
    job->score_count = scores->count;
    return scores->first >= 0 && scores->count > 0 && scores->count <= job->numbers - scores->first;
}

static fv_status download_selected(fv_queue *queue, struct fv_select_job *job, float *dense)
{
    const size_t all = (size_t)job->images * job->candidates, record = 1 + (size_t)job->numbers;
    g_auto(fv_buffer) selected = {0};
    FV_TRY(fv_buffer_take(queue, (1 + all * record) * sizeof(uint32_t), &selected));
    job->selected = (uint32_t *)selected.data;
    fv_queue_select_candidates(queue, job);
    uint32_t count = 0;
    FV_TRY(download(queue, job->selected, &count, sizeof count));
    count = MIN(count, all);
    g_autofree uint32_t *records = g_malloc_n(count, record * sizeof *records);
    FV_TRY(download(queue, job->selected + 1, records, count * record * sizeof *records));

    memset(dense, 0, all * job->numbers * sizeof *dense);
    for (size_t i = 0; i < count; i++) {
        const uint32_t *from = &records[i * record];
        const size_t image = from[0] / job->candidates, candidate = from[0] % job->candidates;
        if (from[0] >= all)
            return fv_fail(FV_FAILED, "the GPU picked a candidate that there is not");
        float *to =
            dense + image * job->candidates * job->numbers + candidate * job->candidate_step;
        for (size_t j = 0; j < (size_t)job->numbers; j++)
            memcpy(&to[j * job->number_step], &from[1 + j], sizeof *to);
    }
    return FV_OK;
}

fv_status fv_read_back(fv_tensor *output, const fv_score_layout *scores, float min_score,
                       void **memory)
{
    const size_t size = fv_tensor_bytes(output);
    *memory = size <= INT32_MAX ? fv_pool_take(MAX(size, 1)) : NULL;
    if (!*memory)
        return fv_fail(FV_FAILED, "output '%s' is past the limit of 2 GiB, or of the memory here",
                       output->name);
    struct fv_select_job job = {.min_score = min_score};
    FV_TRY(scores && plan_selection(output, scores, &job)
               ? download_selected(output->queue, &job, *memory)
               : download(output->queue, output->data, *memory, size));
    output->data = *memory;
    output->queue = NULL;
    return FV_OK;
}
