#include "program.h"

#include <fnmatch.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    SOLVES = 1 << SOLVE,
    DESCRIBES = 1 << INFO,
    TIMES = 1 << BENCH,
    CONVERTS = 1 << CONVERT,
    EVERY_COMMAND = (1 << COMMANDS) - 1,
    KEY_SIZE = 96
};

const struct command commands[COMMANDS] = {
    [SOLVE] = {"solve", "MATRIX", "solve A x = b, and check the answer", run_solve},
    [INFO] = {"info", "MATRIX", "describe the matrix", run_info},
    [BENCH] = {"bench", "MATRIX", "time products and triangular solves in each format", run_bench},
    [CONVERT] = {"convert", "MATRIX OUT", "write it as Matrix Market, gzipped if OUT ends in .gz",
                 run_convert},
};

const struct flag flags[FLAGS] = {
    [RHS] = {"rhs", SOLVES, "FILE|ones|manufactured",
             "b; by default the problem's own if it has one, or else manufactured: b = A x with "
             "x[i] = 1 + (i mod 7)/7, so that the error can be shown"},
    [GUESS] = {"guess", SOLVES, "FILE", "the x to start from; by default zero"},
    [OUT] = {"out", SOLVES, "FILE", "write x as a Matrix Market array that reads back exactly"},
    [RHS_OUT] = {"rhs-out", CONVERTS, "FILE", "write the problem's right-hand side too"},
    [REPEAT] = {"repeat", SOLVES, "N", "set up and solve N times from scratch; report the last"},
    [PLOT] = {"plot", SOLVES | DESCRIBES, "FILE.svg",
              "draw the convergence history (solve) or the sparsity pattern (info)"},
    [DESCRIBE] = {"describe", SOLVES, NULL,
                  "also describe the solver, with every default resolved"},
    [JSON] = {"json", SOLVES | DESCRIBES | TIMES, NULL, "print lines of JSON, for programs"},
};

const struct flag scopes[SCOPES] = {
    [CONTEXT] = {"context", EVERY_COMMAND, .help = "Where to run"},
    [PROBLEM] = {"problem", EVERY_COMMAND, .help = "Loading"},
    [MATRIX] = {"matrix", SOLVES | DESCRIBES | TIMES, .help = "Storage"},
    [TRIANGLE] = {"triangle", TIMES, .help = "Triangular solves"},
    [SOLVER] = {"solver", SOLVES, .help = "The solver"},
};

/* Options that describe the arrays and calls of the program itself. */
static const char *const reserved_keys[] = {"index_base", "guess", "part", NULL};

enum scope_id flag_scope(const kr_option_info *option)
{
    for (const char *const *key = reserved_keys; *key; key++)
        if (strcmp(option->key, *key) == 0)
            return SCOPES;
    enum scope_id scope = 0;
    while (scope < SCOPES && strcmp(option->scope, scopes[scope].name) != 0)
        scope++;
    return scope;
}

static bool takes(const struct command_line *line, const struct flag *flag)
{
    return flag->commands & (1U << line->command);
}

/* ---- Unknown flags ---- */

struct suggestion {
    const char *given;
    char name[KEY_SIZE];
    int score;
};

/* Twice the longest common subsequence, less the two lengths: zero for equal words. */
static int likeness(const char *a, const char *b)
{
    int common[KEY_SIZE + 1] = {0};
    int length = (int)strlen(b);
    for (const char *c = a; *c; c++)
        for (int j = 1, before = 0; j <= length; j++) {
            int best = *c == b[j - 1] ? before + 1 : common[j - 1];
            before = common[j];
            common[j] = best > before ? best : before;
        }
    return 2 * common[length] - length - (int)strlen(a);
}

static void suggest(struct suggestion *best, const char *name)
{
    int score = likeness(best->given, name);
    if (score > best->score) {
        best->score = score;
        snprintf(best->name, sizeof best->name, "%s", name);
    }
}

static _Noreturn void refuse_flag(const struct command_line *line, const char *key)
{
    struct suggestion best = {key, .score = INT_MIN};
    for (int i = 0; i < FLAGS; i++)
        if (takes(line, &flags[i]))
            suggest(&best, flags[i].name);
    kr_option_info option;
    for (int i = 0; kr_option_describe(i, &option); i++)
        if (flag_scope(&option) != SCOPES && takes(line, &scopes[flag_scope(&option)]))
            suggest(&best, option.key);
    const char *command = commands[line->command].name;
    fail("--%s is not a flag of 'krait %s'; the nearest is --%s. See 'krait %s --help'", key,
         command, best.name, command);
}

/* ---- Flags ---- */

static bool set_own_flag(struct command_line *line, const char *key, const char *value)
{
    for (int i = 0; i < FLAGS; i++) {
        if (strcmp(key, flags[i].name) != 0 || !takes(line, &flags[i]))
            continue;
        if (flags[i].value && (!value || !*value))
            fail("--%s needs a value, as in --%s=%s", key, key, flags[i].value);
        if (!flags[i].value && value)
            fail("--%s takes no value", key);
        line->flag[i] = value ? value : "";
        return true;
    }
    return false;
}

/* A key such as prec.smoother.sweeps goes where prec goes, and the library judges the rest. */
static bool have_same_root(const char *key, const char *other)
{
    size_t length = strcspn(key, ".");
    return length == strcspn(other, ".") && strncmp(key, other, length) == 0;
}

