// SPDX-License-Identifier: LGPL-2.1-or-later
/* Dehazes raw video from standard input to standard output, on the CPU, with libclearframe:
 *
 *   cc dehaze.c $(pkg-config --cflags --libs clearframe) -o dehaze
 *   ./dehaze 1920x1080 0.8 <foggy.rgb >clear.rgb */
#include <stdio.h>
#include <stdlib.h>

#include <clearframe.h>

int main(int argc, char** argv) {
    int width = 0;
    int height = 0;
    if (argc != 3 || sscanf(argv[1], "%5dx%5d", &width, &height) != 2 || width < 1 || height < 1) {
        fputs("usage: dehaze WIDTHxHEIGHT STRENGTH <in.rgb >out.rgb\n", stderr);
        return 2;
    }
    const size_t bytes = (size_t)width * height * 3;
    void* pixels = malloc(bytes);
    const clearframe_image frame = clearframe_packed(pixels, width, height, 3, CLEARFRAME_UINT8);

    clearframe_filter* filter = NULL;
    int status = clearframe_open("dehaze", CLEARFRAME_HOST, &filter);
    if (status >= 0)
        status = clearframe_set(filter, "strength", argv[2]);
    while (status >= 0 && pixels && fread(pixels, bytes, 1, stdin) == 1) {
        status = clearframe_run(filter, &frame, 1, &frame, NULL);
        if (status >= 0 && fwrite(pixels, bytes, 1, stdout) != 1)
            break;
    }
    const int failed = status < 0 || !feof(stdin);
    if (failed)
        fprintf(stderr, "%s\n", status < 0 ? clearframe_message() : "Cannot pass the frames on.");
    clearframe_close(filter);
    free(pixels);
    return failed;
}
