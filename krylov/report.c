#include "krylov/report.h"

#include "base/algebra/derived.h"
#include "base/io/output.h"
#include "base/io/write.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* ---- Options ---- */

/* Writes a table's values, and those of each preconditioner that it chooses. */
static void write_options(kr_context *context, FILE *report, const char *prefix,
                          const struct option *table, const void *settings)
{
    options_write(context, report, prefix, table, settings);
    for (const struct option *option = table; option && option->key; option++) {
        if (option->name_of != preconditioner_name)
            continue;
        const struct prec_choice *choice = (const void *)((const char *)settings + option->offset);
        const struct preconditioner *kind = preconditioner_at(choice->index);
        char inner_prefix[128];
        snprintf(inner_prefix, sizeof inner_prefix, "%s%s.", prefix, option->key);
        if (choice->precision != AUTOMATIC)
            options_write(context, report, inner_prefix, prec_choice_options, choice);
        if (!kind)
            continue;
        union settings preset = {0};
        if (!choice->settings)
            prec_preset_options(context, choice->preset, kind->options, &preset);
        if (!failed(context))
            write_options(context, report, inner_prefix, kind->options,
                          choice->settings ? choice->settings : &preset);
    }
}

static void write_settings(kr_context *context, FILE *report, const char *prefix,
                           const struct option *table, const struct solver_settings *settings)
{
    char method_prefix[16];
    snprintf(method_prefix, sizeof method_prefix, "%smethod.", prefix);
    write_options(context, report, prefix, table, settings);
    if (settings->method != AUTOMATIC)
        options_write(context, report, method_prefix, method_at(settings->method)->options,
                      &settings->of_method);
}

/* ---- The description ---- */

static void describe_system(const struct request *request, FILE *report)
{
    const kr_system *system = &request->system;
    fprintf(report, "system: %" PRId64 " rows of %s on %d rank(s), backend=%s\n",
            system->rows->global_size, kr_type_name(system->type), request->context->ranks,
            request->device->backend->name);
    kr_matrix_info info = kr_matrix_describe(system->matrix);
    if (system->matrix)
        fprintf(report, "  %" PRId64 " entries; on this rank format=%s%s, %.3g MB\n", info.nonzeros,
                info.format, info.half_stored ? " (one triangle)" : "", 1e-6 * (double)info.bytes);
    else
        fprintf(report, "  the operator is a callback\n");
    if (system->matrix && request->context->ranks > 1)
        fprintf(report, "  messages between ranks: %s\n", info.messages);
    if (system->prec_matrix != system->matrix)
        fprintf(report,
                "  preconditioners are built from a separate matrix of %" PRId64 " entries\n",
                system->prec_matrix->nonzeros);
    if (request->nullspace.basis.count > 0)
        fprintf(report, "  a null space of dimension %d is declared\n",
                request->nullspace.basis.count);
}

static struct solver_settings resolved_settings(const struct engine *engine)
{
    struct solver_settings settings = engine->system.request->settings;
    settings.of_method = engine_method_settings(engine);
    settings.prec = engine->running.prec;
    for (settings.method = 0; method_at(settings.method) != engine->running.method;)
        settings.method++;
    return settings;
}

static void describe_plan(const struct engine *engine, FILE *report)
{
    if (*engine->tried)
        fprintf(report, "  gave way: %s\n", engine->tried);
    for (int i = engine->attempt + 1; i < engine->plan.count; i++) {
        const struct attempt *attempt = &engine->plan.attempt[i];
        char name[ATTEMPT_NAME_SIZE];
        name_attempt(engine, attempt, name);
        fprintf(report, "%s%s%s", i == engine->attempt + 1 ? "  in reserve: " : "", name,
                i + 1 == engine->plan.count ? "\n" : "; ");
    }
}

static void describe_engine(const struct engine *engine, const char *title, FILE *report)
{
    if (!engine->running.method)
        return;
    struct solver_settings settings = resolved_settings(engine);
    fprintf(report, "%s: %s with %s\n  options:", title, engine->running.method->name,
            attempt_prec_name(engine, &engine->running));
    write_settings(engine->system.request->context, report, "", solver_options, &settings);
    fputc('\n', report);
    prec_describe(engine->built, report, 2);
    describe_plan(engine, report);
    fprintf(report, "  %-16s%12s%12s\n", "phase", "seconds", "MB held");
    for (int phase = 0; phase < PHASE_COUNT; phase++)
        fprintf(report, "  %-16s%12.6f%12.3f\n", phase_names[phase], engine->cost[phase].seconds,
                1e-6 * (double)engine->cost[phase].bytes);
}

char *describe_engines(const struct engine *plain, const struct engine *adjoint)
{
    char *text = NULL;
    size_t size = 0;
    FILE *report = open_memstream(&text, &size);
    if (!report)
        return NULL;
    describe_system(plain->system.request, report);
    describe_engine(plain, "solver", report);
    describe_engine(adjoint, "solver for the transpose", report);
    fclose(report);
    return text;
}

/* ---- Dumps ---- */

enum { PATH_SIZE = OPTION_TEXT_SIZE + 32 };

static char *copy_characters(const void *source, int64_t first, int64_t end, char *text)
{
    return mempcpy(text, (const char *)source + first, (size_t)(end - first));
}

/* The command names the files from their own folder, so that they can be moved. */
static void write_command(const struct request *request, const char *stem, bool has_guess)
{
    kr_context *context = request->context;
    const char *name = strrchr(stem, '/') ? strrchr(stem, '/') + 1 : stem;
    char *command = NULL;
    size_t size = 0;
    FILE *report = open_memstream(&command, &size);
    if (report) {
        fprintf(report, "krait solve %s.mtx --rhs=%s.b.mtx", name, name);
        if (has_guess)
            fprintf(report, " --guess=%s.guess.mtx", name);
        fprintf(report, " --type=%s --backend=%s", kr_type_name(request->system.type),
                request->device->backend->name);
        write_settings(context, report, "--", replayed_options, &request->settings);
        fputc('\n', report);
    }
    if (!report || fclose(report) != 0 || !command)
        set_error(context, KR_ERROR_MEMORY, "out of host memory while writing a dump");
    char path[PATH_SIZE + 8];
    snprintf(path, sizeof path, "%s.sh", stem);
    if (all_well(context)) {
        struct output output;
        output_open(&output, context, path);
        output_lines(&output, context->rank == 0 ? (int64_t)size : 0, copy_characters, command);
        output_close(&output);
    }
    free(command);
}

bool dump_system(const struct request *request, kr_operation op, kr_array b, kr_array x, int number)
{
    const kr_system *system = &request->system;
    if (!*request->settings.dump)
        return true;
    char stem[PATH_SIZE];
    char path[PATH_SIZE + 16];
    snprintf(stem, sizeof stem, "%s%d", request->settings.dump, number);
    snprintf(path, sizeof path, "%s.mtx", stem);
    kr_matrix *matrix =
        op == KR_PLAIN ? matrix_retain(system->matrix) : matrix_transpose(system->matrix, op);
    if (matrix)
        matrix_write(matrix, path);
    kr_matrix_destroy(matrix);
    snprintf(path, sizeof path, "%s.b.mtx", stem);
    if (all_well(request->context))
        vector_write(system->rows, path, b);
    snprintf(path, sizeof path, "%s.guess.mtx", stem);
    if (all_well(request->context) && request->settings.guess_given)
        vector_write(system->rows, path, x);
    write_command(request, stem, request->settings.guess_given);
    return all_well(request->context);
}
