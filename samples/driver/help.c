/* --help, from the tables of the program's flags and of the library's options. */
#include "command_line.h"

#include <stdio.h>
#include <string.h>

enum { HELP_COLUMN = 28, LINE_WIDTH = 100, HELP_SIZE = 1024 };

/* Goes on from `column` with the text, wrapped in the help column. */
static void print_wrapped(int column, const char *text)
{
    if (column >= HELP_COLUMN) {
        putchar('\n');
        column = 0;
    }
    while (*text) {
        int length = (int)strcspn(text, " ");
        if (column > HELP_COLUMN && column + 1 + length > LINE_WIDTH) {
            putchar('\n');
            column = 0;
        }
        column +=
            printf("%*s%.*s", column < HELP_COLUMN ? HELP_COLUMN - column : 1, "", length, text);
        text += length + strspn(text + length, " ");
    }
    putchar('\n');
}

static void print_command_names(unsigned set)
{
    const char *separator = " (";
    for (int i = 0; i < COMMANDS; i++)
        if (set & (1U << i)) {
            printf("%s%s", separator, commands[i].name);
            separator = ", ";
        }
    putchar(')');
}

static void print_scope(enum scope_id scope, bool names_commands)
{
    printf("\n%s", scopes[scope].help);
    if (names_commands)
        print_command_names(scopes[scope].commands);
    puts(":");
    kr_option_info option;
    kr_option_info previous = {0};
    for (int i = 0; kr_option_describe(i, &option); i++) {
        if (flag_scope(&option) != scope)
            continue;
        if (*option.applies_to && strcmp(option.applies_to, previous.applies_to) != 0)
            printf("\nWith --%s:\n", option.applies_to);
        char help[HELP_SIZE];
        snprintf(help, sizeof help, "%s [%s]", option.help, option.default_value);
        print_wrapped(printf("  --%s=%s", option.key, option.values), help);
        previous = option;
    }
}

void print_help(enum command_id command)
{
    unsigned shown = command == COMMANDS ? ~0U : 1U << command;
    puts("Solves sparse linear systems on CPUs and GPUs, alone or under mpirun.\n\nUsage:");
    for (int i = 0; i < COMMANDS; i++)
        if (shown & (1U << i))
            print_wrapped(printf("  krait %s %s", commands[i].name, commands[i].operands),
                          commands[i].help);
    print_wrapped(printf("  krait --version"), "print the version");
    puts(
        "\nMATRIX is a Matrix Market, Harwell-Boeing or Rutherford-Boeing file, plain or gzipped;\n"
        "or - for standard input; or a model problem such as poisson7:128.\n"
        "Exit status: 0 converged or done, 1 not converged, 2 an error.\n\nFlags:");
    for (const struct flag *flag = flags; flag < flags + FLAGS; flag++)
        if (flag->commands & shown)
            print_wrapped(printf("  --%s%s%s", flag->name, flag->value ? "=" : "",
                                 flag->value ? flag->value : ""),
                          flag->help);
    for (enum scope_id scope = 0; scope < SCOPES; scope++)
        if (scopes[scope].commands & shown)
            print_scope(scope, command == COMMANDS);
    puts("\nDefaults are in brackets. The variable KRAIT_OPTIONS, a list of KEY=VALUE words, "
         "overrides\n"
         "the flags of the library.");
}
