#include "base/io/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    PIECE_LINES = 4096,
    PIECE_BYTES = PIECE_LINES * LONGEST_OUTPUT_LINE,
    MOST_PIECES = 32,
    LONGEST_STEM = 200,
    MOST_NAMES = 100,
    MOST_LINKS = 40,
    TAG_TEXT = 40
};

static void check_system(const struct output *output, bool succeeded)
{
    if (!succeeded)
        set_error(output->context, KR_ERROR_FILE, "cannot write %.500s: %s", output->path,
                  strerror(errno));
}

/* ---- Signals ---- */

/* A write to a closed pipe, or past the limit on a file's size, raises a signal that would end the
 * process. While those are blocked it only fails. */
static void block_signals(struct output *output)
{
    static const int raised_by_writes[] = {SIGPIPE, SIGXFSZ};
    sigset_t already_blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &already_blocked);
    sigemptyset(&output->blocked);
    for (size_t i = 0; i < sizeof raised_by_writes / sizeof *raised_by_writes; i++)
        if (!sigismember(&already_blocked, raised_by_writes[i]))
            sigaddset(&output->blocked, raised_by_writes[i]);
    pthread_sigmask(SIG_BLOCK, &output->blocked, NULL);
}

static void unblock_signals(const struct output *output)
{
    while (failed(output->context) &&
           sigtimedwait(&output->blocked, NULL, &(struct timespec){0}) > 0) {
    }
    pthread_sigmask(SIG_UNBLOCK, &output->blocked, NULL);
}

/* ---- Opening and closing ---- */

/* Not mkstemp, whose files ignore the user's umask. */
static void create_temporary(struct output *output)
{
    if (failed(output->context))
        return;
    const char *slash = strrchr(output->target, '/');
    const char *name = slash ? slash + 1 : output->target;
    int length = (int)(name - output->target + (ptrdiff_t)strnlen(name, LONGEST_STEM));
    errno = EEXIST;
    for (int i = 0; output->file < 0 && errno == EEXIST && i < MOST_NAMES; i++) {
        if (snprintf(output->temporary, PATH_MAX, "%.*s.%d-%d.tmp", length, output->target,
                     getpid(), i) >= PATH_MAX)
            errno = ENAMETOOLONG;
        else
            output->file = open(output->temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
    }
    check_system(output, output->file >= 0);
}

/* Follows links, also to a file that does not exist yet, which realpath would not. */
static void find_target(struct output *output)
{
    char link[PATH_MAX];
    snprintf(output->target, PATH_MAX, "%s", output->path);
    for (int hops = 0; hops < MOST_LINKS; hops++) {
        ssize_t length = readlink(output->target, link, sizeof link);
        if (length <= 0)
            return;
        char *slash = *link == '/' ? NULL : strrchr(output->target, '/');
        char *name = slash ? slash + 1 : output->target;
        snprintf(name, (size_t)(output->target + PATH_MAX - name), "%.*s", (int)length, link);
    }
}

static bool is_same_file(const struct stat *status, int file)
{
    struct stat other;
    return fstat(file, &other) == 0 && other.st_dev == status->st_dev &&
           other.st_ino == status->st_ino;
}

/* A pipe is not opened for a mere check: its reader would take the close for the end. */
static void open_file(struct output *output, bool only_checks)
{
    struct stat old;
    if (stat(output->path, &old) != 0) {
        check_system(output, errno == ENOENT && *output->path);
        find_target(output);
        create_temporary(output);
    } else if (S_ISREG(old.st_mode) && !is_same_file(&old, STDOUT_FILENO)) {
        find_target(output);
        check_system(output, access(output->target, W_OK) == 0);
        create_temporary(output);
        if (output->file >= 0)
            fchmod(output->file, old.st_mode & ACCESSPERMS);
    } else if (!only_checks || !S_ISFIFO(old.st_mode)) {
        output->file = is_same_file(&old, STDOUT_FILENO) ? fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0)
                                                         : open(output->path, O_WRONLY | O_CLOEXEC);
        check_system(output, output->file >= 0);
    }
}

/* zlib closes a descriptor of its own, which leaves this one to be flushed to the disk. */
static void open_stream(struct output *output)
{
    const char *suffix = strrchr(output->path, '.');
    int copy = fcntl(output->file, F_DUPFD_CLOEXEC, 0);
    output->stream = gzdopen(copy, suffix && strcmp(suffix, ".gz") == 0 ? "wb" : "wbT");
    check_system(output, output->stream);
    if (!output->stream && copy >= 0)
        close(copy);
}

