/* A text file or pipe, plain or gzipped, read once from start to end in whole lines. Local. */
#ifndef KR_IO_INPUT_H
#define KR_IO_INPUT_H

#include "base/context.h"
#include "base/io/watcher.h"

#include <zlib.h>

enum { LONGEST_LINE = 1 << 20, QUOTE_SIZE = 64, MOST_READING_THREADS = 16 };

/* The buffer holds LONGEST_LINE bytes for each of these. */
static inline int reading_threads(const kr_context *context)
{
    return (int)smaller(context->placement.threads, MOST_READING_THREADS);
}

/* One or more whole lines, each of which ends in a newline; or none at the end of the file. */
struct lines {
    const char *begin, *end;
};

struct input {
    kr_context *context;
    const char *path;
    struct watcher watcher;
    gzFile file;
    double file_bytes; /* infinite for a pipe */
    double most_bytes; /* a bound on the length of the text */
    int64_t line;      /* how many lines have been taken */
    char *buffer;
    size_t capacity;
    struct lines unread;     /* in the buffer */
    const char *filled;      /* the end of the part of a line that follows those */
    bool lacks_last_newline; /* which has been supplied; known once the last lines are buffered */
};

void input_open(struct input *input, kr_context *context, const char *path, struct watcher watcher);
void input_close(struct input *input);

/* The lines that have been buffered and not yet taken, valid until all of them have been. */
struct lines input_peek(struct input *input);

/* The next line, without taking it or with. */
struct lines input_peek_line(struct input *input);
struct lines input_take_line(struct input *input);

/* Takes all that input_peek gave, which was `count` lines. */
void input_take_all(struct input *input, int64_t count);

/* Records "PATH: line N: message". */
void input_error(const struct input *input, int64_t line, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* The start of some text, trimmed and made printable for a message. */
struct quote {
    char text[QUOTE_SIZE];
};

struct quote quote(const char *begin, const char *end);

static inline bool is_blank(char c)
{
    return c == ' ' || c == '\t' || c == '\r';
}

static inline const char *skip_blanks(const char *text)
{
    while (is_blank(*text))
        text++;
    return text;
}

static inline bool ends_word(char c)
{
    return is_blank(c) || c == '\n';
}

const char *end_of_word(const char *text);

/* Where the line that holds `text` ends, after its newline. */
const char *end_of_line(const char *text);

/* Reads whole numbers, up to `most`, while there are any. Returns their count. */
int parse_integers(const char **text, int64_t *values, int most);

#endif
