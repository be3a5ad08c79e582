/* The dense products of the supernodal factorization, against plain loops. */
#include "prec/lu/factors.h"
#include "tests/systems.h"

#include <math.h>
#include <stdlib.h>

enum {
    UPDATES = 6,
    ROOM = 160 * 160,    /* for one matrix */
    TARGET_HEIGHT = 160, /* a target panel has the matrix's rows but for one in nine */
    MOST_TILES = 40
};

/* Rows, columns and depth: around the edges of a tile, of a warp's part and of a stage. */
static const int shapes[UPDATES][3] = {{1, 1, 1},   {33, 7, 17},   {64, 64, 16},
                                       {97, 65, 3}, {70, 31, 150}, {100, 100, 41}};

enum kernel { BATCHED, SCATTERING, LARGE, LARGE_SCATTERING };

struct trial {
    const struct fixture *f;
    kr_type type;
    enum kernel kernel;
    struct operands operands; /* but for its arrays */
    bool lower_only;
    kr_array a, b, c;
    struct update update[UPDATES];
};

static bool scatters(const struct trial *t)
{
    return t->kernel == SCATTERING || t->kernel == LARGE_SCATTERING;
}

/* The source panel has two of every three of the target's rows. */
static int place_in_target(int source_place)
{
    return source_place + source_place / 2;
}

static int row_of_target(int place)
{
    return place + place / 8;
}

static kr_array random_array(const struct trial *t, uint64_t seed)
{
    kr_array array = host_array(t->f, t->type, (int64_t)UPDATES * ROOM, 1);
    for (int64_t i = 0; i < array.rows; i++)
        array_set(array, i, 0, random_value(t->type, &seed));
    return array;
}

static double complex operand_at(kr_array array, int64_t offset, int pitch, kr_operation op, int i,
                                 int j)
{
    double complex value =
        array_at(array, offset + (op == KR_PLAIN ? j * pitch + i : i * pitch + j), 0);
    return op == KR_CONJUGATE_TRANSPOSE ? conj(value) : value;
}

/* What a kernel may leave out is taken from its result. */
static void update_by_loops(const struct trial *t, const struct update *u, kr_array got)
{
    struct operands o = t->operands;
    double complex alpha = o.alpha.re + I * o.alpha.im;
    for (int j = 0; j < u->columns; j++)
        for (int i = 0; i < u->rows; i++) {
            double complex sum = 0;
            for (int k = 0; k < u->depth; k++)
                sum += operand_at(t->a, u->a, u->a_pitch, o.op_a, i, k) *
                       operand_at(t->b, u->b, u->b_pitch, o.op_b, k, j);
            int64_t at = u->c + (scatters(t) ? place_in_target(u->first_place + j) * u->c_pitch +
                                                   place_in_target(u->first_place + i)
                                             : j * u->c_pitch + i);
            array_set(t->c, at, 0,
                      u->lower_only && i < j ? array_at(got, at, 0)
                                             : alpha * sum + o.beta.re * array_at(t->c, at, 0));
        }
}

/* The source's table, with a block for each row, and then the target's. */
static struct block_tables make_tables(struct device *device, struct update *update)
{
    enum {
        SOURCE_BLOCKS = 106,
        TARGET_BLOCKS = TARGET_HEIGHT / 8,
        BLOCKS = SOURCE_BLOCKS + TARGET_BLOCKS
    };
    int32_t row[BLOCKS];
    int32_t place[BLOCKS];
    for (int k = 0; k < BLOCKS; k++) {
        place[k] = k < SOURCE_BLOCKS ? k : 8 * (k - SOURCE_BLOCKS);
        row[k] = row_of_target(k < SOURCE_BLOCKS ? place_in_target(k) : place[k]);
    }
    for (int k = 0; k < UPDATES; k++) {
        update[k].source = (struct block_table){0, SOURCE_BLOCKS};
        update[k].target = (struct block_table){SOURCE_BLOCKS, TARGET_BLOCKS};
    }
    return (struct block_tables){device_from_host(device, row, BLOCKS, sizeof *row),
                                 device_from_host(device, place, BLOCKS, sizeof *place)};
}

static int cut_into_tiles(const struct update *update, struct tile *tile)
{
    int count = 0;
    for (int k = 0; k < UPDATES; k++)
        for (int j = 0; j < update[k].columns; j += SHARED_TILE)
            for (int i = 0; i < update[k].rows; i += SHARED_TILE)
                tile[count++] =
                    (struct tile){k, i, j, (int32_t)smaller(SHARED_TILE, update[k].rows - i),
                                  (int32_t)smaller(SHARED_TILE, update[k].columns - j)};
    return count;
}

