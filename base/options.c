#include "base/options.h"

#include "base/context.h"

#include <limits.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { KEY_SIZE = 96, VALUES_SIZE = 256 };

static const char SEPARATORS[] = " \t\r\n";

struct word {
    const char *key, *value;
    bool from_environment, read;
    char nearest[KEY_SIZE]; /* the closest key that some table has offered */
    int distance;
};

/* ---- Splitting ---- */

static void split_words(struct options *options, char *text, bool from_environment)
{
    char *rest = NULL;
    for (char *key = strtok_r(text, SEPARATORS, &rest); key;
         key = strtok_r(NULL, SEPARATORS, &rest)) {
        char *equals = strchr(key, '=');
        if (!equals || equals == key || !equals[1]) {
            set_error(options->context, KR_ERROR_OPTION,
                      "option '%.80s'%s is not of the form key=value, with no spaces", key,
                      from_environment ? " in KRAIT_OPTIONS" : "");
            return;
        }
        *equals = '\0';
        options->words[options->count++] = (struct word){.key = key,
                                                         .value = equals + 1,
                                                         .from_environment = from_environment,
                                                         .distance = INT_MAX};
    }
}

static size_t count_equals_signs(const char *text, size_t length)
{
    size_t count = 0;
    for (size_t i = 0; i < length; i++)
        count += text[i] == '=';
    return count;
}

struct options options_parse(kr_context *context, const char *text)
{
    const char *environment = getenv("KRAIT_OPTIONS");
    text = text ? text : "";
    environment = environment ? environment : "";
    size_t text_size = strlen(text) + 1;
    size_t size = text_size + strlen(environment) + 1;

    struct options options = {.context = context, .text = host_allocate(context, size, 1)};
    if (!options.text)
        return options;
    memcpy(options.text, text, text_size);
    memcpy(options.text + text_size, environment, size - text_size);
    options.words =
        host_allocate(context, count_equals_signs(options.text, size), sizeof *options.words);
    if (options.words) {
        split_words(&options, options.text, false);
        split_words(&options, options.text + text_size, true);
    }
    return options;
}

/* ---- Values ---- */

static bool takes_auto(const struct option *option)
{
    return strcmp(option->default_value, "auto") == 0;
}

/* The name of choice `index` and its length, or NULL past the last. */
static const char *choice_name(const kr_context *context, const struct option *option, int index,
                               int *length)
{
    const char *name = option->choices ? option->choices : option->name_of(context, index);
    for (int skipped = 0; option->choices && name && skipped < index; skipped++) {
        name = strchr(name, '|');
        name = name ? name + 1 : NULL;
    }
    *length = name ? (int)strcspn(name, "|") : 0;
    return name;
}

void option_describe_values(const kr_context *context, const struct option *option, char *text,
                            size_t size)
{
    snprintf(text, size, "%s", takes_auto(option) ? "auto|" : "");
    size_t used = strlen(text);
    if (option->kind != OPTION_CHOICE) {
        snprintf(text + used, size - used, "%.10g..%.10g", option->least, option->most);
        return;
    }
    int length = 0;
    const char *name = NULL;
    for (int i = 0; (name = choice_name(context, option, i, &length)); i++) {
        snprintf(text + used, size - used, "%s%.*s", i ? "|" : "", length, name);
        used = strlen(text);
    }
}

/* The number that `text` stands for, or NaN if the option does not take it. */
static double parse_value(const kr_context *context, const struct option *option, const char *text)
{
    if (takes_auto(option) && strcmp(text, "auto") == 0)
        return AUTOMATIC;
    if (option->kind == OPTION_CHOICE) {
        int length = 0;
        const char *name = NULL;
        for (int i = 0; (name = choice_name(context, option, i, &length)); i++)
            if (strncmp(text, name, (size_t)length) == 0 && !text[length])
                return i;
        return NAN;
    }
    char *end = NULL;
    double value = strtod_l(text, &end, context->c_locale);
    bool in_range = isgreaterequal(value, option->least) && islessequal(value, option->most);
    if (*end || !in_range || (option->kind == OPTION_INTEGER && value != floor(value)))
        return NAN;
    return value;
}

