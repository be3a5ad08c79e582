/* The list of preconditioners, their nested options, and what all of them share. */
#include "prec/prec.h"

#include "prec/precision.h"
#include "prec/schwarz.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static struct linear_operator *create_nothing(struct prec_input input, const void *settings)
{
    (void)input;
    (void)settings;
    return NULL;
}

const struct preconditioner no_preconditioner = {"none", .create = create_nothing};

const struct preconditioner *preconditioner_at(int index)
{
    static const struct preconditioner *const all[] = {
        &no_preconditioner,      &jacobi_preconditioner,      &l1_jacobi_preconditioner,
        &ilu_preconditioner,     &ic_preconditioner,          &ilut_preconditioner,
        &ssor_preconditioner,    &point_block_preconditioner, &rank_block_preconditioner,
        &schwarz_preconditioner, &chebyshev_preconditioner,   &fsai_preconditioner,
        &solver_preconditioner,  &amg_preconditioner,         &lu_preconditioner,
    };
    return (size_t)index < sizeof all / sizeof all[0] ? all[index] : NULL;
}

const char *preconditioner_name(const kr_context *context, int index)
{
    (void)context;
    return preconditioner_at(index) ? preconditioner_at(index)->name : NULL;
}

/* ---- Choices ---- */

const struct option prec_choice_options[] = {
    {"precision", OPTION_CHOICE, offsetof(struct prec_choice, precision), "auto",
     .choices = "single|double",
     .help = "the precision in which the preconditioner is held; auto is single where that is "
             "faster and does no harm"},
    {0}};

/* The field of an option that chooses a preconditioner, or NULL for any other option. */
static struct prec_choice *nested_choice(const struct option *option, void *settings)
{
    if (option->name_of != preconditioner_name)
        return NULL;
    return (struct prec_choice *)((char *)settings + option->offset);
}

static void read_choice(struct options *options, const char *outer_prefix, const char *key,
                        struct prec_choice *choice)
{
    char prefix[64];
    *choice = (struct prec_choice){choice->index, .precision = AUTOMATIC};
    if (snprintf(prefix, sizeof prefix, "%s%s.", outer_prefix, key) >= (int)sizeof prefix) {
        set_error(options->context, KR_ERROR_OPTION, "option %s%s is nested too deeply",
                  outer_prefix, key);
        return;
    }
    options_read(options, prefix, prec_choice_options, choice);
    const struct preconditioner *kind = preconditioner_at(choice->index);
    if (!kind || !kind->options)
        return;
    /* Every rank reads the words, whether or not it has room to keep them. */
    union settings settings = {0};
    prec_read_options(options, prefix, kind->options, &settings);
    choice->settings = host_allocate(options->context, 1, sizeof settings);
    if (choice->settings)
        memcpy(choice->settings, &settings, sizeof settings);
    else
        prec_release_options(kind->options, &settings);
}

void prec_read_options(struct options *options, const char *prefix, const struct option *table,
                       void *settings)
{
    options_read(options, prefix, table, settings);
    for (const struct option *option = table; option && option->key; option++)
        if (nested_choice(option, settings))
            read_choice(options, prefix, option->key, nested_choice(option, settings));
}

void prec_preset_options(kr_context *context, const char *text, const struct option *table,
                         void *settings)
{
    char own_words[256];
    text = text ? text : "";
    const char *rest = strchrnul(text, ';');
    snprintf(own_words, sizeof own_words, "%.*s", (int)(rest - text), text);
    options_preset(context, own_words, table, settings);
    for (const struct option *option = table; option && option->key; option++) {
        struct prec_choice *choice = nested_choice(option, settings);
        if (choice)
            *choice = (struct prec_choice){choice->index, AUTOMATIC, NULL, rest + (*rest == ';')};
    }
}

void prec_release_options(const struct option *table, void *settings)
{
    for (const struct option *option = table; option && option->key; option++) {
        struct prec_choice *choice = nested_choice(option, settings);
        if (!choice || !choice->settings)
            continue;
        prec_release_options(preconditioner_at(choice->index)->options, choice->settings);
        free(choice->settings);
        choice->settings = NULL;
    }
}

struct prec_choice prec_choose(const struct preconditioner *kind, const char *preset)
{
    int index = 0;
    while (preconditioner_at(index) != kind)
        index++;
    return (struct prec_choice){index, AUTOMATIC, NULL, preset};
}

struct prec_choice prec_choice_or(struct prec_choice choice, const struct preconditioner *kind)
{
    if (choice.index == AUTOMATIC)
        choice.index = prec_choose(kind, NULL).index;
    return choice;
}

/* ---- Building ---- */

struct linear_operator *prec_create(struct prec_input input, struct prec_choice choice)
{
    const struct preconditioner *kind = preconditioner_at(choice.index);
    if (!all_well(input.matrix->context) || kind == &no_preconditioner)
        return NULL;
    if (kind->needs_whole_matrix && input.matrix->halo)
        return create_on_first_rank(input, choice);
    union settings settings = {0};
    if (choice.settings)
        memcpy(&settings, choice.settings, sizeof settings);
    else
        prec_preset_options(input.matrix->context, choice.preset, kind->options, &settings);
    input.single = false;
    if (input.matrix->modes) {
        input.near_null = (struct dense){input.matrix->modes, 1, input.matrix->rows->local_size};
        input.near_null_count = input.matrix->mode_count;
    }
    return create_in_precision(input, kind, &settings, choice.precision);
}

struct linear_operator *prec_refresh(struct linear_operator *prec, struct prec_input input,
                                     struct prec_choice choice)
{
    kr_context *context = input.matrix->context;
    if (all_well(context) && prec && prec->kind->refresh) {
        prec->kind->refresh(prec, input.scale);
        return prec_if_all_well(prec);
    }
    operator_destroy(prec);
    return prec_create(input, choice);
}

void prec_describe(const struct linear_operator *prec, FILE *report, int indent)
{
    if (prec && prec->kind->describe)
        prec->kind->describe(prec, report, indent);
}

bool accept_pivots(struct prec_input input, const char *name, int64_t row, const char *what,
                   const char *advice)
{
    const kr_matrix *matrix = input.matrix;
    kr_context *context = matrix->context;
    int64_t own = row;
    if (row != NOT_FOUND)
        own = input.user_row ? device_read_int64(matrix->device, input.user_row, row) + 1
                             : layout_number(matrix->rows, row);
    int64_t number = own;
    reduce_integers(context, &number, 1, MPI_MIN);
    if (!all_well(context) || number == NOT_FOUND)
        return !failed(context);
    int64_t rank = own == number ? context->rank : context->ranks;
    reduce_integers(context, &rank, 1, MPI_MIN);
    set_error(context, KR_ERROR_PIVOT, "%s: %s in row %" PRId64 " (rank %" PRId64 "). %s", name,
              what, number, rank, advice);
    return all_well(context);
}

void *prec_allocate(struct prec_input input, const struct operator_class *kind, size_t size)
{
    const kr_matrix *matrix = input.matrix;
    struct linear_operator *self = host_allocate(matrix->context, 1, size);
    if (!all_well(matrix->context) || !self) {
        free(self);
        return NULL;
    }
    *self = (struct linear_operator){.kind = kind,
                                     .device = matrix->device,
                                     .type = matrix->type,
                                     .rows = matrix->rows->local_size};
    return self;
}

struct linear_operator *prec_if_all_well(struct linear_operator *prec)
{
    if (all_well(prec->device->context))
        return prec;
    operator_destroy(prec);
    return NULL;
}
