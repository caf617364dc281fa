/* Four threads share one stream. Each sends JPEGs, and gets their results back by ticket. */
#include <fovea/fovea.h>

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define THREADS 4

struct job {
    fv_manager *manager;
    char **paths;
    int path_count;
    atomic_int next, failures;
};

static fv_status read_file(const char *path, void **bytes, size_t *size)
{
    FILE *file = fopen(path, "rb");
    struct stat facts;
    *size = file && stat(path, &facts) == 0 ? (size_t)facts.st_size : 0;
    *bytes = file ? malloc(*size + 1) : NULL;
    const bool read = *bytes && fread(*bytes, 1, *size, file) == *size;
    const fv_status status = read ? FV_OK : fv_fail(FV_BAD_DATA, "%s", strerror(errno));
    if (file)
        fclose(file);
    return status;
}

static fv_status send_file(fv_manager *manager, const char *path, fv_ticket **ticket)
{
    void *bytes;
    size_t size;
    fv_status status = read_file(path, &bytes, &size);
    if (status == FV_OK) {
        const fv_input *input =
            FV_OPTIONS(fv_input, .bytes = bytes, .byte_count = size, .source = path);
        status = fv_manager_send(manager, "main", input, FV_FOREVER, ticket);
    }
    free(bytes); /* the send has copied them */
    return status;
}

/* A corrupt picture still has a result, which says what was wrong. The stream carries on. */
static fv_status print_result(const fv_packet *result)
{
    const fv_frame *frame = fv_packet_frame(result);
    if (frame->error)
        return fv_fail(FV_BAD_DATA, "%s", frame->error);
    const fv_object *object;
    for (size_t i = 0; (object = fv_packet_object(result, i)); i++)
        printf("%s: %s %.2f at %.0f %.0f %.0f %.0f\n", frame->source, object->label, object->score,
               object->box.x0, object->box.y0, object->box.x1, object->box.y1);
    return FV_OK;
}

static fv_status detect(fv_manager *manager, const char *path)
{
    fv_ticket *ticket;
    FV_TRY(send_file(manager, path, &ticket));
    fv_packet *result;
    fv_status status = fv_ticket_wait(ticket, FV_FOREVER, &result);
    if (status == FV_OK)
        status = print_result(result);
    fv_packet_free(result);
    fv_ticket_free(ticket);
    return status;
}

static void *work(void *data)
{
    struct job *job = data;
    for (int i; (i = job->next++) < job->path_count;) {
        if (detect(job->manager, job->paths[i]) != FV_OK) {
            fprintf(stderr, "%s: %s\n", job->paths[i], fv_error_message());
            job->failures++;
        }
    }
    return NULL;
}

static fv_status run(struct job *job, const char *pipeline)
{
    FV_TRY(fv_manager_load_file(job->manager, pipeline, NULL));
    FV_TRY(fv_manager_start(job->manager, "main"));
    pthread_t threads[THREADS];
    int started = 0;
    while (started < THREADS && pthread_create(&threads[started], NULL, work, job) == 0)
        started++;
    for (int i = 0; i < started; i++)
        pthread_join(threads[i], NULL);
    if (started == 0)
        return fv_fail(FV_FAILED, "cannot start a thread");
    return fv_manager_drain(job->manager, "main", FV_FOREVER);
}

int main(int argc, char **argv)
{
    if (argc < 3) {
        fprintf(stderr, "Usage: detect PIPELINE PICTURE...\n");
        return 2;
    }
    struct job job = {.manager = fv_manager_new(), .paths = argv + 2, .path_count = argc - 2};
    const fv_status status = run(&job, argv[1]);
    if (status != FV_OK)
        fprintf(stderr, "%s\n", fv_error_message());
    fv_manager_free(job.manager);
    return status != FV_OK || job.failures;
}
