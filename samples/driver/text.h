/* Output for people and for programs. A user's text stays text wherever it is printed. */
#ifndef TEXT_H
#define TEXT_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

enum audience { FOR_TERMINAL, FOR_JSON, FOR_XML };

/* Escapes what is special to the audience. Bytes that are not UTF-8 become U+FFFD. */
void print_text(FILE *file, const char *text, enum audience audience);

/* One JSON object on one line of standard output. json_begin writes its first member. */
void json_begin(const char *key, const char *value);
void json_text(const char *key, const char *value);
void json_flag(const char *key, bool value);
void json_integer(const char *key, int64_t value);
void json_real(const char *key, double value); /* null if it is not finite */
void json_end(void);

/* A line of a summary: a label, then the text in a column of its own. */
void print_row(const char *label, const char *format, ...) __attribute__((format(printf, 2, 3)));

struct phrase {
    char text[64];
};

struct phrase with_commas(int64_t count);
struct phrase counted(int64_t count, const char *one, const char *many);
struct phrase duration(double seconds);
struct phrase byte_size(double bytes);

#endif
