/* Further calls for sources: files of several frames, and what a source has to tell. */
#ifndef FOVEA_SOURCE_H
#define FOVEA_SOURCE_H

#include <fovea/plugin.h>

FV_BEGIN_DECLS

/* A file with several pages is added once for each, in a row. fv_node_next_file() then numbers its
 * packets from 1, as this gives it. For any other packet it gives 0. */
FV_API int32_t fv_packet_page(const fv_packet *packet);

/* For `find_files`, in the place of fv_node_add_file(): a file of any number of frames. The source
 * gets them all from fv_node_peek_file(), and a job that is resumed reads them all again. */
FV_API void fv_node_add_video(fv_node *node, const char *path);
FV_API bool fv_node_has_videos(const fv_node *node);

/* For the statistics: the entries of a folder that are not read, and the packets that a camera has
 * sent in vain. From any thread. */
FV_API void fv_node_count_left_out(fv_node *node, int64_t count);
FV_API void fv_node_count_lost_packets(fv_node *node, int64_t count);

/* Waiting for a frame is not work, so a source's time leaves out fv_node_wait(). One that waits in
 * another way, or decodes on a thread of its own, states from `process` what this packet took. */
FV_API void fv_node_set_work_time(fv_node *node, double seconds);

/* Core takes FFmpeg's log. From now on `callback`, unless it is NULL, also gets the warnings and
 * errors that arise on the calling thread. */
typedef void (*fv_message_fn)(const char *message, void *user);
FV_API void fv_watch_ffmpeg_log(fv_message_fn callback, void *user);

FV_END_DECLS

#endif