/* ---- Keys ---- */

/* Levenshtein distance; `known` is shorter than KEY_SIZE. */
static int edit_distance(const char *given, const char *known)
{
    int length = (int)strlen(known);
    int row[KEY_SIZE] = {0};
    for (int j = 0; j <= length; j++)
        row[j] = j;
    for (int i = 0; given[i] && i < KEY_SIZE; i++) {
        int diagonal = row[0]++;
        for (int j = 1; j <= length; j++) {
            int replaced = diagonal + (given[i] != known[j - 1]);
            diagonal = row[j];
            row[j] = (int)smaller(replaced, 1 + smaller(row[j], row[j - 1]));
        }
    }
    return row[length];
}

static void offer_key(struct word *word, const char *key)
{
    int distance = edit_distance(word->key, key);
    if (distance < word->distance) {
        word->distance = distance;
        snprintf(word->nearest, KEY_SIZE, "%s", key);
    }
}

static double read_option(struct options *options, const char *key, const struct option *option)
{
    double value = parse_value(options->context, option, option->default_value);
    for (int i = 0; i < options->count; i++) {
        struct word *word = &options->words[i];
        if (word->from_environment && option->describes_input)
            continue;
        offer_key(word, key);
        if (strcmp(word->key, key) != 0)
            continue;
        word->read = true;
        double given = parse_value(options->context, option, word->value);
        if (!isnan(given)) {
            value = given;
            continue;
        }
        char values[VALUES_SIZE];
        option_describe_values(options->context, option, values, sizeof values);
        set_error(options->context, KR_ERROR_OPTION, "option %s=%.80s%s: the value must be %s%s",
                  key, word->value, word->from_environment ? " in KRAIT_OPTIONS" : "",
                  option->kind == OPTION_INTEGER ? "a whole number, " : "", values);
    }
    return value;
}

/* Gives every rank the largest value, so that all go on to take the same path to the next vote. */
static double agree_on_value(kr_context *context, const char *key, double value)
{
    double extremes[2] = {value, -value};
    reduce_reals(context, extremes, 2, MPI_MAX);
    if (extremes[0] != -extremes[1] && all_well(context))
        set_error(context, KR_ERROR_OPTION,
                  "option %s differs between ranks; give every rank the same options and the "
                  "same KRAIT_OPTIONS",
                  key);
    return extremes[0];
}

static void store(const struct option *option, double value, void *settings)
{
    void *field = (char *)settings + option->offset;
    if (option->kind == OPTION_REAL)
        *(double *)field = value;
    else
        *(int *)field = (int)value;
}

void options_read(struct options *options, const char *prefix, const struct option *table,
                  void *settings)
{
    for (const struct option *option = table; option && option->key; option++) {
        char key[KEY_SIZE];
        snprintf(key, sizeof key, "%s%s", prefix, option->key);
        double value = read_option(options, key, option);
        if (!option->per_rank)
            value = agree_on_value(options->context, key, value);
        store(option, value, settings);
    }
}

void options_default(const kr_context *context, const struct option *table, void *settings)
{
    for (const struct option *option = table; option && option->key; option++)
        store(option, parse_value(context, option, option->default_value), settings);
}

void options_tolerate(struct options *options, const struct option *table)
{
    options->checks_environment = true;
    for (int i = 0; i < options->count; i++) {
        struct word *word = &options->words[i];
        for (const struct option *option = table; option->key; option++) {
            if (!word->from_environment || option->describes_input)
                continue;
            offer_key(word, option->key);
            word->read |= strcmp(word->key, option->key) == 0;
        }
    }
}

void options_finish(struct options *options)
{
    for (int i = 0; i < options->count; i++) {
        const struct word *word = &options->words[i];
        if (!word->read && (!word->from_environment || options->checks_environment))
            set_error(options->context, KR_ERROR_OPTION,
                      "option '%.80s'%s is unknown or does not apply here; the nearest that does "
                      "is '%s'",
                      word->key, word->from_environment ? " in KRAIT_OPTIONS" : "", word->nearest);
    }
    free(options->words);
    free(options->text);
    *options = (struct options){.context = options->context};
}
