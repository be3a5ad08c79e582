/* The two update kernels of prec=lu beside cuBLAS, on the batches of a real factorization, in all
 * and by the size of the update. All sides compute whole rectangles. */
#include "bench/gpu.h"

#include "base/types.h"
#include "prec/host_copy.h"
#include "prec/lu/factors.h"

#include <stdlib.h>
#include <string.h>

/* The updates of one reach and range of sizes, batch by batch. */
struct workload {
    const struct factors *f;
    enum reach reach;
    struct operands operands;
    int batches;
    int *first_update, *first_tile; /* of each batch, and the ends */
    struct update *update, *update_on_gpu;
    struct tile *tile_on_gpu;
    double multiplications;

    /* For the peers. */
    struct update_room room;
    int64_t *first_place;
    int *dimension[7]; /* m, n, k, the three pitches, and ones */
    cublasOperation_t *op[2];
    void *coefficient[2], **pointer_on_gpu[3];
};

static void run_ours(void *argument)
{
    const struct workload *w = argument;
    for (int k = 0; k < w->batches; k++) {
        struct launch launch = over(w->first_tile[k + 1] - w->first_tile[k]);
        const struct tile *tile = w->tile_on_gpu + w->first_tile[k];
        if (w->reach == ADJACENT)
            run(multiply_batch, w->f->device, w->f->type, launch, w->operands, w->update_on_gpu,
                tile);
        else
            run(multiply_into_panels, w->f->device, w->f->type, launch, w->operands,
                w->update_on_gpu, tile, w->f->tables);
    }
}

/* A call for each update. A scattered one has its places found in advance. */
static void run_stream(void *argument)
{
    const struct workload *w = argument;
    const struct factors *f = w->f;
    for (int k = 0; k < w->first_update[w->batches]; k++) {
        struct update u = w->update[k];
        if (w->reach == ADJACENT)
            run(multiply_large, f->device, f->type, over(1), w->operands, u);
        else
            multiply_and_scatter(
                f, w->operands, u,
                (struct update_room){w->room.products, w->room.places + w->first_place[k]});
    }
}

/* cuBLAS has this for the real types only. */
static void run_grouped(void *argument)
{
    const struct workload *w = argument;
    int *const *d = w->dimension;
    for (int batch = 0; batch < w->batches; batch++) {
        int k = w->first_update[batch];
        int count = w->first_update[batch + 1] - k;
        void *a = w->pointer_on_gpu[0] + k;
        void *b = w->pointer_on_gpu[1] + k;
        void *c = w->pointer_on_gpu[2] + k;
        if (w->f->type == KR_FLOAT)
            must_gpu(cublasSgemmGroupedBatched(
                gpu.blas, w->op[0], w->op[1], d[0] + k, d[1] + k, d[2] + k, w->coefficient[0], a,
                d[3] + k, b, d[4] + k, w->coefficient[1], c, d[5] + k, count, d[6]));
        else
            must_gpu(cublasDgemmGroupedBatched(
                gpu.blas, w->op[0], w->op[1], d[0] + k, d[1] + k, d[2] + k, w->coefficient[0], a,
                d[3] + k, b, d[4] + k, w->coefficient[1], c, d[5] + k, count, d[6]));
    }
}

/* ---- Workloads ---- */

/* Frees what was noted when given NULL. */
static void *until_next_workload(void *memory)
{
    enum { MOST = 32 };
    static void *held[MOST];
    static int count;
    while (!memory && count > 0)
        must_gpu(cudaFree(held[--count]));
    if (memory)
        held[count++] = memory;
    return memory;
}

static void *on_gpu(const void *host, int64_t count, size_t size)
{
    return until_next_workload(gpu_copy_of(host, (size_t)count * size));
}

static void choose_updates(struct workload *w, double least, double most)
{
    const struct lu_schedule *s = &w->f->schedule;
    const struct stretch last = s->step[s->steps - 1].batches;
    int64_t batches = last.first + last.count;
    int64_t tiles =
        s->batch[batches - 1].tiles[w->reach].first + s->batch[batches - 1].tiles[w->reach].count;
    struct tile *tile =
        host_copy_of_array(w->f->device, s->update_tile[w->reach], tiles, sizeof *tile);
    struct update *update =
        host_copy_of_array(w->f->device, s->update, tile[tiles - 1].item + 1, sizeof *update);
    w->update = allocate(tiles, sizeof *w->update);
    w->first_update = allocate(batches + 1, sizeof *w->first_update);
    for (int64_t k = 0; k < batches; k++) {
        struct stretch stretch = s->batch[k].tiles[w->reach];
        int count = w->first_update[w->batches];
        for (const struct tile *t = tile + stretch.first; t < tile + stretch.first + stretch.count;
             t++) {
            struct update u = update[t->item];
            double size = (double)u.rows * u.columns * u.depth;
            if (t->row > 0 || size < least || size >= most)
                continue;
            u.lower_only = false;
            w->update[count++] = u;
            w->multiplications += size;
        }
        if (count > w->first_update[w->batches])
            w->first_update[++w->batches] = count;
    }
    free(update);
    free(tile);
}