static bool set_library_option(struct command_line *line, const char *key, const char *value)
{
    unsigned given_to = 0;
    kr_option_info option;
    for (int i = 0; kr_option_describe(i, &option); i++) {
        enum scope_id scope = flag_scope(&option);
        if (scope == SCOPES || !takes(line, &scopes[scope]) || !have_same_root(key, option.key) ||
            given_to & (1U << scope))
            continue;
        if (!value || !*value || strpbrk(value, " \t\r\n"))
            fail("--%s needs a value with no blanks, as in --%s=%s", key, option.key,
                 option.default_value);
        sprintf(strchr(line->options[scope], '\0'), " %s=%s", key, value);
        given_to |= 1U << scope;
    }
    return given_to != 0;
}

static void parse_flag(struct command_line *line, const char *word)
{
    const char *start = word + strspn(word, "-");
    const char *equals = strchr(start, '=');
    char key[KEY_SIZE];
    snprintf(key, sizeof key, "%.*s", (int)strcspn(start, "="), start);
    if (start != word + 2)
        fail("a flag starts with two dashes, and '%s' does not; see 'krait --help'", word);
    const char *value = equals ? equals + 1 : NULL;
    if (!set_own_flag(line, key, value) && !set_library_option(line, key, value))
        refuse_flag(line, key);
}

static int parse_repeat(const char *text)
{
    char *end = NULL;
    long count = strtol(text, &end, 10);
    if (*end || count < 1 || count > INT_MAX)
        fail("--repeat=%s: the value must be a whole number, 1 or more", text);
    return (int)count;
}

char *given_option(const struct command_line *line, enum scope_id scope, const char *key)
{
    char start[KEY_SIZE];
    snprintf(start, sizeof start, " %s=", key);
    const char *value = NULL;
    for (const char *word = line->options[scope]; (word = strstr(word, start)); word++)
        value = word + strlen(start);
    if (!value)
        return NULL;
    size_t length = strcspn(value, " ");
    return memcpy(allocate(length + 1, 1), value, length);
}

/* ---- Commands ---- */

static enum command_id command_named(const char *name)
{
    enum command_id command = 0;
    while (command < COMMANDS && strcmp(name, commands[command].name) != 0)
        command++;
    return command;
}

static void answer_questions(int argc, char **argv)
{
    for (int i = 1; i < argc && strcmp(argv[i], "--") != 0; i++) {
        bool help =
            !strcmp(argv[i], "--help") || !strcmp(argv[i], "-h") || !strcmp(argv[1], "help");
        if (!help && strcmp(argv[i], "--version") != 0)
            continue;
        if (is_first_rank() && help)
            print_help(command_named(argv[i == 1 && argc > 2 ? 2 : 1]));
        else if (is_first_rank())
            printf("krait %s\n", kr_version());
        finish(EXIT_SUCCESS);
    }
}

static void add_operand(struct command_line *line, const char *word)
{
    if (!line->matrix)
        line->matrix = word;
    else if (line->command == CONVERT && !line->flag[OUT])
        line->flag[OUT] = word;
    else
        fail("'%s' is one argument too many for 'krait %s %s'; flags are written --KEY=VALUE", word,
             commands[line->command].name, commands[line->command].operands);
}

static void check_conversion(const struct command_line *line)
{
    const char *suffix = strrchr(line->flag[OUT], '.');
    if (suffix && (fnmatch(".[rcpi][usrhz]a", suffix, FNM_CASEFOLD) == 0 ||
                   !strcmp(suffix, ".rb") || !strcmp(suffix, ".hb")))
        fail("convert writes Matrix Market, which the name %s would hide; end it in .mtx",
             line->flag[OUT]);
    if (strstr(line->options[PROBLEM], " partition=") ||
        strstr(line->options[PROBLEM], " renumber="))
        fail("convert keeps the matrix's own numbering, so it takes neither --partition nor "
             "--renumber");
}

struct command_line parse_command_line(int argc, char **argv)
{
    answer_questions(argc, argv);
    if (argc < 2)
        fail("a command is needed, as in 'krait solve poisson7:32'; see 'krait --help'");
    struct command_line line = {.command = command_named(argv[1])};
    if (line.command == COMMANDS)
        fail("'%s' is not a command: use solve, info, bench or convert; see 'krait --help'",
             argv[1]);
    size_t size = 1;
    for (int i = 2; i < argc; i++)
        size += strlen(argv[i]);
    for (int scope = 0; scope < SCOPES; scope++)
        line.options[scope] = allocate(size, 1);
    bool flags_ended = false;
    for (int i = 2; i < argc; i++) {
        if (flags_ended || argv[i][0] != '-' || !argv[i][1])
            add_operand(&line, argv[i]);
        else if (strcmp(argv[i], "--") == 0)
            flags_ended = true;
        else
            parse_flag(&line, argv[i]);
    }
    if (!line.matrix || (line.command == CONVERT && !line.flag[OUT]))
        fail("usage: krait %s %s, where MATRIX is a file or a model problem such as poisson7:32",
             commands[line.command].name, commands[line.command].operands);
    if (line.command == CONVERT)
        check_conversion(&line);
    line.repeat = line.flag[REPEAT] ? parse_repeat(line.flag[REPEAT]) : 1;
    return line;
}

void command_line_destroy(struct command_line *line)
{
    for (int scope = 0; scope < SCOPES; scope++)
        free(line->options[scope]);
}
