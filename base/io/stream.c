#include "base/io/stream.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The entries of one round, which with their mirror images bound every buffer. A lone rank's round
 * is this many for each thread, so that it is seldom less than a batch. */
enum { ROUND = 1 << 16 };

struct dealer {
    const kr_layout *rows;
    int64_t round;
    const struct file_entry *pending; /* what is left of the reader's batch */
    int64_t pending_count;
    struct file_entry *mirrored, *sorted, *received;
    int *bytes, *offset; /* for each rank */
};

static void share_header(struct stream *stream)
{
    if (stream->reader)
        stream->header = stream->reader->header;
    if (all_well(stream->context))
        check_mpi(stream->context, MPI_Bcast(&stream->header, sizeof stream->header, MPI_BYTE, 0,
                                             stream->context->comm));
}

struct stream stream_open(kr_context *context, struct file_request request)
{
    struct stream stream = {.context = context, .path = request.path};
    if (context->rank == 0)
        stream.reader = reader_open(context, request);
    share_header(&stream);
    return stream;
}

void stream_start_rhs(struct stream *stream)
{
    if (stream->reader)
        reader_start_rhs(stream->reader);
    share_header(stream);
}

void stream_close(struct stream *stream)
{
    reader_close(stream->reader);
    stream->reader = NULL;
}

kr_type stream_type(const struct stream *stream, int asked)
{
    if (asked != AUTOMATIC)
        return (kr_type)asked;
    return stream->header.is_complex ? KR_COMPLEX_DOUBLE : KR_DOUBLE;
}

bool stream_has_room(const struct stream *stream, double bytes)
{
    struct file_header header = stream->header;
    char what[MESSAGE_SIZE];
    snprintf(what, sizeof what,
             "%.500s, whose header declares %" PRId64 " x %" PRId64 " with %" PRId64 " entries,",
             stream->path, header.rows, header.columns, header.entries);
    device_has_room(context_device(stream->context, BACKEND_CPU), bytes, what,
                    "check those sizes, or use more nodes");
    return all_well(stream->context);
}

/* ---- Dealing ---- */

static void mirror_part(enum symmetry symmetry, const struct file_entry *from,
                        const struct file_entry *end, struct file_entry *to)
{
    for (; from < end; from++) {
        *to++ = *from;
        if (from->row != from->column)
            *to++ = (struct file_entry){from->column, from->row,
                                        symmetry == SKEW_SYMMETRIC ? -from->re : from->re,
                                        symmetry == SYMMETRIC ? from->im : 0 - from->im};
    }
}

static int64_t add_mirror_images(const struct stream *stream, const struct file_entry *from,
                                 int64_t count, struct file_entry *to)
{
    int parts = batch_threads(stream->context, count);
    int64_t start[MOST_READING_THREADS + 1] = {0};
#pragma omp parallel for num_threads(parts) if (parts > 1)
    for (int part = 0; part < parts; part++) {
        int64_t length = 0;
        for (int64_t k = count * part / parts, end = count * (part + 1) / parts; k < end; k++)
            length += 1 + (from[k].row != from[k].column);
        start[part + 1] = length;
    }
    for (int part = 0; part < parts; part++)
        start[part + 1] += start[part];
#pragma omp parallel for num_threads(parts) if (parts > 1)
    for (int part = 0; part < parts; part++)
        mirror_part(stream->header.symmetry, from + count * part / parts,
                    from + count * (part + 1) / parts, to + start[part]);
    return start[parts];
}

/* On rank 0, the entries of the next round. */
static int64_t next_round(struct stream *stream, struct dealer *dealer,
                          const struct file_entry **entries)
{
    if (dealer->pending_count == 0) {
        dealer->pending_count = reader_next(stream->reader);
        dealer->pending = stream->reader->batch;
    }
    int64_t count = smaller(dealer->pending_count, dealer->round);
    if (count == 0)
        return 0;
    *entries = dealer->pending;
    dealer->pending += count;
    dealer->pending_count -= count;
    if (stream->header.symmetry == GENERAL)
        return count;
    count = add_mirror_images(stream, *entries, count, dealer->mirrored);
    *entries = dealer->mirrored;
    return count;
}

