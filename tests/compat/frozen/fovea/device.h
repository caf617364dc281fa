/* Images on an NVIDIA GPU.
 *
 * Most code needs none of this: core moves images to where each step runs, image operations work
 * wherever their input is, and fv_image_pixels() fetches the pixels of an image on a GPU. */
#ifndef FOVEA_DEVICE_H
#define FOVEA_DEVICE_H

#include <fovea/image.h>

FV_BEGIN_DECLS

/* One CUDA stream on one GPU. An image on a GPU belongs to a queue, and all work on its pixels goes
 * on that queue, in order and without waiting. Where a call takes a queue, NULL means the host. */
typedef struct fv_queue fv_queue;

/* Where a GPU's number is expected. */
#define FV_CPU (-1)

/* FV_FAILED, with the reason, if there is no such GPU. */
FV_API FV_MUST_CHECK fv_status fv_queue_new(int32_t device, fv_queue **queue);
FV_API fv_queue *fv_queue_ref(fv_queue *queue);
FV_API void fv_queue_unref(fv_queue *queue);

/* For cudaSetDevice(), and the cudaStream_t to launch on. */
FV_API int32_t fv_queue_device(const fv_queue *queue);
FV_API void *fv_queue_cuda_stream(const fv_queue *queue);

/* Waits for the work that is on it. Once any has failed, this and every transfer fail too. */
FV_API FV_MUST_CHECK fv_status fv_queue_finish(fv_queue *queue);

FV_API fv_queue *fv_image_queue(const fv_image *image);

/* The planes where they are, for reading only: device pointers, if the image has a queue. */
FV_API fv_pixels fv_image_planes(const fv_image *image);

/* The same picture on `queue`: the image itself if it is there, or else a copy that it remembers,
 * so that asking again moves nothing. */
FV_API FV_MUST_CHECK fv_status fv_image_move(const fv_image *image, fv_queue *queue,
                                             fv_image **moved);

/* As the functions without "_on", with planes that are in the memory of `queue`. A wrapped image
 * waits for its queue before it calls `release`. */
FV_API FV_MUST_CHECK fv_status fv_image_new_on(fv_queue *queue, const fv_image_info *info,
                                               fv_image **image, fv_pixels *pixels);
FV_API FV_MUST_CHECK fv_status fv_image_wrap_on(fv_queue *queue, const fv_image_info *info,
                                                uint8_t *const data[], const ptrdiff_t strides[],
                                                fv_release_fn release, void *owner,
                                                fv_image **image);
FV_API FV_MUST_CHECK fv_status fv_image_copy_on(fv_queue *queue, const fv_image *image,
                                                fv_image **copy, fv_pixels *pixels);

/* `data` must stay until the queue has finished. */
FV_API FV_MUST_CHECK fv_status fv_image_from_16bit_on(fv_queue *queue, const fv_image_info *info,
                                                      uint8_t *const data[],
                                                      const ptrdiff_t strides[], int32_t bits,
                                                      fv_image **image);

FV_END_DECLS

#endif
