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

/* Copies the next field over zeros. Blanks are dropped round it and in place of an exponent's sign;
 * any others mean that the columns are not those of the format, and stay to be refused. */
static bool take_field(struct fortran_list *list, char field[FIELD_SIZE])
{
    struct input *input = list->input;
    if (failed(input->context))
        return false;
    int64_t place = list->taken++ % list->format.per_line;
    if (place == 0)
        list->line = input_take_line(input);
    while (place == 0 && list->line.begin && *skip_blanks(list->line.begin) == '\n')
        list->line = input_take_line(input);
    if (!list->line.begin) {
        input_error(input, input->line, "the file ends after %" PRId64 " %s; it may be truncated",
                    list->taken - 1, list->name);
        return false;
    }
    int64_t last = (place + 1) * (list->format.gap + list->format.width);
    int64_t end = smaller(last, list->line.end - list->line.begin - 1);
    const char *line = list->line.begin;
    while (end > 0 && is_blank(line[end - 1]))
        end--;
    int length = 0;
    for (int64_t i = last - list->format.width; i < end; i++)
        if (!is_blank(line[i]) || (length > 0 && !strchr("EeDd", field[length - 1])))
            field[length++] = (char)(line[i] ? line[i] : '?');
    return true;
}

static void refuse_field(const struct fortran_list *list, const char *field)
{
    int64_t place = (list->taken - 1) % list->format.per_line;
    int64_t last = (place + 1) * (list->format.gap + list->format.width);
    input_error(list->input, list->input->line,
                "columns %" PRId64 " to %" PRId64 " should hold one of the %s, but hold '%s'; %s",
                last - list->format.width + 1, last, list->name,
                quote(field, field + strlen(field)).text,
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
