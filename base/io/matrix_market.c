/* Matrix Market files, and their kin with no banner: triplets under a size line, and bare columns.
 * Each thread parses a piece of the buffered lines. */
#include "base/io/reader.h"

#include <inttypes.h>
#include <omp.h>
#include <string.h>

enum { LEAST_PIECE_BYTES = 1 << 16, MOST_SIZES = 3 };

struct market_reader {
    struct reader base;
    int indices, values;  /* how many of each a line holds */
    struct lines block;   /* the text of the batch */
    int64_t block_line;   /* the number of its first line */
    const char *bad_line; /* what ended the batch, to be refused once its entries are checked */
};

/* ---- Lines ---- */

static bool starts_comment(char c)
{
    return c == '%' || c == '#';
}

static bool ends_data(char c)
{
    return c == '\n' || starts_comment(c);
}

static bool holds_data(const char *line)
{
    return !ends_data(*skip_blanks(line));
}

static int count_words(const char *line)
{
    int count = 0;
    for (line = skip_blanks(line); !ends_data(*line); line = skip_blanks(end_of_word(line)))
        count++;
    return count;
}

/* ---- The header ---- */

/* Takes the next word, and returns its place among the lower-case `choices`, or -1. */
static int take_word(const struct input *input, const char **text, const char *choices)
{
    const char *word = skip_blanks(*text);
    *text = end_of_word(word);
    size_t length = (size_t)(*text - word);
    for (int place = 0; *choices; place++) {
        size_t size = strcspn(choices, "|");
        if (size == length && strncasecmp_l(word, choices, size, input->context->c_locale) == 0)
            return place;
        choices += size + (choices[size] == '|');
    }
    return -1;
}

static int require_word(const struct input *input, const char **text, const char *choices)
{
    const char *word = *text;
    int place = take_word(input, text, choices);
    if (place < 0)
        input_error(input, input->line, "the banner has '%s' where it needs one of %s",
                    quote(word, *text).text, choices);
    return (int)larger(place, 0);
}

/* Reads a comment line if it is the banner, and returns whether it was. */
static bool read_banner(struct market_reader *self, const char *line)
{
    enum { PATTERN, COMPLEX };
    const struct input *input = &self->base.input;
    struct file_header *header = &self->base.header;
    line = skip_blanks(line);
    const char *text = line + strspn(line, "%");
    bool claims_to_be_one = input->line == 1 && text == line + 2 && !ends_word(*text);
    if (text == line || take_word(input, &text, "matrixmarket") < 0) {
        if (claims_to_be_one)
            input_error(input, 1, "the banner starts with '%s' and not with '%%%%MatrixMarket'",
                        quote(line, text).text);
        return false;
    }
    int dimensions = 1 + require_word(input, &text, "vector|matrix");
    header->is_dense = require_word(input, &text, "coordinate|array");
    int field = require_word(input, &text, "pattern|complex|real|integer|double|unsigned-integer");
    header->symmetry = require_word(input, &text, "general|symmetric|skew-symmetric|hermitian");
    header->is_complex = field == COMPLEX;
    self->indices = dimensions;
    self->values = field <= COMPLEX ? 2 * field : 1;
    if (field == PATTERN && (header->is_dense || header->symmetry == SKEW_SYMMETRIC))
        input_error(input, input->line, "a pattern can be neither an array nor skew-symmetric");
    return true;
}

/* The next line with data, which is not taken. Looks for the banner on the way, if asked. */
static const char *peek_data(struct market_reader *self, bool *has_banner)
{
    struct input *input = &self->base.input;
    struct lines line = input_peek_line(input);
    for (; line.begin && !holds_data(line.begin); line = input_peek_line(input)) {
        input_take_line(input);
        if (has_banner && !*has_banner)
            *has_banner = read_banner(self, line.begin);
    }
    return line.begin;
}

/* So far self->indices is the number of dimensions. */
static void read_sizes(struct market_reader *self)
{
    struct input *input = &self->base.input;
    struct file_header *header = &self->base.header;
    struct lines line = input_take_line(input);
    int wanted = self->indices + !header->is_dense;
    int64_t sizes[MOST_SIZES] = {0};
    const char *text = line.begin;
    if (parse_integers(&text, sizes, wanted) != wanted || holds_data(text))
        input_error(input, input->line,
                    "expected a size line of whole numbers (rows%s%s), but found '%s'",
                    self->indices == 2 ? ", columns" : "", header->is_dense ? "" : ", entries",
                    quote(line.begin, line.end).text);
    header->rows = sizes[0];
    header->columns = self->indices == 2 ? sizes[1] : 1;
    header->entries = sizes[self->indices];
    self->base.size_line = input->line;
    self->indices = header->is_dense ? 0 : self->indices;
}