static void update_by_kernel(struct trial *t, struct device *device, kr_array result)
{
    size_t size = kr_type_size(t->type);
    struct factors f = {device, .type = t->type, .tables = make_tables(device, t->update)};
    struct tile tiles[MOST_TILES];
    struct launch launch = {cut_into_tiles(t->update, tiles), .work = 1000000};
    struct tile *tile = device_from_host(device, tiles, launch.items, sizeof *tile);
    struct update *update = device_from_host(device, t->update, UPDATES, sizeof *update);
    int64_t solo_tiles = is_queued(device) ? 1 : device->threads;
    struct update_room room = {
        device_allocate(device, solo_tiles * SOLO_TILE_ROWS * SOLO_TILE_COLUMNS, size),
        device_allocate(device, TARGET_HEIGHT, sizeof *room.places)};
    struct operands o = t->operands;
    o.a = device_from_host(device, t->a.data, t->a.rows, size);
    o.b = device_from_host(device, t->b.data, t->b.rows, size);
    o.c = device_from_host(device, t->c.data, t->c.rows, size);
    if (t->kernel == BATCHED)
        run(multiply_batch, device, t->type, launch, o, update, tile);
    if (t->kernel == SCATTERING)
        run(multiply_into_panels, device, t->type, launch, o, update, tile, f.tables,
            room.products);
    for (int k = 0; k < UPDATES && t->kernel >= LARGE; k++)
        apply_large_update(
            &f, o, (struct large_update){t->update[k], scatters(t) ? SCATTERED : ADJACENT}, room);
    device_download(device, result.data, o.c, result.rows, size);
    const void *arrays[] = {o.a, o.b, o.c, tile, update, room.products, room.places};
    for (int k = 0; k < LENGTH(arrays); k++)
        device_release(device, arrays[k]);
    factors_clear(&f);
}

/* Every element is compared, so one that is written by mistake counts too. */
static void check_kernel(struct trial t)
{
    const struct fixture *f = t.f;
    set_case(text("kernel %d, %s, ops %d and %d, beta %g", t.kernel, kr_type_name(t.type),
                  t.operands.op_a, t.operands.op_b, t.operands.beta.re));
    t.a = random_array(&t, 1);
    t.b = random_array(&t, 2);
    t.c = random_array(&t, 3);
    for (int64_t k = 0; k < UPDATES; k++)
        t.update[k] = (struct update){k * ROOM + 1, k * ROOM + 2,  k * ROOM,     151 + (int)k,
                                      157 - (int)k, TARGET_HEIGHT, shapes[k][0], shapes[k][1],
                                      shapes[k][2], t.lower_only,  (int)k};
    kr_array got = host_array(f, t.type, t.c.rows, 1);
    begin_call(f->context);
    update_by_kernel(
        &t, context_device(f->context, f->memory == KR_DEVICE ? BACKEND_CUDA : BACKEND_CPU), got);
    assert_ok(f, end_call(f->context));
    for (int k = 0; k < UPDATES; k++)
        update_by_loops(&t, &t.update[k], got);
    double error = 0;
    for (int64_t i = 0; i < got.rows; i++)
        error +=
            cabs(array_at(got, i, 0) - array_at(t.c, i, 0)) > (is_single(t.type) ? 2e-5 : 1e-13) ||
            isnan(creal(array_at(got, i, 0)));
    assert_at_most(error, 0);
    kr_array *arrays[] = {&t.a, &t.b, &t.c, &got};
    for (int k = 0; k < LENGTH(arrays); k++)
        kr_array_destroy(f->context, arrays[k]);
}

static void check_in_all_types(void **state, enum kernel kernel)
{
    static const struct {
        kr_operation a, b;
        double beta;
    } forms[] = {{KR_PLAIN, KR_TRANSPOSE, 1},
                 {KR_PLAIN, KR_CONJUGATE_TRANSPOSE, 0.5},
                 {KR_CONJUGATE_TRANSPOSE, KR_PLAIN, 0},
                 {KR_TRANSPOSE, KR_TRANSPOSE, 1}};
    const struct fixture *f = use(state);
    if (f->ranks > 1)
        skip();
    for (int t = 0; t < 4; t++)
        for (int k = 0; k < LENGTH(forms); k++) {
            bool is_complex =
                scalar_types[t] == KR_COMPLEX_FLOAT || scalar_types[t] == KR_COMPLEX_DOUBLE;
            struct operands o = {.op_a = forms[k].a,
                                 forms[k].b,
                                 kr_complex(-0.75, is_complex ? 0.5 : 0),
                                 kr_real(kernel == LARGE_SCATTERING ? 1 : forms[k].beta)};
            check_kernel((struct trial){f, scalar_types[t], kernel, o, k == 1});
        }
}

static void a_batch_has_a_shape_for_each_item(void **state)
{
    check_in_all_types(state, BATCHED);
}

static void products_are_scattered_through_the_block_tables(void **state)
{
    check_in_all_types(state, SCATTERING);
}

static void large_products_agree(void **state)
{
    check_in_all_types(state, LARGE);
    check_in_all_types(state, LARGE_SCATTERING);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_BOTH_BACKENDS(a_batch_has_a_shape_for_each_item),
        ON_BOTH_BACKENDS(products_are_scattered_through_the_block_tables),
        ON_BOTH_BACKENDS(large_products_agree),
    };
    return RUN_SUITE(tests, argc, argv);
}
