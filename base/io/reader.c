/* What is the same for every file format: recognising it, and checking its sizes and entries. */
#include "base/io/reader.h"

#include "base/types.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

static const char *const symmetry_names[] = {"general", "symmetric", "skew-symmetric", "Hermitian"};

/* ---- The header ---- */

static double dense_entries(struct file_header header)
{
    double rows = (double)header.rows;
    if (header.symmetry == GENERAL)
        return rows * (double)header.columns;
    return rows * (header.symmetry == SKEW_SYMMETRIC ? rows - 1 : rows + 1) / 2;
}

static void check_sizes(struct reader *reader)
{
    const struct input *input = &reader->input;
    struct file_header *header = &reader->header;
    int64_t line = reader->size_line;
    double entries = header->is_dense ? dense_entries(*header) : (double)header->entries;
    if (header->rows < 0 || header->columns < 0 || entries < 0)
        input_error(input, line, "a size is negative");
    else if (header->symmetry != GENERAL && header->rows != header->columns)
        input_error(input, line, "a %s matrix must be square, but this is %" PRId64 " x %" PRId64,
                    symmetry_names[header->symmetry], header->rows, header->columns);
    else if (line && entries > fmin(input->most_bytes, 0x1p53))
        input_error(input, line,
                    "%.0f entries are declared, more than the file can hold; it is truncated, or "
                    "the sizes are wrong",
                    entries);
    else
        header->entries = (int64_t)entries;
    reader->next_row = header->symmetry == SKEW_SYMMETRIC;
}

static void check_request(const struct reader *reader)
{
    struct file_request request = reader->request;
    struct file_header header = reader->header;
    if (request.vector_rows != AUTOMATIC && header.rows != request.vector_rows)
        input_error(&reader->input, reader->size_line,
                    "the file is %" PRId64 " x %" PRId64 ", but vectors of %" PRId64
                    " rows are needed",
                    header.rows, header.columns, request.vector_rows);
    if (header.is_complex && request.type != AUTOMATIC && !is_complex_type(request.type))
        input_error(&reader->input, reader->size_line,
                    "the values are complex, and type %s cannot hold them; use a complex type",
                    kr_type_name(request.type));
}

static const struct file_format *format_of(struct lines start)
{
    if (harwell_boeing.recognises(start))
        return &harwell_boeing;
    return boeing_vectors.recognises(start) ? &boeing_vectors : &matrix_market;
}

struct reader *reader_open(kr_context *context, struct file_request request)
{
    struct input input;
    input_open(&input, context, request.path, request.watcher);
    const struct file_format *format = format_of(input_peek(&input));
    struct reader *reader = host_allocate(context, 1, format->size);
    if (!reader) {
        input_close(&input);
        return NULL;
    }
    *reader = (struct reader){.format = format, .request = request, .input = input};
    decimals_init(&reader->decimals, context->c_locale);
    reader->format->read_header(reader);
    check_sizes(reader);
    check_request(reader);
    if (!failed(context))
        return reader;
    reader_close(reader);
    return NULL;
}

void reader_start_rhs(struct reader *reader)
{
    reader->entries_read = reader->next_column = 0;
    reader->format->start_rhs(reader);
    check_sizes(reader);
}

void reader_close(struct reader *reader)
{
    if (!reader)
        return;
    if (reader->format->release)
        reader->format->release(reader);
    input_close(&reader->input);
    free(reader->batch);
    free(reader);
}

/* ---- The entries ---- */

bool reader_reserve(struct reader *reader, int64_t count)
{
    if (count > reader->capacity) {
        free(reader->batch);
        reader->capacity = count + count / 4;
        reader->batch =
            host_allocate(reader->input.context, (size_t)reader->capacity, sizeof *reader->batch);
    }
    return !failed(reader->input.context);
}

static void place_dense_entries(struct reader *reader, int64_t count)
{
    enum symmetry symmetry = reader->header.symmetry;
    for (struct file_entry *entry = reader->batch; entry < reader->batch + count; entry++) {
        entry->row = ++reader->next_row;
        entry->column = reader->next_column + 1;
        if (reader->next_row < reader->header.rows)
            continue;
        reader->next_column++;
        reader->next_row =
            symmetry == GENERAL ? 0 : reader->next_column + (symmetry == SKEW_SYMMETRIC);
    }
}

static void refuse_indices(const struct reader *reader, int64_t k)
{
    struct file_entry entry = reader->batch[k];
    input_error(&reader->input, reader->format->line_of(reader, k),
                "entry (%" PRId64 ", %" PRId64 ") is outside the %" PRId64 " x %" PRId64
                " matrix%s",
                entry.row + 1, entry.column + 1, reader->header.rows, reader->header.columns,
                entry.row + 1 && entry.column + 1 ? "" : "; indices count from 1, not from 0");
}

