#include "tests/preconditioning.h"

#include "base/types.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Every subject is built for the matrix times this, so that a forgotten scale shows. */
static const double SCALE = 0.5;

struct reference dominant_matrix(int size, double density, kr_type type, bool hermitian,
                                 uint64_t seed)
{
    struct reference a = reference_random(size, size, density, type, seed);
    for (int i = 0; i < size && hermitian; i++) {
        for (int j = 0; j < i; j++) {
            reference_set(a, j, i, conj(reference_at(a, i, j)));
            a.stored[j * size + i] = reference_has(a, i, j);
        }
    }
    for (int i = 0; i < size; i++) {
        int diagonal = 1;
        for (int j = 0; j < size; j++)
            diagonal += j != i && reference_has(a, i, j);
        reference_set(a, i, i, diagonal + (hermitian || !is_complex_type(type) ? 0 : I));
    }
    return a;
}

struct reference dense_identity(int size)
{
    struct reference identity = reference_create(size, size);
    for (int i = 0; i < size; i++)
        reference_set(identity, i, i, 1);
    return identity;
}

static void add_row(struct reference a, int to, double complex factor, int from)
{
    for (int j = 0; j < a.columns; j++)
        reference_set(a, to, j, reference_at(a, to, j) + factor * reference_at(a, from, j));
}

/* Adding a better row to the pivot's does the work of exchanging them. */
void dense_invert(struct reference *a)
{
    struct reference inverse = dense_identity(a->rows);
    for (int p = 0; p < a->rows; p++) {
        int best = p;
        for (int i = p; i < a->rows; i++)
            best = cabs(reference_at(*a, i, p)) > 2 * cabs(reference_at(*a, best, p)) ? i : best;
        add_row(inverse, p, best != p, best);
        add_row(*a, p, best != p, best);
        for (int i = 0; i < a->rows; i++) {
            double complex factor = i == p ? 0 : -reference_at(*a, i, p) / reference_at(*a, p, p);
            add_row(inverse, i, factor, p);
            add_row(*a, i, factor, p);
        }
    }
    for (int i = 0; i < a->rows; i++)
        for (int j = 0; j < a->rows; j++)
            reference_set(inverse, i, j, reference_at(inverse, i, j) / reference_at(*a, i, i));
    reference_destroy(a);
    *a = inverse;
}

void dense_premultiply(struct reference b, struct reference *a)
{
    struct reference product = reference_multiply(1, b, *a, 0, *a);
    reference_destroy(a);
    *a = product;
}

void dense_add(struct reference *a, double complex factor, struct reference b)
{
    for (int k = 0; k < a->rows * a->columns; k++) {
        a->value[k] += factor * b.value[k];
        a->stored[k] |= b.stored[k];
    }
}

struct reference dense_select(struct reference a, const int *index, int count)
{
    struct reference part = reference_create(count, count);
    for (int i = 0; i < count; i++)
        for (int j = 0; j < count; j++)
            if (reference_has(a, index[i], index[j]))
                reference_set(part, i, j, reference_at(a, index[i], index[j]));
    return part;
}

void dense_add_at(struct reference a, const int *index, struct reference part)
{
    for (int i = 0; i < part.rows; i++)
        for (int j = 0; j < part.rows; j++)
            reference_set(a, index[i], index[j],
                          reference_at(a, index[i], index[j]) + reference_at(part, i, j));
}

struct reference on_each_block(const struct fixture *f, struct reference a,
                               void (*invert)(struct reference *block, const void *how),
                               const void *how)
{
    struct reference inverse = reference_create(a.rows, a.rows);
    kr_layout *layout = test_layout(f, a.rows);
    int *index = calloc((size_t)a.rows, sizeof *index);
    for (int rank = 0; rank < f->ranks; rank++) {
        int count = 0;
        for (int64_t i = layout->first_of_rank[rank]; i < layout->first_of_rank[rank + 1]; i++)
            index[count++] = (int)i;
        struct reference block = dense_select(a, index, count);
        invert(&block, how);
        dense_add_at(inverse, index, block);
        reference_destroy(&block);
    }
    free(index);
    kr_layout_destroy(layout);
    return inverse;
}

/* ---- Krait's side ---- */

bool is_tried(const struct fixture *f, kr_type type)
{
    return f->thorough || type == scalar_types[(f->ranks + 1) % 4];
}

static const struct option subject_options[] = {{"prec", OPTION_CHOICE,
                                                 offsetof(struct subject, choice), "none",
                                                 .name_of = preconditioner_name},
                                                {0}};

kr_status subject_create(const struct fixture *f, struct reference a, kr_type type,
                         const char *options, struct subject *subject)
{
    *subject = (struct subject){.matrix = to_matrix(f, a, type, "")};
    subject->input = (struct prec_input){subject->matrix, SCALE, .transposed = true};
    begin_call(f->context);
    struct options words = options_parse(f->context, options);
    prec_read_options(&words, "", subject_options, subject);
    options_finish(&words);
    subject->prec = prec_create(subject->input, subject->choice);
    return end_call(f->context);
}