static void start(struct output *output, kr_context *context, const char *path, bool only_checks)
{
    *output = (struct output){context, path, .file = -1};
    block_signals(output);
    require_argument(context, path, "path");
    if (all_well(context) && context->rank == 0)
        open_file(output, only_checks);
    if (output->file >= 0 && !only_checks)
        open_stream(output);
    all_well(context);
}

void output_open(struct output *output, kr_context *context, const char *path)
{
    start(output, context, path, false);
}

void output_close(struct output *output)
{
    kr_context *context = output->context;
    bool has_temporary = output->file >= 0 && *output->temporary;
    if (output->stream)
        check_system(output, gzclose(output->stream) == Z_OK);
    bool replaces = all_well(context) && has_temporary && output->stream;
    if (replaces)
        check_system(output, fsync(output->file) == 0);
    if (output->file >= 0)
        check_system(output, close(output->file) == 0);
    if (replaces && !failed(context))
        check_system(output, rename(output->temporary, output->target) == 0);
    if (has_temporary && (!replaces || failed(context)))
        unlink(output->temporary);
    unblock_signals(output);
    all_well(context);
}

/* ---- Writing ---- */

static void write_text(const struct output *output, const char *text, size_t length)
{
    if (output->stream && !failed(output->context))
        check_system(output, gzfwrite(text, 1, length, output->stream) == length);
}

void output_print(struct output *output, const char *format, ...)
{
    char text[2 * LONGEST_OUTPUT_LINE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    write_text(output, text, strlen(text));
}

/* An empty text ends a rank's turn. The send is synchronous, so rank 0 buffers nothing. */
static void pass_on(const struct output *output, const char *text, int length)
{
    kr_context *context = output->context;
    if (context->rank == 0)
        write_text(output, text, (size_t)length);
    else
        check_mpi(context, MPI_Ssend(text, length, MPI_CHAR, 0, TAG_TEXT, context->comm));
}

static void receive_turn(const struct output *output, int rank, char *text)
{
    kr_context *context = output->context;
    for (int length = 1; length > 0;) {
        MPI_Status status;
        int code = MPI_Recv(text, PIECE_BYTES, MPI_CHAR, rank, TAG_TEXT, context->comm, &status);
        check_mpi(context, code);
        if (code != MPI_SUCCESS)
            return;
        MPI_Get_count(&status, MPI_CHAR, &length);
        write_text(output, text, (size_t)length);
    }
}

void output_lines(struct output *output, int64_t count, line_writer *writer, const void *source)
{
    kr_context *context = output->context;
    int pieces =
        (int)smaller(smaller(context->placement.threads, MOST_PIECES), 1 + count / PIECE_LINES);
    char *text = host_allocate(context, (size_t)pieces, PIECE_BYTES);
    if (!all_well(context)) {
        free(text);
        return;
    }
    for (int64_t done = 0; done < count && !failed(context);
         done += (int64_t)pieces * PIECE_LINES) {
        int length[MOST_PIECES];
#pragma omp parallel for num_threads(pieces) if (pieces > 1)
        for (int64_t i = 0; i < pieces; i++) {
            int64_t first = smaller(done + i * PIECE_LINES, count);
            char *piece = text + i * PIECE_BYTES;
            length[i] =
                (int)(writer(source, first, smaller(first + PIECE_LINES, count), piece) - piece);
        }
        for (int64_t i = 0; i < pieces && length[i] > 0; i++)
            pass_on(output, text + i * PIECE_BYTES, length[i]);
    }
    pass_on(output, text, 0);
    for (int rank = 1; context->rank == 0 && rank < context->ranks; rank++)
        receive_turn(output, rank, text);
    free(text);
}

/* ---- The public calls ---- */

kr_status kr_file_check(kr_context *context, const char *path)
{
    if (!context)
        return KR_ERROR_ARGUMENT;
    begin_call(context);
    struct output output;
    start(&output, context, path, true);
    output_close(&output);
    return end_local_call(context);
}

kr_status kr_file_write(kr_context *context, const char *path, const char *text)
{
    if (!context)
        return KR_ERROR_ARGUMENT;
    begin_call(context);
    bool has_text = context->rank == 0 && require_argument(context, text, "text");
    struct output output;
    output_open(&output, context, path);
    if (has_text)
        write_text(&output, text, strlen(text));
    output_close(&output);
    return end_local_call(context);
}