static int owner_of(const kr_layout *rows, int64_t row, int likely)
{
    bool right = row >= rows->first_of_rank[likely] && row < rows->first_of_rank[likely + 1];
    return right ? likely : layout_owner(rows, row);
}

static void sort_by_owner(struct dealer *dealer, const struct file_entry *entries, int64_t count)
{
    const int size = sizeof *entries;
    int ranks = dealer->rows->context->ranks;
    int owner = 0;
    memset(dealer->bytes, 0, (size_t)ranks * sizeof *dealer->bytes);
    for (int64_t k = 0; k < count; k++) {
        owner = owner_of(dealer->rows, entries[k].row, owner);
        dealer->bytes[owner] += size;
    }
    for (int rank = 0; rank < ranks; rank++)
        dealer->offset[rank] = (rank ? dealer->offset[rank - 1] : 0) + dealer->bytes[rank];
    for (int64_t k = count - 1; k >= 0; k--) {
        owner = owner_of(dealer->rows, entries[k].row, owner);
        dealer->offset[owner] -= size;
        dealer->sorted[dealer->offset[owner] / size] = entries[k];
    }
}

/* Sends a round's entries to their owners, and returns how many this rank has received. */
static int64_t scatter(struct dealer *dealer, const struct file_entry *entries, int64_t count)
{
    kr_context *context = dealer->rows->context;
    if (context->rank == 0)
        sort_by_owner(dealer, entries, count);
    int bytes = 0;
    check_mpi(context,
              MPI_Scatter(dealer->bytes, 1, MPI_INT, &bytes, 1, MPI_INT, 0, context->comm));
    check_mpi(context, MPI_Scatterv(dealer->sorted, dealer->bytes, dealer->offset, MPI_BYTE,
                                    dealer->received, bytes, MPI_BYTE, 0, context->comm));
    return bytes / (int64_t)sizeof *entries;
}

static void deal_rounds(struct stream *stream, struct dealer *dealer, entry_sink *sink,
                        void *destination)
{
    kr_context *context = stream->context;
    for (;;) {
        enum { ENTRIES, FAILURES, TOTALS };
        const struct file_entry *entries = NULL;
        int64_t count = stream->reader ? next_round(stream, dealer, &entries) : 0;
        int64_t totals[TOTALS] = {count, failed(context)};
        reduce_integers(context, totals, TOTALS, MPI_SUM);
        if (totals[ENTRIES] == 0 || totals[FAILURES] > 0)
            return;
        if (context->ranks == 1)
            sink(destination, entries, count);
        else
            sink(destination, dealer->received, scatter(dealer, entries, count));
    }
}

void stream_deal(struct stream *stream, const kr_layout *rows, entry_sink *sink, void *destination)
{
    kr_context *context = stream->context;
    bool alone = context->ranks == 1;
    int64_t round =
        smaller(stream->header.entries, (int64_t)ROUND * (alone ? reading_threads(context) : 1));
    size_t mirrored = stream->header.symmetry == GENERAL ? 0 : 2 * (size_t)round;
    size_t dealt = alone ? 0 : 2 * (size_t)round;
    struct file_entry *buffers = host_allocate(context, mirrored + 2 * dealt, sizeof *buffers);
    int *counts = host_allocate(context, 2 * (size_t)context->ranks, sizeof *counts);
    if (all_well(context) && buffers && counts) {
        struct dealer dealer = {rows,
                                round,
                                .mirrored = buffers,
                                .sorted = buffers + mirrored,
                                .received = buffers + mirrored + dealt,
                                .bytes = counts,
                                .offset = counts + context->ranks};
        deal_rounds(stream, &dealer, sink, destination);
    }
    free(counts);
    free(buffers);
    all_well(context);
}