/* With no banner, the first lines show what the file is. */
static void infer_header(struct market_reader *self, const char *line)
{
    struct reader *reader = &self->base;
    struct file_header *header = &reader->header;
    bool wants_vectors = reader->request.vector_rows != AUTOMATIC;
    int words = count_words(line);
    self->values = 1;
    if (memchr(line, '\0', (size_t)(end_of_line(line) - line))) {
        input_error(&reader->input, reader->input.line + 1,
                    "this is not plain or gzipped text. Unpack an archive (tar, zip, xz, bzip2), "
                    "and save UTF-16 as UTF-8");
        return;
    }
    if (wants_vectors && words == 1) {
        *header = (struct file_header){reader->request.vector_rows, 1, .is_dense = true};
        return;
    }
    int64_t sizes[MOST_SIZES];
    const char *text = line;
    if (words < (wants_vectors ? 2 : 3) || parse_integers(&text, sizes, MOST_SIZES) != words) {
        input_error(&reader->input, reader->input.line + 1,
                    "'%s' is not a %%%%MatrixMarket banner, a Harwell-Boeing header, %s",
                    quote(line, end_of_line(line)).text,
                    wants_vectors ? "a size line (rows, columns) or a single number"
                                  : "or a size line (rows, columns, entries)");
        return;
    }
    header->is_dense = words == 2;
    self->indices = 2;
    read_sizes(self);
    line = peek_data(self, NULL);
    header->is_complex = line && count_words(line) == self->indices + 2;
    self->values += header->is_complex;
    reader->symmetry_assumed = !wants_vectors && header->rows == header->columns;
}

static void read_header(struct reader *reader)
{
    struct market_reader *self = (struct market_reader *)reader;
    bool has_banner = false;
    const char *line = peek_data(self, &has_banner);
    if (!line)
        input_error(&reader->input, reader->input.line, "the file %s",
                    reader->input.line ? "ends before its size line" : "is empty");
    else if (has_banner)
        read_sizes(self);
    else
        infer_header(self, line);
}

/* ---- The entries ---- */

static inline const char *after_number(const char *end)
{
    return end && ends_word(*end) ? skip_blanks(end) : NULL;
}

/* Some programs write an index as they write any number: 1.0000000e+00. */
static __attribute__((noinline)) const char *parse_real_index(const struct decimals *decimals,
                                                              const char *text, int64_t *index)
{
    double value = 0;
    const char *next = after_number(parse_real(decimals, text, 0, &value));
    bool fits = value > -0x1p53 && value < 0x1p53;
    *index = fits ? (int64_t)value : 0;
    return fits && (double)*index == value ? next : NULL;
}

/* Returns where the next word starts, or NULL if this one is not an index. */
static inline const char *parse_index(const struct decimals *decimals, const char *text,
                                      int64_t *index)
{
    const char *next = after_number(parse_integer(text, index));
    return next ? next : parse_real_index(decimals, text, index);
}

/* Returns where the data of the line ends, or NULL if it is not an entry. */
static inline const char *parse_entry(const struct market_reader *self, const char *text,
                                      struct file_entry *entry)
{
    const struct decimals *decimals = &self->base.decimals;
    *entry = (struct file_entry){.column = 1, .re = 1};
    if (self->indices > 0)
        text = parse_index(decimals, text, &entry->row);
    if (text && self->indices > 1)
        text = parse_index(decimals, text, &entry->column);
    if (text && self->values > 0)
        text = after_number(parse_real(decimals, text, 0, &entry->re));
    if (text && self->values > 1)
        text = after_number(parse_real(decimals, text, 0, &entry->im));
    return text && ends_data(*text) ? text : NULL;
}

struct piece {
    struct lines text;
    int64_t first; /* its place in the batch, with room for an entry from each line */
    int64_t lines, entries;
    const char *bad_line;
};

static __attribute__((flatten)) void parse_piece(const struct market_reader *self,
                                                 struct piece *piece)
{
    struct file_entry *entries = self->base.batch + piece->first;
    int64_t count = 0;
    for (const char *line = piece->text.begin; line < piece->text.end;) {
        const char *text = skip_blanks(line);
        if (!ends_data(*text)) {
            text = parse_entry(self, text, &entries[count]);
            if (!text) {
                piece->bad_line = line;
                break;
            }
            count++;
        }
        line = *text == '\n' ? text + 1 : end_of_line(text);
    }
    piece->entries = count;
}