/* Counts the tiles and, given room, lists them. */
static int list_tiles(struct workload *w, struct tile *tile)
{
    int count = 0;
    for (int batch = 0; batch < w->batches; w->first_tile[++batch] = count)
        for (int k = w->first_update[batch]; k < w->first_update[batch + 1]; k++)
            for (int j = 0; j < w->update[k].columns; j += SHARED_TILE)
                for (int i = 0; i < w->update[k].rows; i += SHARED_TILE, count++)
                    if (tile)
                        tile[count] = (struct tile){
                            k, i, j, (int32_t)smaller(SHARED_TILE, w->update[k].rows - i),
                            (int16_t)smaller(SHARED_TILE, w->update[k].columns - j)};
    return count;
}

static void prepare_ours(struct workload *w)
{
    w->first_tile = allocate(w->batches + 1, sizeof *w->first_tile);
    struct tile *tile = allocate(list_tiles(w, NULL), sizeof *tile);
    w->tile_on_gpu = on_gpu(tile, list_tiles(w, tile), sizeof *tile);
    w->update_on_gpu = on_gpu(w->update, w->first_update[w->batches], sizeof *w->update);
    free(tile);
}

static void prepare_scatter(struct workload *w)
{
    int count = w->first_update[w->batches];
    int64_t largest = 0;
    w->first_place = allocate(count + 1, sizeof *w->first_place);
    for (int k = 0; k < count; k++) {
        w->first_place[k + 1] = w->first_place[k] + w->update[k].rows;
        largest = larger(largest, (int64_t)w->update[k].rows * w->update[k].columns);
    }
    w->room.products =
        until_next_workload(gpu_allocate((size_t)largest * kr_type_size(w->f->type)));
    w->room.places =
        until_next_workload(gpu_allocate((size_t)w->first_place[count] * sizeof(int32_t)));
    for (int k = 0; k < count; k++)
        run_index(find_places, w->f->device, over(w->update[k].rows), w->update[k], w->f->tables,
                  w->room.places + w->first_place[k]);
}

static void prepare_grouped(struct workload *w)
{
    int count = w->first_update[w->batches];
    kr_type type = w->f->type;
    void **pointer = allocate(3 * (int64_t)count, sizeof *pointer);
    for (int n = 0; n < 7; n++)
        w->dimension[n] = allocate(count, sizeof(int));
    for (int n = 0; n < 2; n++) {
        w->op[n] = allocate(count, sizeof *w->op[n]);
        w->coefficient[n] = allocate(count, kr_type_size(type));
    }
    for (int k = 0; k < count; k++) {
        struct update u = w->update[k];
        const int dimension[] = {u.rows, u.columns, u.depth, u.a_pitch, u.b_pitch, u.c_pitch, 1};
        for (int n = 0; n < 7; n++)
            w->dimension[n][k] = dimension[n];
        for (int n = 0; n < 2; n++) {
            w->op[n][k] = n == 0 ? CUBLAS_OP_N : CUBLAS_OP_T;
            memcpy(offset_by(w->coefficient[n], type, k), one_of(type), kr_type_size(type));
        }
        pointer[k] = offset_by(w->operands.a, type, u.a);
        pointer[count + k] = offset_by(w->operands.b, type, u.b);
        pointer[2 * count + k] = offset_by(w->operands.c, type, u.c);
    }
    for (int64_t n = 0; n < 3; n++)
        w->pointer_on_gpu[n] = on_gpu(pointer + n * count, count, sizeof *pointer);
    free(pointer);
}

static void workload_release(struct workload *w)
{
    void *arrays[] = {w->first_update, w->first_tile, w->update,         w->first_place,
                      w->op[0],        w->op[1],      w->coefficient[0], w->coefficient[1]};
    for (size_t n = 0; n < sizeof arrays / sizeof *arrays; n++)
        free(arrays[n]);
    for (int n = 0; n < 7; n++)
        free(w->dimension[n]);
    until_next_workload(NULL);
}

/* ---- Timing ---- */

/* Leaves in `result` what one run makes of zeros. */
static double seconds_of(work *side, struct workload *w, kr_array result)
{
    size_t bytes = (size_t)result.rows * kr_type_size(result.type);
    side(w);
    must_gpu(cudaMemset(w->operands.c, 0, bytes));
    double seconds = event_time(side, w, 1);
    must_gpu(cudaMemcpy(result.data, w->operands.c, bytes, cudaMemcpyDeviceToDevice));
    return seconds;
}

