#include "text.h"

#include <inttypes.h>
#include <math.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

enum { REPLACEMENT = 0xFFFD, LAST_CHARACTER = 0x10FFFF, ROW_SIZE = 8192 };

static void print_character(FILE *file, wchar_t c, enum audience audience)
{
    bool is_control = c < ' ' || (c >= 0x7F && c < 0xA0);
    if (audience == FOR_JSON && (c == '"' || c == '\\'))
        fprintf(file, "\\%c", (char)c);
    else if (audience == FOR_JSON && (is_control || c == 0x2028 || c == 0x2029))
        fprintf(file, "\\u%04x", (unsigned)c);
    else if (audience == FOR_XML && (c == '<' || c == '>' || c == '&' || c == '"'))
        fprintf(file, "&#%d;", (int)c);
    else if (is_control || c == 0xFFFE || c == 0xFFFF || fprintf(file, "%lc", (wint_t)c) < 0)
        fputc('?', file);
}

void print_text(FILE *file, const char *text, enum audience audience)
{
    for (const char *end = text + strlen(text); text < end;) {
        wchar_t c = 0;
        size_t length = mbrtowc(&c, text, (size_t)(end - text), &(mbstate_t){0});
        bool valid = length <= (size_t)(end - text) && c <= LAST_CHARACTER;
        print_character(file, valid ? c : REPLACEMENT, audience);
        text += valid ? length : 1;
    }
}

/* ---- JSON ---- */

static void print_string_member(const char *before, const char *key, const char *value)
{
    printf("%s\"%s\": \"", before, key);
    print_text(stdout, value, FOR_JSON);
    putchar('"');
}

void json_begin(const char *key, const char *value)
{
    print_string_member("{", key, value);
}

void json_text(const char *key, const char *value)
{
    print_string_member(", ", key, value);
}

void json_flag(const char *key, bool value)
{
    printf(", \"%s\": %s", key, value ? "true" : "false");
}

void json_integer(const char *key, int64_t value)
{
    printf(", \"%s\": %" PRId64, key, value);
}

void json_real(const char *key, double value)
{
    if (isfinite(value))
        printf(", \"%s\": %.17g", key, value);
    else
        printf(", \"%s\": null", key);
}

void json_end(void)
{
    puts("}");
}

/* ---- For people ---- */

void print_row(const char *label, const char *format, ...)
{
    char text[ROW_SIZE];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    printf("%-11s", label);
    print_text(stdout, text, FOR_TERMINAL);
    putchar('\n');
}

struct phrase with_commas(int64_t count)
{
    char digits[24];
    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    struct phrase phrase = {""};
    for (int i = 0, used = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            phrase.text[used++] = ',';
        phrase.text[used++] = digits[i];
    }
    return phrase;
}

struct phrase counted(int64_t count, const char *one, const char *many)
{
    struct phrase phrase = with_commas(count);
    size_t used = strlen(phrase.text);
    snprintf(phrase.text + used, sizeof phrase.text - used, " %s", count == 1 ? one : many);
    return phrase;
}

/* Three digits, in the first of some units that rise by thousands in which that is enough. */
static struct phrase in_units(double value, const char *const *unit)
{
    for (; value >= 999.5 && unit[1]; unit++)
        value /= 1000;
    struct phrase phrase;
    snprintf(phrase.text, sizeof phrase.text, value < 999.5 ? "%.3g %s" : "%.0f %s", value, *unit);
    return phrase;
}

struct phrase duration(double seconds)
{
    return in_units(1e6 * seconds, (const char *[]){"us", "ms", "s", NULL});
}

struct phrase byte_size(double bytes)
{
    return in_units(bytes, (const char *[]){"bytes", "kB", "MB", "GB", "TB", NULL});
}