static int64_t count_lines(struct lines text)
{
    enum {
        STRIP = 128
    }; /* a byte can count a strip's newlines, which keeps the SIMD lanes narrow */
    int64_t count = 0;
    const char *c = text.begin;
    for (; text.end - c >= STRIP; c += STRIP) {
        uint8_t in_strip = 0;
        for (int i = 0; i < STRIP; i++)
            in_strip += c[i] == '\n';
        count += in_strip;
    }
    for (; c < text.end; c++)
        count += *c == '\n';
    return count;
}

static int split_block(const struct market_reader *self, struct piece *pieces)
{
    struct lines block = self->block;
    int64_t bytes = block.end - block.begin;
    int count = (int)smaller(divide_up(bytes, LEAST_PIECE_BYTES),
                             batch_threads(self->base.input.context, bytes));
    for (int i = 0; i < count; i++)
        pieces[i] =
            (struct piece){.text = {i ? pieces[i - 1].text.end : block.begin,
                                    end_of_line(block.begin + bytes * (i + 1) / count - 1)}};
    return count;
}

/* The shortest of a batch's parallel regions, which therefore shows best if cores are crowded. */
static void count_lines_of_pieces(struct piece *pieces, int count)
{
    double started = omp_get_wtime();
    double busy = 0;
#pragma omp parallel for num_threads(count) if (count > 1) reduction(+ : busy)
    for (int i = 0; i < count; i++) {
        double piece_started = omp_get_wtime();
        pieces[i].lines = count_lines(pieces[i].text);
        busy += omp_get_wtime() - piece_started;
    }
    if (count > 1)
        note_parallel_region(started, busy);
}

static int64_t parse_block(struct market_reader *self)
{
    struct reader *reader = &self->base;
    struct piece pieces[MOST_READING_THREADS];
    int count = split_block(self, pieces);
    count_lines_of_pieces(pieces, count);
    int64_t lines = 0;
    for (int i = 0; i < count; i++) {
        pieces[i].first = lines;
        lines += pieces[i].lines;
    }
    input_take_all(&reader->input, lines);
    if (!reader_reserve(reader, lines))
        return 0;
#pragma omp parallel for num_threads(count) if (count > 1)
    for (int i = 0; i < count; i++)
        parse_piece(self, &pieces[i]);
    int64_t entries = 0;
    for (int i = 0; i < count && !self->bad_line; i++) {
        if (entries != pieces[i].first)
            memmove(reader->batch + entries, reader->batch + pieces[i].first,
                    (size_t)pieces[i].entries * sizeof *reader->batch);
        entries += pieces[i].entries;
        self->bad_line = pieces[i].bad_line;
    }
    return entries;
}

static void refuse_bad_line(const struct market_reader *self)
{
    const char *indices = self->indices == 2 ? "a row and a column" : "a row";
    const char *values = self->values == 2 ? "a real and an imaginary part" : "one value";
    const struct input *input = &self->base.input;
    const char *line = self->bad_line;
    int64_t number = self->block_line + count_lines((struct lines){self->block.begin, line});
    const char *word = skip_blanks(line);
    for (int i = 0; i < self->indices + self->values && !ends_data(*word); i++) {
        const char *end = end_of_word(word);
        int64_t index = 0;
        double value = 0;
        if (memchr(word, ',', (size_t)(end - word)))
            input_error(input, number,
                        "'%s' has a comma; write decimals with a point, and blanks between numbers",
                        quote(word, end).text);
        else if (i < self->indices && !parse_index(&self->base.decimals, word, &index))
            input_error(input, number, "the index '%s' is not a whole number",
                        quote(word, end).text);
        else if (parse_real(&self->base.decimals, word, 0, &value) != end)
            input_error(input, number, "'%s' is not a finite number", quote(word, end).text);
        word = skip_blanks(end);
    }
    input_error(input, number, "expected %s%s%s, but found '%s'", self->indices ? indices : "",
                self->indices && self->values ? ", then " : "", self->values ? values : "",
                quote(line, end_of_line(line)).text);
}

static int64_t read_batch(struct reader *reader)
{
    struct market_reader *self = (struct market_reader *)reader;
    while (!self->bad_line) {
        self->block = input_peek(&reader->input);
        self->block_line = reader->input.line + 1;
        if (self->block.begin == self->block.end)
            return 0;
        int64_t entries = parse_block(self);
        if (entries > 0)
            return entries;
    }
    refuse_bad_line(self);
    return 0;
}

static int64_t line_of(const struct reader *reader, int64_t k)
{
    const struct market_reader *self = (const struct market_reader *)reader;
    int64_t number = self->block_line;
    for (const char *line = self->block.begin; !holds_data(line) || k-- > 0; number++)
        line = end_of_line(line);
    return number;
}

const struct file_format matrix_market = {sizeof(struct market_reader), .read_header = read_header,
                                          .read_batch = read_batch, .line_of = line_of};
