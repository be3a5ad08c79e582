#include "tests/entries.h"

const struct numbering numberings[NUMBERINGS] = {
    {KR_INT32, 0, false}, {KR_INT64, 1, false}, {KR_INT32, 1, true}, {KR_INT64, 0, true}};

int64_t label(struct numbering numbering, int size, int i)
{
    int64_t gap = numbering.width == KR_INT64 ? INT64_C(1) << 33 : 3;
    return numbering.base + (numbering.listed ? (37 * i + 5) % size * gap : i);
}

const char *base_option(struct numbering numbering)
{
    return numbering.base ? "index_base=1" : "index_base=0";
}

kr_layout *numbered_layout(const struct fixture *f, struct numbering numbering, int size)
{
    kr_layout *layout = test_layout(f, size);
    if (!numbering.listed)
        return layout;
    kr_layout_info info = kr_layout_describe(layout);
    kr_layout_destroy(layout);
    kr_array index = host_array(f, numbering.width, info.local_size, 1);
    for (int i = 0; i < info.local_size; i++)
        array_set(index, i, 0, (double)label(numbering, size, (int)info.first + i));
    index = move_to(f, f->memory, index);
    assert_ok(f, kr_layout_from_indices(f->context, index, base_option(numbering), &layout));
    kr_array_destroy(f->context, &index);
    return layout;
}

kr_array integer_array(const struct fixture *f, kr_type type, const int64_t *values, int64_t count)
{
    kr_array array = host_array(f, type, count, 1);
    for (int64_t k = 0; k < count; k++)
        array_set(array, k, 0, (double)values[k]);
    return move_to(f, f->memory, array);
}

kr_array label_array(const struct fixture *f, struct numbering numbering, int size, const int *rows,
                     int count)
{
    kr_array array = host_array(f, numbering.width, count, 1);
    for (int k = 0; k < count; k++)
        array_set(array, k, 0, (double)label(numbering, size, rows[k]));
    return move_to(f, f->memory, array);
}

kr_array scalar_array(const struct fixture *f, kr_type type, const double complex *values,
                      int64_t count)
{
    kr_array array = host_array(f, type, count, 1);
    for (int64_t k = 0; k < count; k++)
        array_set(array, k, 0, values[k]);
    return move_to(f, f->memory, array);
}

void assert_vectors_are(const struct fixture *f, kr_array vectors, struct reference wanted)
{
    struct reference got = from_vectors(f, vectors);
    assert_at_most(reference_distance(got, wanted), tolerance(vectors.type));
    reference_destroy(&got);
}

void assert_matrix_is(const struct fixture *f, kr_matrix *matrix, struct reference wanted)
{
    kr_matrix_info info = kr_matrix_describe(matrix);
    int64_t first = 0;
    MPI_Scan(&info.local_columns, &first, 1, MPI_INT64_T, MPI_SUM, MPI_COMM_WORLD);
    first -= info.local_columns;
    kr_array identity = host_array(f, info.type, info.local_columns, info.columns);
    for (int64_t i = 0; i < info.local_columns; i++)
        array_set(identity, i, first + i, 1);
    kr_array product = host_array(f, info.type, info.local_rows, info.columns);
    assert_ok(f, kr_multiply(matrix, KR_PLAIN, kr_real(1), identity, kr_real(0), product, product));
    assert_vectors_are(f, product, wanted);
    kr_array_destroy(f->context, &product);
    kr_array_destroy(f->context, &identity);
}

int random_below(int limit, uint64_t *seed)
{
    return (int)((creal(random_value(KR_DOUBLE, seed)) + 1) / 2 * limit);
}

bool is_last_rank(const struct fixture *f)
{
    return f->rank == f->ranks - 1;
}
