/* The program's commands and flags, as tables that drive both parsing and --help. */
#ifndef COMMAND_LINE_H
#define COMMAND_LINE_H

#include <krait.h>

#include <stdbool.h>

enum command_id { SOLVE, INFO, BENCH, CONVERT, COMMANDS };
enum flag_id { RHS, GUESS, OUT, RHS_OUT, REPEAT, PLOT, DESCRIBE, JSON, FLAGS };

/* The library's objects that take options. */
enum scope_id { CONTEXT, PROBLEM, MATRIX, TRIANGLE, SOLVER, SCOPES };

struct program;

struct command {
    const char *name, *operands, *help;
    int (*run)(struct program *);
};

/* A flag of the program's own, or a scope whose library options are flags. */
struct flag {
    const char *name;
    unsigned commands; /* a bit for each that takes it */
    const char *value; /* NULL for a switch */
    const char *help;
};

extern const struct command commands[COMMANDS];
extern const struct flag flags[FLAGS], scopes[SCOPES];

struct command_line {
    enum command_id command;
    const char *matrix;
    const char *flag[FLAGS]; /* NULL if absent. OUT is also the last operand of convert. */
    int repeat;
    char *options[SCOPES]; /* key=value words for the library */
};

/* Ends the program after --help, --version or a mistake. */
struct command_line parse_command_line(int argc, char **argv);

void command_line_destroy(struct command_line *line);

/* The scope of a library option that is a flag; SCOPES for one that only a caller in C can use. */
enum scope_id flag_scope(const kr_option_info *option);

/* The value that the last flag gave to a library option, to be freed; or NULL. */
char *given_option(const struct command_line *line, enum scope_id scope, const char *key);

/* Of one command, or of all with COMMANDS. */
void print_help(enum command_id command);

#endif
