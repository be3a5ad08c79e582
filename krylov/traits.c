#include "krylov/traits.h"

#include "base/types.h"
#include "krylov/method.h"
#include "krylov/policy_kernels.h"
#include "prec/blocks.h"

#include <math.h>

static bool is_known_hermitian(const kr_matrix *matrix)
{
    return matrix && matrix->context->ranks == 1 &&
           matrix->local->symmetry == (is_complex_type(matrix->type) ? HERMITIAN : SYMMETRIC);
}

/* Compares v'Au with the conjugate of u'Av for two random vectors. Unlike a comparison of entries,
 * this passes a matrix that assembly has left unsymmetric by rounding, and needs no transpose. */
static bool is_nearly_hermitian(const struct system *system, struct linear_operator *A)
{
    const double rounding_errors = 32;
    const struct scaling *scaling = &system->scaling;
    const kr_layout *layout = system->request->system.rows;
    scalar *u = system_vectors(system, 3);
    scalar *v = offset_by(u, A->type, pitch_for(A->rows));
    scalar *product = offset_by(v, A->type, pitch_for(A->rows));
    run(fill_probe, A->device, A->type, over(A->rows), layout->first, 0, scaling->weight, u);
    run(fill_probe, A->device, A->type, over(A->rows), layout->first, 1, scaling->weight, v);
    if (all_well(layout->context)) {
        apply_dot(A, u, product, v, &scaling->sums[0]);
        apply_dot(A, v, product, u, &scaling->sums[1]);
    }
    struct number sums[2];
    download_sums(A->device, scaling->sums, 2, sums);
    device_release(A->device, u);
    return islessequal(hypot(sums[0].re - sums[1].re, sums[0].im + sums[1].im),
                       rounding_errors * type_epsilon(A->type) * sqrt((double)layout->global_size));
}

/* All of a block's entries, where its own storage leaves some out. Holds its values. */
static struct storage held_storage(struct block *block)
{
    struct rows rows = block->pattern->rows;
    return (struct storage){IN_ROWS,
                            rows.count,
                            rows.columns,
                            .column = {rows.column},
                            .value = (scalar *)block_hold_values(block),
                            .csr = {rows.start}};
}

/* Of a large matrix, a sample tells enough. */
static void survey(const struct system *system, struct traits *traits)
{
    enum { ENOUGH_ROWS = 32768, SHORTEST_HUB = 500, HUB_TIMES_MEAN = 50 };
    struct block *block = system->prec_matrix->local;
    struct rows rows = block->pattern->rows;
    int64_t stride = larger(1, rows.count / ENOUGH_ROWS);
    struct number count[SURVEY_COUNTS];
    struct number *sums = device_allocate(block->device, SURVEY_COUNTS, sizeof *sums);
    int64_t hub =
        larger(SHORTEST_HUB, HUB_TIMES_MEAN * block->pattern->entries / larger(1, rows.count));
    run(survey_rows, block->device, block->type, summing(over(rows.count / stride), sums), rows,
        block->rest ? held_storage(block) : block->storage, stride, hub,
        known_block_size(system->prec_matrix));
    if (block->rest)
        block_drop_values(block);
    download_sums(block->device, sums, SURVEY_COUNTS, count);
    device_release(block->device, sums);
    traits->heavy = count[HEAVY_ROWS].re == count[SAMPLED_ROWS].re;
    traits->heavy_blocks = !traits->heavy && count[HEAVY_BLOCK_ROWS].re == count[SAMPLED_ROWS].re;
    traits->chain = count[BRANCHING_ROWS].re == 0;
    traits->has_hubs = count[HUB_ENTRIES].re > 0;
    traits->one_sign =
        fmax(count[POSITIVE_ROWS].re, count[NEGATIVE_ROWS].re) == count[SAMPLED_ROWS].re;
    traits->dominant = count[DOMINANT_ROWS].re >= 0.95 * count[SAMPLED_ROWS].re;
}

struct traits find_traits(const struct system *system)
{
    const struct solver_settings *settings = &system->request->settings;
    const struct method *method =
        settings->method != AUTOMATIC ? method_at(settings->method) : NULL;
    bool chooses = !method || settings->prec.index == AUTOMATIC;
    struct traits traits = {0};
    if (chooses || method->needs_hermitian)
        traits.hermitian =
            is_known_hermitian(system->matrix) || is_nearly_hermitian(system, system->A);
    if (!chooses)
        return traits;
    traits.prec_hermitian = traits.hermitian;
    traits.one_sign = true;
    if (!system->prec_matrix)
        return traits;
    survey(system, &traits);
    if (traits.hermitian && system->prec_matrix != system->matrix) {
        struct matrix_operator P = matrix_as_operator(system->prec_matrix, system->scaling.scale);
        traits.prec_hermitian = is_nearly_hermitian(system, &P.base);
    }
    return traits;
}