/* |got - wanted| / |wanted|, on the GPU since the arrays are large. It overwrites `wanted`. */
static double difference(kr_array got, kr_array wanted)
{
    cudaDataType type = cuda_type(real_type(got.type));
    int64_t count = got.rows * (is_complex_type(got.type) ? 2 : 1);
    union {
        float single;
        double full;
    } norm[2], minus_one = {-1};
    bool single = is_single_precision(got.type);
    if (!single)
        minus_one.full = -1;
    must_gpu(cublasNrm2Ex_64(gpu.blas, count, wanted.data, type, 1, &norm[0], type, type));
    must_gpu(cublasAxpyEx_64(gpu.blas, count, &minus_one, type, got.data, type, 1, wanted.data,
                             type, 1, type));
    must_gpu(cublasNrm2Ex_64(gpu.blas, count, wanted.data, type, 1, &norm[1], type, type));
    return single ? norm[1].single / norm[0].single : norm[1].full / norm[0].full;
}

static const struct size_range {
    const char *name;
    double least, most;
} ranges[] = {{"to 1e6", 0, 1e6}, {"1e6 to 3e7", 1e6, 3e7}, {"from 3e7", 3e7, 1e30}};

static void compare(const struct factors *f, enum reach reach, const char *name, kr_array arrays[4])
{
    static struct series series[] = {{"batch, stream"}, {"batch, grouped"}, {"scatter"}};
    const double targets[] = {2, 1, 1.5};
    work *const peers[] = {run_stream, run_grouped, run_stream};
    int first = reach == ADJACENT ? 0 : 2;
    int end = reach == ADJACENT && !is_complex_type(f->type) ? 2 : first + 1;
    double ours = 0;
    double multiplications = 0;
    double peer[3] = {0};
    char by_size[3][96] = {""};
    for (size_t r = 0; r < sizeof ranges / sizeof *ranges; r++) {
        struct workload w = {f,
                             reach,
                             {arrays[0].data, arrays[0].data, arrays[1].data, KR_PLAIN,
                              KR_TRANSPOSE, kr_real(1), kr_real(1)}};
        choose_updates(&w, ranges[r].least, ranges[r].most);
        if (w.batches > 0) {
            prepare_ours(&w);
            (reach == ADJACENT ? prepare_grouped : prepare_scatter)(&w);
            double seconds = seconds_of(run_ours, &w, arrays[2]);
            for (int p = first; p < end; p++) {
                double peer_seconds = seconds_of(peers[p], &w, arrays[3]);
                check_at_most(name, difference(arrays[2], arrays[3]), tolerance(f->type));
                append_text(by_size[p], sizeof by_size[p], "; %s %.2fx", ranges[r].name,
                            peer_seconds / seconds);
                peer[p] += peer_seconds;
            }
            ours += seconds;
            multiplications += w.multiplications;
        }
        workload_release(&w);
    }
    for (int p = first; p < end; p++)
        report(&series[p], name, ours, peer[p], targets[p],
               text("%.1f Tflop/s%s",
                    (is_complex_type(f->type) ? 8e-12 : 2e-12) * multiplications / ours,
                    by_size[p]));
}

int main(int argc, char **argv)
{
    gpu_start(argc, argv, "diffusion7:48");
    for (char **source = bench.problems; *source; source++) {
        kr_problem p;
        must(kr_problem_load(bench.context, *source, "backend=cpu", &p));
        int32_t rows = (int32_t)p.row_start.rows - 1;
        begin_call(bench.context);
        struct factors f = {context_device(bench.context, BACKEND_CUDA), KR_FLOAT};
        factors_analyse(&f, (struct rows){rows, rows, p.row_start.data, p.column.data},
                        (struct pivots){0}, true);
        must(end_call(bench.context));
        for (f.type = KR_FLOAT; f.type <= KR_COMPLEX_DOUBLE; f.type++) {
            kr_array arrays[4] = {random_vectors(f.type, f.values, 1)};
            char name[64];
            snprintf(name, sizeof name, "%s %s", short_name(*source), kr_type_name(f.type));
            for (int k = 1; k < 4; k++)
                arrays[k] = zero_vectors(f.type, f.values, 1);
            compare(&f, ADJACENT, name, arrays);
            compare(&f, SCATTERED, name, arrays);
            for (int k = 0; k < 4; k++)
                release(arrays[k]);
        }
        factors_clear(&f);
        kr_problem_destroy(&p);
    }
    return gpu_finish();
}
