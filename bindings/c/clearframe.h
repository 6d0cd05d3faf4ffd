// SPDX-License-Identifier: LGPL-2.1-or-later
/* Clearframe's filters, on host or CUDA memory. docs/library.md is the manual.
 *
 *     clearframe_filter* filter;
 *     clearframe_open("dehaze", CLEARFRAME_HOST, &filter);
 *     clearframe_set(filter, "strength", "0.8");
 *     clearframe_image hazy = clearframe_packed(in, width, height, 3, CLEARFRAME_UINT8);
 *     clearframe_image clear = clearframe_packed(out, width, height, 3, CLEARFRAME_UINT8);
 *     if (clearframe_run(filter, &hazy, 1, &clear, NULL) < 0)
 *         puts(clearframe_message());
 *     clearframe_close(filter);
 *
 * A filter serves one thread at a time. Different filters may run at once. */
#ifndef CLEARFRAME_H
#define CLEARFRAME_H

#include <stddef.h>

#ifdef __cplusplus
extern "C" {
#endif

#pragma GCC visibility push(default)

/* What the functions return. Failures are negative. */
enum {
    CLEARFRAME_OK = 0,
    CLEARFRAME_NO_OUTPUT = 1, /* the output has not been written */
    CLEARFRAME_REFUSED = -1,
    CLEARFRAME_OUT_OF_MEMORY = -2,
    CLEARFRAME_DRIVER_FAILED = -3
};

/* Devices, besides the index of a GPU, which stands for its primary context. */
enum { CLEARFRAME_HOST = -1, CLEARFRAME_CURRENT_CONTEXT = -2 };

/* Floats run from 0 to 1. */
enum { CLEARFRAME_UINT8, CLEARFRAME_UINT16, CLEARFRAME_FLOAT32 };
/* An image with one channel is gray. */
enum { CLEARFRAME_RGB, CLEARFRAME_YUV444, CLEARFRAME_YUV422, CLEARFRAME_YUV420 };
enum { CLEARFRAME_BT601, CLEARFRAME_BT709, CLEARFRAME_BT2020 };
/* The usual range is limited for YUV, and full for gray. RGB is always full. */
enum { CLEARFRAME_USUAL_RANGE, CLEARFRAME_LIMITED_RANGE, CLEARFRAME_FULL_RANGE };
/* PQ and HLG are taken to have BT.2020's primaries. */
enum { CLEARFRAME_SDR, CLEARFRAME_PQ, CLEARFRAME_HLG };

typedef struct clearframe_channel {
    void* data;             /* the top left sample */
    ptrdiff_t pixel_stride; /* bytes to the sample on its right */
    ptrdiff_t row_stride;   /* bytes to the sample below it */
} clearframe_channel;

/* Zero is the default of every member after `channel`. */
typedef struct clearframe_image {
    int width;
    int height;
    int channels; /* 1, 3, or 4 with straight alpha last */
    int type;
    clearframe_channel channel[4]; /* R, G, B or Y, U, V, in any order in memory */

    int bits;  /* that are significant; 0 for all */
    int shift; /* unused low bits: 6 for P010 */
    int model;
    int matrix; /* of YUV */
    int range;
    int transfer;
} clearframe_image;

typedef struct clearframe_option {
    const char* name;
    const char* help;
} clearframe_option;

typedef struct clearframe_filter clearframe_filter;

const char* clearframe_version(void);

/* Why this thread's last call failed, or what it warned of, or "". */
const char* clearframe_message(void);

/* Describes gray, RGB or RGBA pixels that follow each other with no gaps. */
clearframe_image clearframe_packed(void* data, int width, int height, int channels, int type);

/* `name` is a filter's, without _cuda. */
int clearframe_open(const char* name, int device, clearframe_filter** filter);

/* It waits for the filter's work on a GPU. NULL is allowed. */
void clearframe_close(clearframe_filter* filter);

/* Lists a filter's options. Past the last, or for an unknown filter, the name is NULL. */
clearframe_option clearframe_option_at(const char* filter_name, int index);

/* Sets an option, from the next image on. A NULL value gives the default. A refused one changes
 * nothing. An option that takes no command in FFmpeg also resets the filter. */
int clearframe_set(clearframe_filter* filter, const char* option, const char* value);

/* Fills in all of the output's description but `channel`. */
int clearframe_describe_output(clearframe_filter* filter, const clearframe_image* input,
                               clearframe_image* output);

/* Filters the next image. `inputs` are in the order of the filter's in FFmpeg, and the output may
 * overlap them. On a GPU the work is queued on `stream`, a CUstream or NULL, after the filter's
 * earlier work on any stream. A filter that delays images gives CLEARFRAME_NO_OUTPUT at first. */
int clearframe_run(clearframe_filter* filter, const clearframe_image* inputs, int input_count,
                   const clearframe_image* output, void* stream);

/* After the last image, gives each delayed result in turn, and then CLEARFRAME_NO_OUTPUT. */
int clearframe_drain(clearframe_filter* filter, const clearframe_image* output, void* stream);

/* Forgets the images so far. */
void clearframe_reset(clearframe_filter* filter);

/* With stats=1, lists the last image's statistics, such as "haze". Past the last, gives NULL. */
const char* clearframe_statistic_at(const clearframe_filter* filter, int index, double* value);

/* For callers with no CUDA library of their own: memory on the filter's device, which they free
 * before they close it; copies to and from it on the default stream, which are done when they
 * return; and a way to make another stream wait for the filter's work so far. */
int clearframe_allocate(clearframe_filter* filter, size_t bytes, void** memory);
int clearframe_free(clearframe_filter* filter, void* memory);
int clearframe_upload(clearframe_filter* filter, const void* host, void* memory, size_t bytes);
int clearframe_download(clearframe_filter* filter, const void* memory, void* host, size_t bytes);
int clearframe_order_after(clearframe_filter* filter, void* stream);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif

#endif
