/* Harwell-Boeing and Rutherford-Boeing files. All pointers and indices come before the first value,
 * so they wait in temporary files: no memory grows with the matrix, and a pipe can be read. */
#include "base/io/fortran.h"
#include "base/io/reader.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

enum { BATCH = 1 << 15 };

struct boeing_reader {
    struct reader base;
    struct fortran_format pointer_format, index_format, rhs_format;
    struct fortran_list values; /* of width 0 for a pattern */
    int64_t rhs_line, rhs_entries;
    bool rhs_is_sparse;
    bool has_trailer; /* guesses or solutions, which are not read */
    bool started;
    FILE *pointers, *positions;
    int64_t lines[BATCH]; /* of the batch's entries */
};

struct position {
    int64_t row, column, line;
};

/* ---- The header ---- */

static char lower_case(char letter)
{
    return (char)(letter | 0x20);
}

/* Whether a line is three letters from these sets, then a blank. */
static bool starts_with_code(const char *line, const char *const letters[3])
{
    for (int i = 0; i < 3; i++)
        if (!strchr(letters[i], lower_case(line[i])))
            return false;
    return is_blank(line[3]);
}

/* Line `number` of some lines, or NULL. */
static const char *line_at(struct lines lines, int number)
{
    const char *line = lines.begin;
    for (; number > 1 && line != lines.end; number--)
        line = end_of_line(line);
    return line != lines.end ? line : NULL;
}

static bool holds_matrix(struct lines start)
{
    static const char *const type_letters[] = {"rcipq", "suhzr", "ae"};
    const char *line = line_at(start, 3);
    return line && starts_with_code(skip_blanks(line), type_letters);
}

static const char *take_header_line(struct input *input)
{
    static const char empty_line[READ_AHEAD] = "\n";
    struct lines line = input_take_line(input);
    if (!line.begin)
        input_error(input, input->line, "the file ends inside its Harwell-Boeing header");
    return line.begin ? skip_blanks(line.begin) : empty_line;
}

/* Returns whether the matrix has values. */
static bool read_type_and_sizes(struct reader *reader)
{
    struct input *input = &reader->input;
    const char *type = take_header_line(input);
    const char *text = end_of_word(type);
    int64_t sizes[3] = {0};
    reader->size_line = input->line;
    if (parse_integers(&text, sizes, 3) != 3) {
        input_error(input, input->line, "expected the type, then rows, columns and entries");
        return false;
    }
    if (lower_case(type[2]) == 'e')
        input_error(input, input->line,
                    "type %.3s is a list of element matrices; Krait reads assembled files only",
                    type);
    static const char symmetries[] = "uszh";
    const char *symmetry = strchr(symmetries, lower_case(type[1]));
    reader->header = (struct file_header){
        sizes[0], sizes[1], sizes[2], symmetry ? (enum symmetry)(symmetry - symmetries) : GENERAL,
        .is_complex = lower_case(type[0]) == 'c'};
    return !strchr("pq", lower_case(type[0]));
}

static void read_formats(struct boeing_reader *self, bool has_values, bool has_rhs)
{
    struct input *input = &self->base.input;
    const char *text = take_header_line(input);
    bool has_pattern = !self->base.header.is_dense;
    if (has_pattern) {
        self->pointer_format = take_fortran_format(input, &text);
        self->index_format = take_fortran_format(input, &text);
    }
    self->values = (struct fortran_list){input, .name = "values"};
    if (has_values)
        self->values.format = take_fortran_format(input, &text);
    if (has_rhs)
        self->rhs_format = take_fortran_format(input, &text);
    if ((has_pattern && !self->index_format.width) || (has_values && !self->values.format.width) ||
        (has_rhs && !self->rhs_format.width))
        input_error(input, input->line,
                    "expected a Fortran format for each part of the file, such as (10I8) (10I8) "
                    "(4E20.12)");
}

