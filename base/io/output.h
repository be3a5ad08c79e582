/* A text file that the ranks write in turn through rank 0, whole or not at all: the text goes to a
 * temporary file, which takes the place of the old one at the end. Every call is collective. */
#ifndef KR_IO_OUTPUT_H
#define KR_IO_OUTPUT_H

#include "base/context.h"

#include <limits.h>
#include <signal.h>
#include <zlib.h>

enum { LONGEST_OUTPUT_LINE = 128 };

struct output {
    kr_context *context;
    const char *path;
    int file; /* on rank 0; otherwise -1 */
    gzFile stream;
    sigset_t blocked;         /* which compresses if the path ends in .gz */
    char target[PATH_MAX];    /* the path, with links followed */
    char temporary[PATH_MAX]; /* empty for a pipe or device, which is written directly */
};

/* Writes lines `first` up to `end`, and returns where the text ends. It runs on several threads at
 * once. */
typedef char *line_writer(const void *source, int64_t first, int64_t end, char *text);

void output_open(struct output *output, kr_context *context, const char *path);

/* Appends a line or two from rank 0. */
void output_print(struct output *output, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

/* Appends each rank's `count` lines, in the order of the ranks. */
void output_lines(struct output *output, int64_t count, line_writer *writer, const void *source);

/* Keeps the file if no rank has failed. */
void output_close(struct output *output);

#endif
