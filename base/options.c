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

static struct options split(kr_context *context, const char *text, const char *environment)
{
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

struct options options_parse(kr_context *context, const char *text)
{
    return split(context, text, getenv("KRAIT_OPTIONS"));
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

/* kr_option_describe has no context to take a locale from. */
static void describe_range(const struct option *option, char *text, size_t size)
{
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    locale_t callers = uselocale(c_locale);
    snprintf(text, size, "%.10g..%.10g", option->least, option->most);
    uselocale(callers);
    if (c_locale)
        freelocale(c_locale);
}

void option_describe_values(const kr_context *context, const struct option *option, char *text,
                            size_t size)
{
    snprintf(text, size, "%s", takes_auto(option) ? "auto|" : "");
    size_t used = strlen(text);
    if (option->kind == OPTION_TEXT) {
        snprintf(text, size, "none|a word of up to %d characters", OPTION_TEXT_SIZE - 1);
        return;
    }
    if (option->kind != OPTION_CHOICE) {
        describe_range(option, text + used, size - used);
        return;
    }
    int length = 0;
    const char *name = NULL;
    for (int i = 0; (name = choice_name(context, option, i, &length)); i++) {
        snprintf(text + used, size - used, "%s%.*s", i ? "|" : "", length, name);
        used = strlen(text);
    }
}

static double hash_of(const char *text)
{
    uint64_t hash = 0;
    while (*text)
        hash = scramble(hash + (unsigned char)*text++);
    return (uint32_t)hash;
}

/* The number that `text` stands for, or NaN if the option does not take it. */
static double parse_value(const kr_context *context, const struct option *option, const char *text)
{
    if (takes_auto(option) && strcmp(text, "auto") == 0)
        return AUTOMATIC;
    if (option->kind == OPTION_TEXT)
        return strlen(text) < OPTION_TEXT_SIZE ? hash_of(text) : NAN;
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

/* The last valid value that the words give a key, or its default. */
static const char *value_of(struct options *options, const char *key, const struct option *option)
{
    const char *value = option->default_value;
    for (int i = 0; i < options->count; i++) {
        struct word *word = &options->words[i];
        if (word->from_environment && option->describes_input)
            continue;
        offer_key(word, key);
        if (strcmp(word->key, key) != 0)
            continue;
        word->read = true;
        if (!isnan(parse_value(options->context, option, word->value))) {
            value = word->value;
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

/* ---- Settings ---- */

static void store_number(const struct option *option, double value, void *settings)
{
    void *field = (char *)settings + option->offset;
    if (option->kind == OPTION_REAL)
        *(double *)field = value;
    else if (option->kind != OPTION_TEXT)
        *(int *)field = (int)value;
}

/* Returns the number that the text stands for. */
static double store(const kr_context *context, const struct option *option, const char *text,
                    void *settings)
{
    if (option->kind == OPTION_TEXT)
        snprintf((char *)settings + option->offset, OPTION_TEXT_SIZE, "%s",
                 strcmp(text, "none") == 0 ? "" : text);
    double value = parse_value(context, option, text);
    store_number(option, value, settings);
    return value;
}

/* Refuses values that differ between ranks, given each as itself and negated. Every rank gets the
 * largest, so that all take the same path to the next vote. */
static void agree_on_values(kr_context *context, const char *prefix, const struct option *table,
                            int count, double (*extremes)[2], void *settings)
{
    reduce_reals(context, extremes[0], 2 * count, MPI_MAX);
    for (int i = 0; i < count; i++) {
        if (table[i].per_rank || extremes[i][0] == -extremes[i][1])
            continue;
        store_number(&table[i], extremes[i][0], settings);
        if (all_well(context))
            set_error(context, KR_ERROR_OPTION,
                      "option %s%s differs between ranks; give every rank the same options and "
                      "the same KRAIT_OPTIONS",
                      prefix, table[i].key);
    }
}

void options_read(struct options *options, const char *prefix, const struct option *table,
                  void *settings)
{
    enum { AT_ONCE = 32 };
    while (table && table->key) {
        double extremes[AT_ONCE][2];
        int count = 0;
        for (; count < AT_ONCE && table[count].key; count++) {
            char key[KEY_SIZE];
            snprintf(key, sizeof key, "%s%s", prefix, table[count].key);
            const char *text = value_of(options, key, &table[count]);
            extremes[count][0] = store(options->context, &table[count], text, settings);
            extremes[count][1] = -extremes[count][0];
        }
        agree_on_values(options->context, prefix, table, count, extremes, settings);
        table += count;
    }
}

void options_default(const kr_context *context, const struct option *table, void *settings)
{
    for (const struct option *option = table; option && option->key; option++)
        store(context, option, option->default_value, settings);
}

void options_preset(kr_context *context, const char *text, const struct option *table,
                    void *settings)
{
    struct options options = split(context, text, NULL);
    for (const struct option *option = table; option && option->key; option++)
        store(context, option, value_of(&options, option->key, option), settings);
    options_finish(&options);
}

static void write_value(const kr_context *context, FILE *report, const struct option *option,
                        const void *field)
{
    if (option->kind == OPTION_TEXT) {
        fputs(*(const char *)field ? field : "none", report);
        return;
    }
    double value = option->kind == OPTION_REAL ? *(const double *)field : *(const int *)field;
    if (takes_auto(option) && value == AUTOMATIC) {
        fputs("auto", report);
    } else if (option->kind == OPTION_CHOICE) {
        int length = 0;
        const char *name = choice_name(context, option, (int)value, &length);
        fprintf(report, "%.*s", length, name);
    } else {
        fprintf(report, "%.15g", value);
    }
}

void options_write(const kr_context *context, FILE *report, const char *prefix,
                   const struct option *table, const void *settings)
{
    for (const struct option *option = table; option && option->key; option++) {
        fprintf(report, " %s%s=", prefix, option->key);
        write_value(context, report, option, (const char *)settings + option->offset);
    }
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

static void refuse_unread(kr_context *context, const struct word *word)
{
    char advice[MESSAGE_SIZE] = "";
    size_t length = strlen(word->nearest);
    if (strncmp(word->key, word->nearest, length) == 0 && word->key[length] == '.')
        append_text(advice, sizeof advice, ". Give %s= too, with a choice that has that key",
                    word->nearest);
    set_error(context, KR_ERROR_OPTION,
              "option '%.80s'%s is unknown or does not apply here; the nearest that does is '%s'%s",
              word->key, word->from_environment ? " in KRAIT_OPTIONS" : "", word->nearest, advice);
}

void options_finish(struct options *options)
{
    for (int i = 0; i < options->count; i++) {
        const struct word *word = &options->words[i];
        if (!word->read && (!word->from_environment || options->checks_environment))
            refuse_unread(options->context, word);
    }
    free(options->words);
    free(options->text);
    *options = (struct options){.context = options->context};
}