static void read_rhs_description(struct boeing_reader *self)
{
    struct input *input = &self->base.input;
    const char *type = take_header_line(input);
    const char *text = type;
    for (; !is_digit(*text) && *text != '\n'; text++)
        self->has_trailer |= lower_case(*text) == 'g' || lower_case(*text) == 'x';
    int64_t sizes[2] = {0};
    if (!strchr("fm", lower_case(*type)) || parse_integers(&text, sizes, 2) < 1)
        input_error(input, input->line, "expected F or M, then the number of right-hand sides");
    self->rhs_is_sparse = lower_case(*type) == 'm';
    self->base.header.rhs_columns = sizes[0];
    self->rhs_entries = sizes[1];
    self->rhs_line = input->line;
}

static void read_matrix_header(struct reader *reader)
{
    enum { TOTAL, POINTERS, INDICES, VALUES, RIGHT_HAND_SIDES, PARTS };
    struct boeing_reader *self = (struct boeing_reader *)reader;
    take_header_line(&reader->input);
    const char *text = take_header_line(&reader->input);
    int64_t lines[PARTS] = {0};
    if (parse_integers(&text, lines, PARTS) < VALUES)
        input_error(&reader->input, 2, "expected the number of lines in each part of the file");
    bool has_values = read_type_and_sizes(reader);
    read_formats(self, has_values, lines[RIGHT_HAND_SIDES] > 0);
    if (lines[RIGHT_HAND_SIDES] > 0)
        read_rhs_description(self);
}

static void start_rhs(struct reader *reader)
{
    struct boeing_reader *self = (struct boeing_reader *)reader;
    struct file_header matrix = reader->header;
    reader->header = (struct file_header){matrix.rows, matrix.rhs_columns, self->rhs_entries,
                                          GENERAL,     matrix.is_complex,  !self->rhs_is_sparse};
    reader->size_line = self->rhs_line;
    self->values = (struct fortran_list){&reader->input, self->rhs_format,
                                         .name = "values of the right-hand side"};
    self->started = false;
}

/* ---- The header of Rutherford-Boeing's separate files of vectors ---- */

/* Places in its second line. */
enum { ORGANISATION = 4, FIELD = 15 };

static bool holds_vectors(struct lines start)
{
    const char *line = line_at(start, 2);
    const char *formats = line_at(start, 3);
    return formats && formats - line > FIELD + 1 && *skip_blanks(formats) == '(' &&
           *start.begin != '%';
}

static void read_vector_header(struct reader *reader)
{
    struct boeing_reader *self = (struct boeing_reader *)reader;
    struct input *input = &reader->input;
    take_header_line(input);
    const char *line = input_take_line(input).begin;
    const char *text = line + FIELD + 1;
    char kind[] = {lower_case(line[0]), lower_case(line[1]), lower_case(line[2]), '\0'};
    int64_t sizes[3] = {0};
    if (!strstr("rhs,sln,est", kind) || lower_case(line[ORGANISATION]) == 'e' ||
        parse_integers(&text, sizes, 3) != 3)
        input_error(input, input->line,
                    "expected assembled Rutherford-Boeing vectors (rhs, sln or est) and their "
                    "sizes, but found '%s'",
                    quote(line, end_of_line(line)).text);
    reader->size_line = input->line;
    reader->header =
        (struct file_header){sizes[0],
                             sizes[1],
                             sizes[2],
                             GENERAL,
                             .is_complex = lower_case(line[FIELD]) == 'c',
                             .is_dense = kind[0] != 'r' || lower_case(line[ORGANISATION]) != 's'};
    read_formats(self, true, false);
}

/* ---- The pattern ---- */

static void check_spool(const struct input *input, bool succeeded)
{
    if (!succeeded)
        set_error(input->context, KR_ERROR_FILE,
                  "cannot keep the indices of %.500s in a temporary file in " P_tmpdir ": %s",
                  input->path, strerror(errno));
}

static void rewind_spool(const struct input *input, FILE **spool)
{
    if (!*spool)
        *spool = tmpfile();
    check_spool(input, *spool && fseek(*spool, 0, SEEK_SET) == 0);
}