void subject_destroy(struct subject *subject)
{
    operator_destroy(subject->prec);
    prec_release_options(subject_options, subject);
    kr_matrix_destroy(subject->matrix);
}

static void take_values(struct block *to, struct block *from)
{
    block_set_values(to, block_hold_values(from));
    block_drop_values(from);
}

kr_status subject_refresh(const struct fixture *f, struct subject *subject, struct reference a)
{
    kr_matrix *changed = to_matrix(f, a, subject->matrix->type, "");
    begin_call(f->context);
    take_values(subject->matrix->local, changed->local);
    if (changed->ghost)
        take_values(subject->matrix->ghost, changed->ghost);
    subject->prec = prec_refresh(subject->prec, subject->input, subject->choice);
    kr_matrix_destroy(changed);
    return end_call(f->context);
}

static struct dense as_dense(kr_array vectors)
{
    return (struct dense){vectors.data, 1, vectors.column_stride};
}

static void assert_sums(const struct fixture *f, struct linear_operator *prec, kr_array xs,
                        kr_array zs, struct reference x, struct reference z, double distance)
{
    double complex product = 0;
    double x_norm = 0;
    double z_norm = 0;
    for (int i = 0; i < x.rows; i++) {
        product += conj(reference_at(x, i, 0)) * reference_at(z, i, 0);
        x_norm += pow(cabs(reference_at(x, i, 0)), 2);
        z_norm += pow(cabs(reference_at(z, i, 0)), 2);
    }
    begin_call(f->context);
    struct number *sums = device_allocate(prec->device, 2, sizeof *sums);
    struct number got[2];
    apply_dot_norm(prec, xs.data, zs.data, xs.data, sums);
    download_sums(prec->device, sums, 2, got);
    device_release(prec->device, sums);
    assert_ok(f, end_call(f->context));
    assert_at_most(cabs(got[0].re + I * got[0].im - product), distance * sqrt(x_norm * z_norm));
    assert_at_most(fabs(got[1].re - z_norm), 2 * distance * z_norm);
}

void assert_applies(const struct fixture *f, const struct subject *subject,
                    struct reference inverse, double distance)
{
    kr_type type = subject->matrix->type;
    struct reference x = reference_random(inverse.rows, 2, 1, type, 7);
    kr_array xs = to_vectors(f, x, type);
    kr_array zs = to_vectors(f, x, type);
    for (kr_operation op = KR_PLAIN; op <= KR_CONJUGATE_TRANSPOSE; op++) {
        struct reference op_inverse = reference_op(inverse, op);
        struct reference wanted = reference_multiply(1 / SCALE, op_inverse, x, 0, x);
        begin_call(f->context);
        apply_fully(subject->prec, &(struct application){op, 2, as_dense(xs), .z = as_dense(zs)});
        assert_ok(f, end_call(f->context));
        struct reference got = from_vectors(f, zs);
        assert_at_most(reference_distance(got, wanted), distance);
        if (op == KR_PLAIN)
            assert_sums(f, subject->prec, xs, zs, x, wanted, distance);
        reference_destroy(&got);
        reference_destroy(&wanted);
        reference_destroy(&op_inverse);
    }
    kr_array_destroy(f->context, &zs);
    kr_array_destroy(f->context, &xs);
    reference_destroy(&x);
}

bool subject_reports(const struct subject *subject, const char *words)
{
    char *description = NULL;
    size_t size = 0;
    FILE *report = open_memstream(&description, &size);
    assert_non_null(report);
    prec_describe(subject->prec, report, 0);
    assert_int_equal(fclose(report), 0);
    int64_t found = strstr(description, words) != NULL;
    free(description);
    reduce_integers(subject->matrix->context, &found, 1, MPI_MAX);
    return found;
}

/* Checks too that one made for other values becomes the same when it is refreshed. */
void check_preconditioner(const struct fixture *f, struct reference a, kr_type type,
                          const char *options, struct reference inverse)
{
    double distance = 10 * tolerance(strstr(options, "precision=single") ? KR_FLOAT : type);
    struct reference other = reference_op(a, KR_PLAIN);
    for (int i = 0; i < a.rows; i++)
        other.value[i * a.rows + i] *= 1 + i % 2;
    struct subject subject;
    set_case(text("%s %s", kr_type_name(type), options));
    assert_ok(f, subject_create(f, a, type, options, &subject));
    assert_applies(f, &subject, inverse, distance);
    subject_destroy(&subject);
    assert_ok(f, subject_create(f, other, type, options, &subject));
    assert_ok(f, subject_refresh(f, &subject, a));
    assert_applies(f, &subject, inverse, distance);
    subject_destroy(&subject);
    reference_destroy(&other);
    reference_destroy(&inverse);
}
