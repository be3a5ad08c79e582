/* Solves with both triangles of a matrix, and their analysis, beside cuSPARSE: SpSV and SpSM or,
 * with --block, bsrsv2 and bsrsm2. With no arguments, larger problems, blocks, vectors by rows and
 * lent arrays follow the default problems. */
#include "bench/gpu.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { LOWER, UPPER, PARTS, WIDTHS = 3 };

static const int widths[WIDTHS] = {1, 8, 64};
static const double one = 1;
#define PLAIN CUSPARSE_OPERATION_NON_TRANSPOSE

/* What the flags say. */
struct setting {
    int most_columns, block;
    bool by_rows, lends;
};

/* The lower triangle takes b to x[LOWER], and the upper one takes b to x[UPPER]. */
struct task {
    struct setting setting;
    bool unit;
    kr_array b, x[PARTS];
};

/* ---- Krait ---- */

struct ours {
    struct task task;
    kr_matrix *matrix;
    kr_triangle *triangle[PARTS];
};

static void analyse(void *argument)
{
    struct ours *s = argument;
    for (int part = 0; part < PARTS; part++) {
        kr_triangle_destroy(s->triangle[part]);
        must(kr_triangle_create(
            s->matrix,
            text("part=%s diagonal=%s schedule=%s columns=%d", part == LOWER ? "lower" : "upper",
                 s->task.unit ? "unit" : "stored", flag("schedule"), s->task.setting.most_columns),
            &s->triangle[part]));
    }
}

static void solve(void *argument)
{
    const struct ours *s = argument;
    for (int part = 0; part < PARTS; part++)
        must(kr_triangle_solve(s->triangle[part], kr_real(1), s->task.b, s->task.x[part]));
}

/* ---- cuSPARSE ---- */

enum step { SIZE, ANALYSE, SOLVE };

/* One triangle. It has the descriptors of all four routines, and uses those of one. */
struct peer_part {
    cusparseSpMatDescr_t matrix;
    cusparseDnVecDescr_t b, x;
    cusparseDnMatDescr_t bs, xs;
    cusparseSpSVDescr_t sv;
    cusparseSpSMDescr_t sm;
    cusparseMatDescr_t kind;
    bsrsv2Info_t block_sv;
    bsrsm2Info_t block_sm;
    size_t bytes;
    void *buffer;
};

struct peer {
    struct task task;
    struct peer_csr a; /* of blocks, if the task has them */
    struct peer_part part[PARTS];
};

static cusparseStatus_t call_spsv(struct peer_part *p, enum step step)
{
#define ARGUMENTS                                                                                  \
    gpu.sparse, PLAIN, &one, p->matrix, p->b, p->x, CUDA_R_64F, CUSPARSE_SPSV_ALG_DEFAULT, p->sv
    return step == SIZE      ? cusparseSpSV_bufferSize(ARGUMENTS, &p->bytes)
           : step == ANALYSE ? cusparseSpSV_analysis(ARGUMENTS, p->buffer)
                             : cusparseSpSV_solve(ARGUMENTS);
#undef ARGUMENTS
}

static cusparseStatus_t call_spsm(struct peer_part *p, enum step step)
{
#define ARGUMENTS                                                                                  \
    gpu.sparse, PLAIN, PLAIN, &one, p->matrix, p->bs, p->xs, CUDA_R_64F,                           \
        CUSPARSE_SPSM_ALG_DEFAULT, p->sm
    return step == SIZE      ? cusparseSpSM_bufferSize(ARGUMENTS, &p->bytes)
           : step == ANALYSE ? cusparseSpSM_analysis(ARGUMENTS, p->buffer)
                             : cusparseSpSM_solve(ARGUMENTS);
#undef ARGUMENTS
}