static void spool_pointers(struct boeing_reader *self)
{
    struct input *input = &self->base.input;
    const struct file_header *header = &self->base.header;
    struct fortran_list list = {input, self->pointer_format, .name = "column pointers"};
    int64_t previous = 1;
    rewind_spool(input, &self->pointers);
    for (int64_t j = 0; j <= header->columns && !failed(input->context); j++) {
        int64_t pointer = take_fortran_integer(&list);
        int64_t least = j == header->columns ? header->entries + 1 : previous;
        if (pointer < least || pointer > (j == 0 ? 1 : header->entries + 1))
            input_error(input, input->line,
                        "column pointer %" PRId64 " is %" PRId64
                        ", but the pointers must rise from 1 to %" PRId64,
                        j + 1, pointer, header->entries + 1);
        check_spool(input, fwrite_unlocked(&pointer, sizeof pointer, 1, self->pointers) == 1);
        previous = pointer;
    }
    rewind_spool(input, &self->pointers);
}

static void spool_positions(struct boeing_reader *self)
{
    struct input *input = &self->base.input;
    struct fortran_list list = {input, self->index_format, .name = "row indices"};
    int64_t column = -1;
    int64_t next_column_at = 0;
    rewind_spool(input, &self->positions);
    for (int64_t k = 1; k <= self->base.header.entries && !failed(input->context); k++) {
        for (; k >= next_column_at && !failed(input->context); column++)
            check_spool(input, fread_unlocked(&next_column_at, sizeof next_column_at, 1,
                                              self->pointers) == 1);
        struct position position = {take_fortran_integer(&list), column, 0};
        position.line = input->line;
        check_spool(input, fwrite_unlocked(&position, sizeof position, 1, self->positions) == 1);
    }
    rewind_spool(input, &self->positions);
}

/* ---- The entries ---- */

static void read_entry(struct boeing_reader *self, int64_t k)
{
    struct reader *reader = &self->base;
    struct position position = {0};
    if (!reader->header.is_dense)
        check_spool(&reader->input,
                    fread_unlocked(&position, sizeof position, 1, self->positions) == 1);
    struct file_entry *entry = &reader->batch[k];
    *entry = (struct file_entry){position.row, position.column, .re = 1};
    if (self->values.format.width)
        entry->re = take_fortran_real(&self->values, &reader->decimals);
    if (reader->header.is_complex)
        entry->im = take_fortran_real(&self->values, &reader->decimals);
    self->lines[k] = position.line ? position.line : reader->input.line;
}

/* Reads to the end, where gzip keeps its checksum. */
static void read_trailer(struct boeing_reader *self)
{
    struct input *input = &self->base.input;
    for (struct lines line; (line = input_take_line(input)).begin;)
        if (!self->has_trailer && *skip_blanks(line.begin) != '\n')
            input_error(input, input->line, "there is more data than the header declares: '%s'",
                        quote(line.begin, line.end).text);
}

static int64_t read_batch(struct reader *reader)
{
    struct boeing_reader *self = (struct boeing_reader *)reader;
    if (!self->started && !reader->header.is_dense) {
        spool_pointers(self);
        spool_positions(self);
    }
    self->started = true;
    int64_t count = smaller(BATCH, reader->header.entries - reader->entries_read);
    reader_reserve(reader, count);
    for (int64_t k = 0; k < count && !failed(reader->input.context); k++)
        read_entry(self, k);
    if (count == 0 && reader->header.rhs_columns == 0)
        read_trailer(self);
    return failed(reader->input.context) ? 0 : count;
}

static int64_t line_of(const struct reader *reader, int64_t k)
{
    return ((const struct boeing_reader *)reader)->lines[k];
}

static void release(struct reader *reader)
{
    struct boeing_reader *self = (struct boeing_reader *)reader;
    if (self->pointers)
        fclose(self->pointers);
    if (self->positions)
        fclose(self->positions);
}

const struct file_format harwell_boeing = {sizeof(struct boeing_reader),
                                           holds_matrix,
                                           read_matrix_header,
                                           read_batch,
                                           line_of,
                                           start_rhs,
                                           release};

const struct file_format boeing_vectors = {sizeof(struct boeing_reader),
                                           holds_vectors,
                                           read_vector_header,
                                           read_batch,
                                           line_of,
                                           .release = release};
