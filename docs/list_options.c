/* Prints options.md from the library's option tables. `make options-page` runs it. */
#include <krait.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const char INTRODUCTION[] =
    "# Options\n\n"
    "<!-- Made from the option tables by `make options-page`. Edit those, not this page. -->\n\n"
    "A call takes its options as one string of `key=value` words, such as `\"method=cg "
    "rtol=1e-10\"`.\n"
    "The environment variable `KRAIT_OPTIONS` overrides them without a rebuild, but for those "
    "that\n"
    "say what the call's arguments mean. A key that is unknown, or that refines a choice which "
    "was\n"
    "not made, is an error. The [krait program](program.md) takes them as flags: "
    "`--rtol=1e-10`.\n\n"
    "Each section is named after the object or the call that takes its options.\n";

/* Escapes what Markdown would take for a column, a tag or emphasis. */
static void print_prose(const char *text)
{
    for (; *text; text++)
        printf(strchr("|<>*\\", *text) ? "\\%c" : "%c", *text);
}

static void print_values(const char *values)
{
    for (const char *separator = ""; *values; separator = ", ") {
        size_t length = strcspn(values, "|");
        printf("%s`%.*s`", separator, (int)length, values);
        values += length + (values[length] == '|');
    }
}

int main(void)
{
    fputs(INTRODUCTION, stdout);
    kr_option_info previous = {.scope = ""};
    kr_option_info option;
    for (int i = 0; kr_option_describe(i, &option); i++, previous = option) {
        int new_scope = strcmp(option.scope, previous.scope);
        if (new_scope)
            printf("\n## %s\n", option.scope);
        if (*option.applies_to && strcmp(option.applies_to, previous.applies_to) != 0)
            printf("\n### With `%s`\n", option.applies_to);
        if (new_scope || strcmp(option.applies_to, previous.applies_to) != 0)
            puts("\n| Key | Values | Default | Meaning |\n|---|---|---|---|");
        printf("| `%s` | ", option.key);
        print_values(option.values);
        printf(" | `%s` | ", option.default_value);
        print_prose(option.help);
        puts(" |");
    }
    return fflush(stdout) == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