static cusparseStatus_t call_bsr(struct peer *s, int part, enum step step)
{
    struct peer_part *p = &s->part[part];
    const double *b = s->task.b.data;
    double *x = s->task.x[part].data;
    int rows = (int)s->task.b.rows;
    int columns = (int)s->task.b.columns;
    int *bytes = (int *)&p->bytes;
    const cusparseSolvePolicy_t levels = CUSPARSE_SOLVE_POLICY_USE_LEVEL;
#define ONE gpu.sparse, CUSPARSE_DIRECTION_COLUMN, PLAIN, s->a.rows, s->a.entries
#define MANY gpu.sparse, CUSPARSE_DIRECTION_COLUMN, PLAIN, PLAIN, s->a.rows, columns, s->a.entries
#define BLOCKS p->kind, s->a.value, s->a.row_start, s->a.column, s->task.setting.block
    if (step == SIZE)
        return columns == 1 ? cusparseDbsrsv2_bufferSize(ONE, BLOCKS, p->block_sv, bytes)
                            : cusparseDbsrsm2_bufferSize(MANY, BLOCKS, p->block_sm, bytes);
    if (step == ANALYSE)
        return columns == 1
                   ? cusparseDbsrsv2_analysis(ONE, BLOCKS, p->block_sv, levels, p->buffer)
                   : cusparseDbsrsm2_analysis(MANY, BLOCKS, p->block_sm, levels, p->buffer);
    return columns == 1
               ? cusparseDbsrsv2_solve(ONE, &one, BLOCKS, p->block_sv, b, x, levels, p->buffer)
               : cusparseDbsrsm2_solve(MANY, &one, BLOCKS, p->block_sm, b, rows, x, rows, levels,
                                       p->buffer);
#undef ONE
#undef MANY
#undef BLOCKS
}

static void peer_step(struct peer *s, enum step step)
{
    for (int part = 0; part < PARTS; part++)
        must_gpu(s->task.setting.block > 1 ? call_bsr(s, part, step)
                 : s->task.b.columns == 1  ? call_spsv(&s->part[part], step)
                                           : call_spsm(&s->part[part], step));
}

static void peer_analyse(void *argument)
{
    peer_step(argument, ANALYSE);
}

static void peer_solve(void *argument)
{
    peer_step(argument, SOLVE);
}

static struct peer_part peer_part_create(const struct peer_csr *a, struct task task, int part)
{
    cusparseFillMode_t fill = part == LOWER ? CUSPARSE_FILL_MODE_LOWER : CUSPARSE_FILL_MODE_UPPER;
    cusparseDiagType_t diagonal = task.unit ? CUSPARSE_DIAG_TYPE_UNIT : CUSPARSE_DIAG_TYPE_NON_UNIT;
    struct peer_part p = {peer_matrix(a, a->value), peer_vector(task.b), peer_vector(task.x[part]),
                          peer_dense(task.b), peer_dense(task.x[part])};
    must_gpu(cusparseSpMatSetAttribute(p.matrix, CUSPARSE_SPMAT_FILL_MODE, &fill, sizeof fill));
    must_gpu(
        cusparseSpMatSetAttribute(p.matrix, CUSPARSE_SPMAT_DIAG_TYPE, &diagonal, sizeof diagonal));
    must_gpu(cusparseSpSV_createDescr(&p.sv));
    must_gpu(cusparseSpSM_createDescr(&p.sm));
    must_gpu(cusparseCreateMatDescr(&p.kind));
    must_gpu(cusparseSetMatFillMode(p.kind, fill));
    must_gpu(cusparseSetMatDiagType(p.kind, diagonal));
    must_gpu(cusparseCreateBsrsv2Info(&p.block_sv));
    must_gpu(cusparseCreateBsrsm2Info(&p.block_sm));
    return p;
}

static void peer_part_destroy(const struct peer_part *p)
{
    must_gpu(cusparseDestroySpMat(p->matrix));
    must_gpu(cusparseDestroyDnVec(p->b));
    must_gpu(cusparseDestroyDnVec(p->x));
    must_gpu(cusparseDestroyDnMat(p->bs));
    must_gpu(cusparseDestroyDnMat(p->xs));
    must_gpu(cusparseSpSV_destroyDescr(p->sv));
    must_gpu(cusparseSpSM_destroyDescr(p->sm));
    must_gpu(cusparseDestroyMatDescr(p->kind));
    must_gpu(cusparseDestroyBsrsv2Info(p->block_sv));
    must_gpu(cusparseDestroyBsrsm2Info(p->block_sm));
    must_gpu(cudaFree(p->buffer));
}