static void note_triangle(struct reader *reader, int64_t k, int64_t *first_line)
{
    *first_line = reader->format->line_of(reader, k);
    if (reader->header.symmetry != GENERAL && reader->lower_line && reader->upper_line)
        input_error(&reader->input, *first_line,
                    "the matrix is declared %s, but both triangles are stored (the other on line "
                    "%" PRId64 "); store one of them, or declare it general (unsymmetric)",
                    symmetry_names[reader->header.symmetry],
                    smaller(reader->lower_line, reader->upper_line));
}

/* What there may be to say of an entry. */
enum { OUTSIDE = 1, TOO_LARGE = 2, BAD_DIAGONAL = 4, IN_LOWER = 8, IN_UPPER = 16 };

static bool is_single(const struct reader *reader)
{
    return reader->request.type != AUTOMATIC && is_single_precision(reader->request.type);
}

static inline int examine(struct file_header header, bool single, struct file_entry entry)
{
    double too_large = single ? 0x1.ffffffp127 : INFINITY;
    bool outside = (uint64_t)entry.row >= (uint64_t)header.rows ||
                   (uint64_t)entry.column >= (uint64_t)header.columns;
    bool bad_diagonal = header.symmetry >= SKEW_SYMMETRIC && entry.row == entry.column &&
                        (entry.im != 0 || (header.symmetry == SKEW_SYMMETRIC && entry.re != 0));
    return outside * OUTSIDE |
           (fabs(entry.re) >= too_large || fabs(entry.im) >= too_large) * TOO_LARGE |
           bad_diagonal * BAD_DIAGONAL | (entry.row > entry.column) * IN_LOWER |
           (entry.row < entry.column) * IN_UPPER;
}

static void take_note(struct reader *reader, int64_t k)
{
    enum symmetry symmetry = reader->header.symmetry;
    int found = examine(reader->header, is_single(reader), reader->batch[k]);
    if (found & OUTSIDE)
        refuse_indices(reader, k);
    else if (found & TOO_LARGE)
        input_error(&reader->input, reader->format->line_of(reader, k),
                    "a value is too large for %s precision",
                    is_single(reader) ? "single" : "double");
    else if (found & BAD_DIAGONAL)
        input_error(&reader->input, reader->format->line_of(reader, k),
                    "the diagonal of a %s matrix must be %s", symmetry_names[symmetry],
                    symmetry == HERMITIAN ? "real" : "zero");
    else if (found & IN_LOWER && !reader->lower_line)
        note_triangle(reader, k, &reader->lower_line);
    else if (found & IN_UPPER && !reader->upper_line)
        note_triangle(reader, k, &reader->upper_line);
}

/* Also makes the indices count from 0. Only a batch with something new in it is gone through in
 * order. */
static void check_entries(struct reader *reader, int64_t count)
{
    kr_context *context = reader->input.context;
    const struct file_header header = reader->header;
    struct file_entry *entries = reader->batch;
    bool single = is_single(reader);
    int threads = batch_threads(context, count);
    int found = 0;
    if (header.is_dense)
        place_dense_entries(reader, count);
#pragma omp parallel for num_threads(threads) if (threads > 1) reduction(|                         \
                                                                         : found)                  \
    firstprivate(header)
    for (int64_t k = 0; k < count; k++) {
        entries[k].row--;
        entries[k].column--;
        found |= examine(header, single, entries[k]);
    }
    int known = (reader->lower_line ? IN_LOWER : 0) | (reader->upper_line ? IN_UPPER : 0);
    for (int64_t k = 0; found & ~known && k < count && !failed(context); k++)
        take_note(reader, k);
}

static void check_end(const struct reader *reader)
{
    const struct file_header *header = &reader->header;
    if (reader->entries_read < header->entries)
        input_error(&reader->input, reader->input.line,
                    "the file ends after %" PRId64 " of the %" PRId64 " entries %s",
                    reader->entries_read, header->entries,
                    reader->size_line ? "that it declares; it may be truncated"
                                      : "that are needed");
    if (reader->symmetry_assumed && !reader->lower_line != !reader->upper_line)
        input_error(&reader->input, reader->size_line,
                    "the file has no banner and holds one triangle only, which is ambiguous: the "
                    "matrix may be triangular or symmetric. Add the first line '%%%%MatrixMarket "
                    "matrix coordinate %s symmetric', or the same with 'general'",
                    header->is_complex ? "complex" : "real");
}

int64_t reader_next(struct reader *reader)
{
    int64_t count = failed(reader->input.context) ? 0 : reader->format->read_batch(reader);
    int64_t room = reader->header.entries - reader->entries_read;
    if (count > 0)
        check_entries(reader, smaller(count, room));
    if (count > room && !failed(reader->input.context))
        input_error(&reader->input, reader->format->line_of(reader, room),
                    "there are more entries than the %" PRId64 " that are %s",
                    reader->header.entries, reader->size_line ? "declared" : "needed");
    reader->entries_read += count;
    if (count == 0)
        check_end(reader);
    return failed(reader->input.context) ? 0 : count;
}
