// SPDX-License-Identifier: LGPL-2.1-or-later
/* Dehaze raw NV12 frames on the GPU, through libavfilter. See docs/installing.md.
 *
 *   cc dehaze_cuda.c $(pkg-config --cflags --libs libavfilter libavutil) -o dehaze_cuda
 *   ./dehaze_cuda 1920x1080 <foggy.nv12 >clear.nv12
 */

#include <libavfilter/avfilter.h>
#include <libavfilter/buffersink.h>
#include <libavfilter/buffersrc.h>
#include <libavutil/avstring.h>
#include <libavutil/imgutils.h>
#include <libavutil/mem.h>
#include <libavutil/parseutils.h>
#include <stdio.h>
#include <stdlib.h>

static int check(int result, const char* step) {
    if (result < 0) {
        av_log(NULL, AV_LOG_FATAL, "Cannot %s: %s\n", step, av_err2str(result));
        exit(EXIT_FAILURE);
    }
    return result;
}

static void* allocated(void* pointer) {
    check(pointer ? 0 : AVERROR(ENOMEM), "allocate");
    return pointer;
}

static AVFilterGraph* make_graph(int width, int height) {
    /* With frames from NVDEC for NVENC, dehaze_cuda needs no upload and no download. */
    char* description =
        allocated(av_asprintf("buffer@in=video_size=%dx%d:pix_fmt=nv12:time_base=1/25,"
                              "hwupload_cuda,dehaze_cuda,hwdownload,format=nv12,buffersink@out",
                              width, height));
    AVFilterGraph* graph = allocated(avfilter_graph_alloc());
    check(avfilter_graph_parse_ptr(graph, description, NULL, NULL, NULL), "make the filters");
    check(avfilter_graph_config(graph, NULL), "connect the filters");
    av_free(description);
    return graph;
}

int main(int argc, char** argv) {
    int width = 0;
    int height = 0;
    check(av_parse_video_size(&width, &height, argc == 2 ? argv[1] : ""), "read WIDTHxHEIGHT");
    const int size = check(av_image_get_buffer_size(AV_PIX_FMT_NV12, width, height, 1), "size it");

    AVFilterGraph* graph = make_graph(width, height);
    AVFilterContext* source = avfilter_graph_get_filter(graph, "buffer@in");
    AVFilterContext* sink = avfilter_graph_get_filter(graph, "buffersink@out");
    uint8_t* bytes = allocated(av_malloc(size));
    AVFrame* hazy = allocated(av_frame_alloc());
    AVFrame* clear = allocated(av_frame_alloc());
    hazy->format = AV_PIX_FMT_NV12;
    hazy->width = width;
    hazy->height = height;
    av_image_fill_arrays(hazy->data, hazy->linesize, bytes, AV_PIX_FMT_NV12, width, height, 1);

    size_t got = 0;
    for (hazy->pts = 0; (got = fread(bytes, 1, size, stdin)) == (size_t)size; hazy->pts++) {
        /* dehaze_cuda holds no frame back, so each one in gives one out. */
        check(av_buffersrc_write_frame(source, hazy), "send a frame");
        check(av_buffersink_get_frame(sink, clear), "dehaze a frame");
        av_image_copy_to_buffer(bytes, size, (const uint8_t* const*)clear->data, clear->linesize,
                                AV_PIX_FMT_NV12, width, height, 1);
        av_frame_unref(clear);
        check(fwrite(bytes, size, 1, stdout) && !fflush(stdout) ? 0 : AVERROR(EIO), "write");
    }

    av_frame_free(&clear);
    av_frame_free(&hazy);
    av_free(bytes);
    avfilter_graph_free(&graph);
    return check(got || ferror(stdin) ? AVERROR_INVALIDDATA : 0, "read a whole frame");
}
