/* Options: key=value words, read into a component's settings through its table. */
#ifndef KR_OPTIONS_H
#define KR_OPTIONS_H

#include "krait.h"

#include <stdbool.h>
#include <stdio.h>

enum option_kind {
    OPTION_INTEGER, /* an int */
    OPTION_REAL,    /* a double */
    OPTION_CHOICE,  /* an int: the index of the name */
    OPTION_TEXT     /* OPTION_TEXT_SIZE chars; empty for the default, "none" */
};

enum { OPTION_TEXT_SIZE = 512 };

/* A table ends with a null key, and NULL is an empty one. An option whose default is "auto" reads
 * that as AUTOMATIC. */
struct option {
    const char *key;
    enum option_kind kind;
    size_t offset; /* of its field in the component's settings */
    const char *default_value;
    double least, most;
    const char *choices; /* "first|second", or NULL to ask name_of */
    /* The name of choice `index`, or NULL past the last. The context may be NULL. */
    const char *(*name_of)(const kr_context *context, int index);
    const char *help;
    bool per_rank;        /* may differ between ranks */
    bool describes_input; /* changes what the arguments mean, so KRAIT_OPTIONS may not set it */
};

/* The words of one call. */
struct options {
    kr_context *context;
    char *text;
    struct word *words;
    int count;
    bool checks_environment;
};

/* Splits `text`, which may be NULL, and then KRAIT_OPTIONS; a later word overrides an earlier. */
struct options options_parse(kr_context *context, const char *text);

/* Fills every field that `table` names from the words with this prefix, or from its default.
 * Collective: values that differ between ranks are an error. */
void options_read(struct options *options, const char *prefix, const struct option *table,
                  void *settings);

/* Fills them from their defaults alone. Local. */
void options_default(const kr_context *context, const struct option *table, void *settings);

/* Fills them from the library's own words, and the rest from their defaults. Local. */
void options_preset(kr_context *context, const char *text, const struct option *table,
                    void *settings);

/* Writes " key=value" for every field, in the form that options_read takes. */
void options_write(const kr_context *context, FILE *report, const char *prefix,
                   const struct option *table, const void *settings);

/* Lets KRAIT_OPTIONS hold the keys of a table that another call reads. Once a call has done this,
 * options_finish refuses the variable's other unread keys too. */
void options_tolerate(struct options *options, const struct option *table);

/* Refuses the first word that nothing has read, and frees the words. */
void options_finish(struct options *options);

/* The values that an option takes, for a person. */
void option_describe_values(const kr_context *context, const struct option *option, char *text,
                            size_t size);

#endif
