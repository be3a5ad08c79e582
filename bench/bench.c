/* Starting and ending a benchmark, and its output. */
#include "bench/bench.h"

#include <math.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MOST_WORDS = 256, TEXT_SIZE = 1024, TEXT_BUFFERS = 16, EXIT_SKIPPED = 77 };

struct bench bench;

/* A command line, split. Both lists end with NULL. */
struct words {
    char *flags[MOST_WORDS + 1], *problems[MOST_WORDS + 1];
    int flag_count, problem_count;
};

static struct words default_words, given_words;
static char *default_line;
static bool disagreed;

_Noreturn void give_up(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    exit(EXIT_FAILURE);
}

void must(kr_status status)
{
    if (status != KR_OK)
        give_up("%s: %s", kr_status_name(status), kr_error(bench.context));
}

void say(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    if (bench.rank == 0)
        vprintf(format, arguments);
    va_end(arguments);
    fflush(stdout);
}

const char *text(const char *format, ...)
{
    static char buffers[TEXT_BUFFERS][TEXT_SIZE];
    static unsigned next;
    char *buffer = buffers[next++ % TEXT_BUFFERS];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(buffer, TEXT_SIZE, format, arguments);
    va_end(arguments);
    return buffer;
}

/* ---- The command line ---- */

static void add_word(struct words *words, char *word)
{
    if (words->flag_count + words->problem_count == MOST_WORDS)
        give_up("a benchmark takes at most %d arguments", MOST_WORDS);
    if (strncmp(word, "--", 2) == 0)
        words->flags[words->flag_count++] = word + 2;
    else
        words->problems[words->problem_count++] = word;
}

/* The value of the last flag whose name is that of `name`, which may go on with a value. */
static const char *find_flag(const struct words *words, const char *name)
{
    size_t length = strcspn(name, "=");
    for (int i = words->flag_count - 1; i >= 0; i--)
        if (strncmp(words->flags[i], name, length) == 0 && words->flags[i][length] == '=')
            return words->flags[i] + length + 1;
    return NULL;
}

const char *flag(const char *name)
{
    const char *given = find_flag(&given_words, name);
    return given ? given : find_flag(&default_words, name);
}

static void read_command_line(int argc, char **argv, const char *defaults)
{
    default_line = strdup(defaults);
    if (!default_line)
        give_up("out of memory");
    for (char *word = strtok(default_line, " "); word; word = strtok(NULL, " "))
        add_word(&default_words, word);
    for (int i = 1; i < argc; i++)
        add_word(&given_words, argv[i]);
    for (char **given = given_words.flags; *given; given++)
        if (!strchr(*given, '=') || !find_flag(&default_words, *given))
            give_up("usage: %s [--FLAG=VALUE ...] [PROBLEM ...]\ndefaults: %s", argv[0], defaults);
    bench.problems = given_words.problem_count ? given_words.problems : default_words.problems;
}

void bench_start(int argc, char **argv, const char *backend, const char *defaults)
{
    read_command_line(argc, argv, defaults);
    backend = backend ? backend : flag("backend");
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &bench.rank);
    MPI_Comm_size(MPI_COMM_WORLD, &bench.ranks);
    bench.memory = strcmp(backend, "cuda") == 0 ? KR_DEVICE : KR_HOST;
    kr_status status =
        kr_context_create(MPI_COMM_WORLD, text("backend=%s", backend), &bench.context);
    if (status == KR_ERROR_DEVICE) {
        say("skipped: %s\n", kr_error(bench.context));
        bench_finish();
        exit(EXIT_SKIPPED);
    }
    must(status);
}

int bench_finish(void)
{
    kr_context_destroy(bench.context);
    free(default_line);
    MPI_Finalize();
    return disagreed ? EXIT_FAILURE : EXIT_SUCCESS;
}

/* ---- Results ---- */

void check_at_most(const char *what, double value, double bound)
{
    if (value <= bound)
        return;
    say("WRONG: %s: %.3g is above %.3g\n", what, value, bound);
    disagreed = true;
}

static const char *verdict(double ratio, double target)
{
    return target > NO_TARGET ? text("%.2f %s", target, ratio >= target ? "met" : "MISSED") : "";
}

void report(struct series *series, const char *problem, double seconds, double peer_seconds,
            double target, const char *note)
{
    static bool has_heading;
    if (!has_heading)
        say("%-16s %-18s %10s %10s %6s  %s\n", "operation", "problem", "Krait ms", "peer ms",
            "ratio", "target");
    has_heading = true;
    double ratio = peer_seconds / seconds;
    series->least = series->count++ ? fmin(series->least, ratio) : ratio;
    series->log_sum += log(ratio);
    say("%-16s %-18s %10.4f %10.4f %6.2f  %-11s %s\n", series->operation, problem, 1e3 * seconds,
        1e3 * peer_seconds, ratio, verdict(ratio, target), note);
}

void summarize(const struct series *series)
{
    if (series->count == 0)
        return;
    double mean = exp(series->log_sum / series->count);
    say("%-16s %-40s %6.2f  %-11s least %.2f\n", series->operation,
        text("geometric mean of %d", series->count), mean, verdict(mean, series->mean_target),
        series->least);
}
