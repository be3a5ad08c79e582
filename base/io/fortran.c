#include "base/io/fortran.h"

#include <inttypes.h>
#include <string.h>

enum { WIDEST_FIELD = 99, FIELD_SIZE = WIDEST_FIELD + READ_AHEAD, LONGEST_FORMAT = 40 };

/* ---- Formats ---- */

static int take_count(const char **text, int absent)
{
    int64_t count = 0;
    const char *end = parse_integer(*text, &count);
    if (!end || count < -LONGEST_LINE || count > LONGEST_LINE)
        return absent;
    *text = end;
    return (int)count;
}

static bool take_one_of(const char **text, const char *characters)
{
    bool found = **text && strchr(characters, **text);
    *text += found;
    return found;
}

/* Takes a count and the letter after it, such as 1P, or gives 0. */
static int take_control(const char **text, const char *letter)
{
    const char *rest = *text;
    int count = take_count(&rest, 1);
    if (!take_one_of(&rest, letter))
        return 0;
    take_one_of(&rest, ",");
    *text = rest;
    return count;
}

/* Reads [kP][n][(][kP][nX]Lw[.d][Ee][)], which is without blanks. */
static bool parse_format(const char *text, struct fortran_format *format)
{
    format->scale = take_control(&text, "Pp");
    format->per_line = take_count(&text, 1);
    bool grouped = take_one_of(&text, "(");
    if (grouped) {
        format->scale += take_control(&text, "Pp");
        format->gap = take_control(&text, "Xx");
    }
    if (!take_one_of(&text, "IiEeDdFfGg"))
        return false;
    take_one_of(&text, "SsNn");
    format->width = take_count(&text, 0);
    if (take_one_of(&text, "."))
        format->decimals = take_count(&text, 0);
    if (take_one_of(&text, "Ee"))
        take_count(&text, 0);
    return (!grouped || take_one_of(&text, ")")) && !*text && format->per_line > 0 &&
           format->gap >= 0 && format->width > 0 && format->width <= WIDEST_FIELD;
}

struct fortran_format take_fortran_format(const struct input *input, const char **text)
{
    struct fortran_format format = {0};
    const char *start = skip_blanks(*text);
    if (*start != '(')
        return format;
    char inside[LONGEST_FORMAT + READ_AHEAD] = "";
    int length = 0;
    int depth = 1;
    for (*text = start + 1; depth > 0 && **text != '\n' && length < LONGEST_FORMAT; ++*text) {
        depth += (**text == '(') - (**text == ')');
        if (depth > 0 && !is_blank(**text))
            inside[length++] = **text;
    }
    if (depth > 0 || !parse_format(inside, &format))
        input_error(input, input->line,
                    "the Fortran format '%s' is not one field repeated, such as (16I5) or "
                    "(1P,4E20.12)",
                    quote(start, *text).text);
    return format;
}

/* ---- Fields ---- */

static int64_t trimmed_length(const char *line, int64_t length)
{
    while (length > 0 && ends_word(line[length - 1]))
        length--;
    return length;
}

/* SciPy writes each real one column narrower than its format says. Such a line is told by an
 * exponent at the end of every narrower field. */
static int width_on(struct lines line, struct fortran_format format)
{
    enum { LONGEST_EXPONENT = sizeof "E+100" - 1 };
    int narrower = format.width - 1;
    int64_t length = trimmed_length(line.begin, line.end - line.begin);
    if (narrower <= LONGEST_EXPONENT || format.gap > 0 || length % narrower != 0)
        return format.width;
    for (const char *end = line.begin + length; end > line.begin; end -= narrower)
        if (!is_digit(end[-1]) || !memchr(end - LONGEST_EXPONENT, 'E', 2))
            return format.width;
    return narrower;
}

static bool take_line(struct fortran_list *list)
{
    struct input *input = list->input;
    do
        list->line = input_take_line(input);
    while (list->line.begin && *skip_blanks(list->line.begin) == '\n');
    if (list->line.begin)
        list->width = width_on(list->line, list->format);
    else
        input_error(input, input->line, "the file ends after %" PRId64 " %s; it may be truncated",
                    list->taken, list->name);
    return list->line.begin;
}

/* Of the field that was taken last, counting from 1. */
static int64_t last_column(const struct fortran_list *list)
{
    return ((list->taken - 1) % list->format.per_line + 1) * (list->format.gap + list->width);
}

/* What is left of a number that was cut short may well be another number. */
static void check_complete(const struct fortran_list *list)
{
    const struct input *input = list->input;
    if (input->lacks_last_newline && list->line.end == input->unread.end && list->right_aligned &&
        list->line.end - list->line.begin <= last_column(list))
        input_error(input, input->line,
                    "the file ends before column %" PRId64 ", inside one of the %s; it is "
                    "truncated. If it is whole, end its last line",
                    last_column(list), list->name);
}

/* Copies the next field over zeros. Blanks are dropped round it and in place of an exponent's sign;
 * any others mean that the columns are not those of the format, and stay to be refused. */
static bool take_field(struct fortran_list *list, char field[FIELD_SIZE])
{
    if (failed(list->input->context) ||
        (list->taken % list->format.per_line == 0 && !take_line(list)))
        return false;
    list->taken++;
    check_complete(list);
    const char *line = list->line.begin;
    int64_t last = last_column(list);
    int64_t end = trimmed_length(line, smaller(last, list->line.end - line));
    list->right_aligned |= end == last;
    int length = 0;
    for (int64_t i = last - list->width; i < end; i++)
        if (!is_blank(line[i]) || (length > 0 && !strchr("EeDd", field[length - 1])))
            field[length++] = (char)(line[i] ? line[i] : '?');
    return true;
}

static void refuse_field(const struct fortran_list *list, const char *field)
{
    int64_t last = last_column(list);
    input_error(list->input, list->input->line,
                "columns %" PRId64 " to %" PRId64 " should hold one of the %s, but hold '%s'; %s",
                last - list->width + 1, last, list->name, quote(field, field + strlen(field)).text,
                strchr(field, ',') ? "write decimals with a point, not a comma"
                                   : "the file is truncated, or does not match its header");
}

int64_t take_fortran_integer(struct fortran_list *list)
{
    char field[FIELD_SIZE] = "";
    if (!take_field(list, field))
        return 0;
    int64_t value = 0;
    const char *end = parse_integer(field, &value);
    if (end && !*end)
        return value;
    refuse_field(list, field);
    return 0;
}

double take_fortran_real(struct fortran_list *list, const struct decimals *decimals)
{
    char field[FIELD_SIZE] = "";
    if (!take_field(list, field))
        return 0;
    bool has_exponent = *field && strpbrk(field + 1, "EeDd+-");
    int shift =
        (strchr(field, '.') ? 0 : list->format.decimals) + (has_exponent ? 0 : list->format.scale);
    double value = 0;
    const char *end = parse_real(decimals, field, -shift, &value);
    if (end && !*end)
        return value;
    refuse_field(list, field);
    return 0;
}
