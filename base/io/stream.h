/* A file that rank 0 reads a batch at a time, and deals out to the ranks that own its rows.
 * Every call is collective, and ends with a vote. */
#ifndef KR_IO_STREAM_H
#define KR_IO_STREAM_H

#include "base/dist/layout.h"
#include "base/io/reader.h"

struct stream {
    kr_context *context;
    const char *path;
    struct file_header header;
    struct reader *reader; /* on rank 0 */
};

/* Takes entries of this rank's rows, in the order of the file. */
typedef void entry_sink(void *destination, const struct file_entry *entries, int64_t count);

struct stream stream_open(kr_context *context, struct file_request request);

/* Gives every entry to its owner's sink, with the mirror image of a stored triangle. */
void stream_deal(struct stream *stream, const kr_layout *rows, entry_sink *sink, void *destination);

/* Goes on from the matrix to the right-hand sides that follow it. */
void stream_start_rhs(struct stream *stream);

/* Refuses a header that needs more than this rank's memory. */
bool stream_has_room(const struct stream *stream, double bytes);

/* Local. */
void stream_close(struct stream *stream);

/* The type that was asked for or, with AUTOMATIC, the one that holds the file's values. */
kr_type stream_type(const struct stream *stream, int asked);

#endif