/* The arrays of a's blocks, each for cudaFree. */
static struct peer_csr to_blocks(const struct peer_csr *a, cusparseMatDescr_t kind, int size)
{
    struct peer_csr b = {.rows = a->rows / size};
    b.row_start = gpu_allocate(((size_t)b.rows + 1) * sizeof(int));
    must_gpu(cusparseXcsr2bsrNnz(gpu.sparse, CUSPARSE_DIRECTION_COLUMN, a->rows, a->rows, kind,
                                 a->row_start, a->column, size, kind, b.row_start, &b.entries));
    b.column = gpu_allocate((size_t)b.entries * sizeof(int));
    b.value = gpu_allocate((size_t)b.entries * (size_t)size * (size_t)size * sizeof(double));
    must_gpu(cusparseDcsr2bsr(gpu.sparse, CUSPARSE_DIRECTION_COLUMN, a->rows, a->rows, kind,
                              a->value, a->row_start, a->column, size, kind, b.value, b.row_start,
                              b.column));
    return b;
}

struct times {
    double analysis, solve;
};

static struct times time_peer(const struct peer_csr *a, struct task task)
{
    struct peer s = {
        task, *a, {peer_part_create(a, task, LOWER), peer_part_create(a, task, UPPER)}};
    if (task.setting.block > 1)
        s.a = to_blocks(a, s.part[LOWER].kind, task.setting.block);
    peer_step(&s, SIZE);
    for (int part = 0; part < PARTS; part++)
        s.part[part].buffer = gpu_allocate(s.part[part].bytes);
    peer_analyse(&s);
    struct times times = {.solve = median_seconds(event_time, peer_solve, &s)};
    if (task.b.columns == 1)
        times.analysis = median_seconds(wall_time, peer_analyse, &s);
    for (int part = 0; part < PARTS; part++)
        peer_part_destroy(&s.part[part]);
    if (task.setting.block > 1) {
        must_gpu(cudaFree(s.a.row_start));
        must_gpu(cudaFree(s.a.column));
        must_gpu(cudaFree(s.a.value));
    }
    return times;
}

/* ---- Measuring ---- */

/* The triangles of many files are singular or overflow, and time depends on the pattern alone. So a
 * file gets dominant ones on its diagonal. Returns whether some of that is not stored. */
static bool tame_values(const struct peer_csr *a, kr_array values)
{
    kr_array start = copy_to(KR_HOST, kr_view(a->row_start, a->rows + 1));
    kr_array column = copy_to(KR_HOST, kr_view(a->column, a->entries));
    kr_array value = copy_to(KR_HOST, values);
    int pivots = 0;
    for (int row = 0; row < a->rows; row++) {
        const int *range = (int *)start.data + row;
        for (int k = range[0]; k < range[1]; k++) {
            bool is_pivot = ((int *)column.data)[k] == row;
            ((double *)value.data)[k] = is_pivot ? 1 : sin(k) / (range[1] - range[0]);
            pivots += is_pivot;
        }
    }
    must(kr_array_copy(bench.context, value, values));
    release(value);
    release(column);
    release(start);
    return pivots < a->rows;
}

static kr_array in_layout(struct setting setting, kr_array vectors)
{
    if (!setting.by_rows)
        return vectors;
    return kr_view_rows((double *)vectors.data, vectors.rows, vectors.columns, vectors.columns);
}

/* On the GPU: these can be gigabytes. */
static void check_solutions(const char *name, kr_array got, kr_array wanted)
{
    int count = (int)(got.rows * got.columns);
    const double minus_one = -1;
    double size = 0;
    double difference = 0;
    must_gpu(cublasDnrm2(gpu.blas, count, wanted.data, 1, &size));
    must_gpu(cublasDaxpy(gpu.blas, count, &minus_one, got.data, 1, wanted.data, 1));
    must_gpu(cublasDnrm2(gpu.blas, count, wanted.data, 1, &difference));
    check_at_most(text("%s, relative difference", name), difference / size, 1e-10);
}

/* Columns that all differ, from one long vector. */
static kr_array right_sides(int rows, int columns)
{
    kr_array source = random_vectors(KR_DOUBLE, rows + columns, 1);
    kr_array b = zero_vectors(KR_DOUBLE, rows, columns);
    for (int64_t j = 0; j < columns; j++)
        must(kr_array_copy(bench.context, kr_view((double *)source.data + j, rows),
                           kr_view((double *)b.data + j * rows, rows)));
    release(source);
    return b;
}

