#include "base/io/input.h"

#include "base/io/decimal.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { MOST_DEFLATE_RATIO = 1032, ZLIB_BUFFER = 1 << 17 };

static const char BYTE_ORDER_MARK[] = "\xEF\xBB\xBF";

static void refuse_file(const struct input *input, const char *cause)
{
    set_error(input->context, KR_ERROR_FILE, "cannot read %.500s: %s", input->path, cause);
}

static void check_stream(const struct input *input)
{
    int cause = errno;
    int code = Z_OK;
    gzerror(input->file, &code);
    if (code == Z_ERRNO)
        refuse_file(input, strerror(cause));
    else if (code == Z_BUF_ERROR)
        refuse_file(input, "the gzip data is truncated; copy or download the file again");
    else if (code == Z_MEM_ERROR)
        set_error(input->context, KR_ERROR_MEMORY, "out of host memory for zlib's buffers");
    else if (code != Z_OK)
        refuse_file(input, "the gzip data is damaged; copy or download the file again");
}

static void tell_watcher(const struct input *input)
{
    double done = (double)larger(gzoffset(input->file), 0) / input->file_bytes;
    struct suspension suspension;
    suspend_call(input->context, &suspension);
    input->watcher.progress(input->watcher.user, done);
    resume_call(input->context, &suspension, "progress", 0);
}

static void refill(struct input *input)
{
    char *buffer = input->buffer;
    size_t size = (size_t)(input->filled - input->unread.end);
    memmove(buffer, input->unread.end, size);
    int added = gzread(input->file, buffer + size, (unsigned)(input->capacity - size));
    check_stream(input);
    if (input->watcher.progress)
        tell_watcher(input);
    size += added > 0 ? (size_t)added : 0;
    if (input->line == 0 && size > 0 && !memchr(buffer, '\n', size) &&
        memchr(buffer, '\r', size - 1))
        input_error(input, 1,
                    "the lines end in a carriage return alone; save the file with LF or CRLF");
    input->lacks_last_newline = size > 0 && size < input->capacity && buffer[size - 1] != '\n';
    if (input->lacks_last_newline)
        buffer[size++] = '\n';
    const char *last = memrchr(buffer, '\n', size);
    if (size > 0 && !last)
        input_error(input, input->line + 1, "the line is longer than the limit of %d bytes",
                    LONGEST_LINE);
    input->filled = buffer + size;
    input->unread = (struct lines){buffer, last ? last + 1 : buffer};
}

void input_open(struct input *input, kr_context *context, const char *path, struct watcher watcher)
{
    size_t capacity = LONGEST_LINE * (size_t)reading_threads(context);
    char *buffer = host_allocate(context, capacity + READ_AHEAD, 1);
    *input = (struct input){context,
                            path,
                            watcher,
                            .file_bytes = INFINITY,
                            .buffer = buffer,
                            .capacity = capacity,
                            .unread = {buffer, buffer},
                            .filled = buffer};
    if (!buffer)
        return;
    input->file = gzopen(path, "rbe");
    if (!input->file) {
        refuse_file(input, strerror(errno));
        return;
    }
    struct stat status;
    if (stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0)
        input->file_bytes = (double)status.st_size;
    gzbuffer(input->file, ZLIB_BUFFER);
    struct lines start = input_peek(input);
    if (start.end - start.begin > 3 && memcmp(start.begin, BYTE_ORDER_MARK, 3) == 0)
        input->unread.begin += 3;
    input->most_bytes = input->file_bytes * (gzdirect(input->file) ? 1 : MOST_DEFLATE_RATIO);
}

void input_close(struct input *input)
{
    if (input->file)
        gzclose(input->file);
    free(input->buffer);
}

struct lines input_peek(struct input *input)
{
    if (!failed(input->context) && input->unread.begin == input->unread.end)
        refill(input);
    return failed(input->context) ? (struct lines){0} : input->unread;
}

struct lines input_peek_line(struct input *input)
{
    struct lines lines = input_peek(input);
    if (lines.begin == lines.end)
        return (struct lines){0};
    return (struct lines){lines.begin, end_of_line(lines.begin)};
}

struct lines input_take_line(struct input *input)
{
    struct lines line = input_peek_line(input);
    if (line.begin) {
        input->unread.begin = line.end;
        input->line++;
    }
    return line;
}

void input_take_all(struct input *input, int64_t count)
{
    input->unread.begin = input->unread.end;
    input->line += count;
}

void input_error(const struct input *input, int64_t line, const char *format, ...)
{
    char cause[MESSAGE_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    set_error(input->context, KR_ERROR_FILE, "%.500s: line %" PRId64 ": %s", input->path,
              larger(line, 1), cause);
}

struct quote quote(const char *begin, const char *end)
{
    while (begin < end && ends_word(*begin))
        begin++;
    while (begin < end && ends_word(end[-1]))
        end--;
    struct quote quoted = {""};
    size_t used = 0;
    for (; begin < end && used + sizeof "\\xFF..." <= QUOTE_SIZE; begin++) {
        unsigned char c = is_blank(*begin) ? ' ' : (unsigned char)*begin;
        used += (size_t)sprintf(quoted.text + used, c >= ' ' && c <= '~' ? "%c" : "\\x%02X", c);
    }
    if (begin < end)
        memset(quoted.text + used, '.', 3);
    return quoted;
}

const char *end_of_word(const char *text)
{
    while (!ends_word(*text))
        text++;
    return text;
}

const char *end_of_line(const char *text)
{
    return (const char *)rawmemchr(text, '\n') + 1;
}

int parse_integers(const char **text, int64_t *values, int most)
{
    int count = 0;
    for (*text = skip_blanks(*text); count < most; count++) {
        int64_t value = 0;
        const char *end = parse_integer(*text, &value);
        if (!end || !ends_word(*end))
            break;
        values[count] = value;
        *text = skip_blanks(end);
    }
    return count;
}