/* Returns the peer's time for its analysis. */
static double measure_width(struct series *series, const char *name, struct ours *s,
                            const struct peer_csr *a, int columns)
{
    struct setting setting = s->task.setting;
    s->task.b = in_layout(setting, right_sides(a->rows, columns));
    struct task peers = s->task;
    for (int part = 0; part < PARTS; part++) {
        s->task.x[part] = in_layout(setting, zero_vectors(KR_DOUBLE, a->rows, columns));
        peers.x[part] = in_layout(setting, zero_vectors(KR_DOUBLE, a->rows, columns));
    }
    double seconds = median_seconds(event_time, solve, s);
    struct times peer = time_peer(a, peers);
    kr_triangle_info info = kr_triangle_describe(s->triangle[LOWER]);
    report(series, name, seconds, peer.solve, columns == 1 && setting.block == 1 ? 1 : 2,
           text("%s, %lld levels%s%s%s", info.schedule, (long long)info.levels,
                setting.block > 1 ? ", bsr" : "", setting.by_rows ? ", by rows" : "",
                setting.lends ? ", lent" : ""));
    for (int part = 0; part < PARTS; part++) {
        check_solutions(name, s->task.x[part], peers.x[part]);
        release(s->task.x[part]);
        release(peers.x[part]);
    }
    release(s->task.b);
    return peer.analysis;
}

static int number_flag(const char *name)
{
    return (int)strtol(flag(name), NULL, 10);
}

static kr_matrix *make_matrix(const kr_problem *p, struct setting setting)
{
    kr_matrix *matrix = NULL;
    if (!setting.lends)
        return matrix_of(p, setting.block > 1 ? text("format=bsr block_size=%d", setting.block)
                                              : NULL);
    must(kr_matrix_lend_csr(p->rows, p->columns, p->row_start, p->column, p->value, NULL, &matrix));
    return matrix;
}

static void measure(struct series *solves, struct series *analyses, const char *source,
                    struct setting setting)
{
    kr_problem problem = load_problem(source, "double");
    struct peer_csr a = peer_csr_create(&problem);
    struct ours s = {.task.setting = setting};
    if (!strchr(source, ':'))
        s.task.unit = tame_values(&a, problem.value);
    s.matrix = make_matrix(&problem, setting);
    double seconds = median_seconds(wall_time, analyse, &s);
    const char *name = short_name(source);
    report(analyses, name, seconds, measure_width(solves, name, &s, &a, 1), 1, "");
    for (int i = 1; i < WIDTHS && widths[i] <= setting.most_columns; i++)
        measure_width(solves + i, name, &s, &a, widths[i]);
    for (int part = 0; part < PARTS; part++)
        kr_triangle_destroy(s.triangle[part]);
    kr_matrix_destroy(s.matrix);
    peer_csr_destroy(&a);
    kr_problem_destroy(&problem);
}

int main(int argc, char **argv)
{
    gpu_start(
        argc, argv,
        "--lend=no --most_columns=64 --layout=columns --block=1 --schedule=auto diffusion7:32 "
        "diffusion7:128 poisson27:96 poisson5:1000 mesh:32 mesh:128 elasticity:16 "
        "elasticity:64 powerlaw:32 powerlaw:100");
    struct setting setting = {number_flag("most_columns"), number_flag("block"),
                              strcmp(flag("layout"), "rows") == 0,
                              strcmp(flag("lend"), "yes") == 0};
    if (setting.block > 1 && (setting.by_rows || setting.lends))
        give_up("bsrsm2 is timed with --layout=columns and --lend=no only");
    struct series solves[WIDTHS] = {{"1 column", 2}, {"8 columns", 2}, {"64 columns", 2}};
    struct series analyses = {"analysis", 1};
    for (char **source = bench.problems; *source; source++)
        measure(solves, &analyses, *source, setting);
    for (int i = 0; i < WIDTHS; i++)
        summarize(solves + i);
    summarize(&analyses);
    if (argc == 1) {
        measure(solves, &analyses, "diffusion7:256", (struct setting){1, 1});
        measure(solves, &analyses, "poisson27:160", (struct setting){1, 1});
        measure(solves, &analyses, "elasticity:16", (struct setting){64, 3});
        measure(solves, &analyses, "elasticity:64", (struct setting){64, 3});
        measure(solves, &analyses, "diffusion7:128", (struct setting){64, 1, .by_rows = true});
        measure(solves, &analyses, "diffusion7:128", (struct setting){8, 1, .lends = true});
        measure(solves, &analyses, "mesh:64", (struct setting){8, 1, .lends = true});
    }
    return gpu_finish();
}
