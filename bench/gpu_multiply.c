/* SpMV beside the best of cuSPARSE's formats and algorithms: CSR, sliced ELL and BSR.
 * --formats lists Krait's formats to time, with commas between them. With no arguments, single
 * precision and explicit formats follow the default problems. */
#include "bench/peer_formats.h"

#include <math.h>
#include <string.h>

struct peer_times {
    double best, csr;
    const char *best_name;
};

/* For format=auto. Large 3D problems in double precision have targets of their own. */
static double target_for(const char *source, kr_matrix_info info)
{
    static const struct {
        const char *prefix;
        double ratio;
    } targets[] = {{"poisson7:", 2},    {"poisson27:", 2},    {"diffusion7:", 2},
                   {"anisotropic:", 2}, {"convdiff7:", 1.45}, {"elasticity:", 1.2},
                   {"mesh:", 1.1}};
    if (info.type == KR_DOUBLE && info.rows >= 2000000)
        for (size_t i = 0; i < sizeof targets / sizeof *targets; i++)
            if (strncmp(source, targets[i].prefix, strlen(targets[i].prefix)) == 0)
                return targets[i].ratio;
    return 0.95;
}

static void time_peer(struct peer_times *times, struct peer_format format, kr_array x,
                      kr_array wanted)
{
    kr_array y = zero_vectors(wanted.type, wanted.rows, 1);
    struct peer_product product = peer_product_create(format.matrix, format.algorithm, x, y);
    double seconds = median_seconds(event_time, run_peer_product, &product);
    check_agreement(format.name, y, wanted, tolerance(y.type));
    if (seconds < times->best) {
        times->best = seconds;
        times->best_name = format.name;
    }
    peer_product_destroy(product);
    release(y);
}

/* Each peer is checked against Krait's CSR product, which is the reference for all. */
static struct peer_times time_peers(const kr_problem *problem, struct product reference)
{
    struct peer_times times = {INFINITY};
    struct peer_csr csr = peer_csr_create(problem);
    struct peer_format first = {"CSR ALG1", csr.matrix, CUSPARSE_SPMV_CSR_ALG1};
    struct peer_format second = {"CSR ALG2", peer_matrix(&csr, csr.value), CUSPARSE_SPMV_CSR_ALG2};
    time_peer(&times, first, reference.x, reference.y);
    time_peer(&times, second, reference.x, reference.y);
    times.csr = times.best;
    must_gpu(cusparseDestroySpMat(second.matrix));
    peer_csr_destroy(&csr);

    struct peer_format formats[PEER_FORMATS];
    peer_formats_create(problem, formats);
    for (int i = 0; i < PEER_FORMATS; i++)
        if (formats[i].matrix)
            time_peer(&times, formats[i], reference.x, reference.y);
    peer_formats_destroy(formats);
    return times;
}

struct conversion {
    const kr_problem *problem;
    const char *options;
    kr_matrix *matrix;
    kr_status status;
};

static void convert(void *argument)
{
    struct conversion *c = argument;
    const kr_problem *p = c->problem;
    kr_matrix_destroy(c->matrix);
    c->status = kr_matrix_from_csr(p->rows, p->columns, p->row_start, p->column, p->value,
                                   c->options, &c->matrix);
}

static void time_format(struct series *series, const char *source, const kr_problem *problem,
                        const char *options, struct product reference, struct peer_times peer)
{
    struct conversion conversion = {problem, options};
    convert(&conversion);
    if (conversion.status == KR_ERROR_MEMORY) {
        say("%-16s %-18s %s does not fit\n", series->operation, short_name(source), options);
        return;
    }
    must(conversion.status);
    double set_up = median_seconds(wall_time, convert, &conversion);
    struct product product = {conversion.matrix, reference.x,
                              zero_vectors(reference.y.type, reference.y.rows, 1)};
    double seconds = median_seconds(event_time, run_product, &product);
    check_agreement(options, product.y, reference.y, tolerance(product.y.type));

    bool is_auto = strcmp(options, "format=auto") == 0;
    report(series, short_name(source), seconds, peer.best,
           is_auto ? target_for(source, kr_matrix_describe(product.matrix)) : NO_TARGET,
           text("%s%s %s, %.0f%% of copy, built in %.0f products; peer %s; %.2f x its CSR",
                is_auto ? "auto: " : "", storage_name(product.matrix), kr_type_name(product.y.type),
                100 * product_bytes(product.matrix) / seconds / gpu.copy_bandwidth,
                set_up / seconds, peer.best_name, peer.csr / seconds));
    kr_matrix_destroy(product.matrix);
    release(product.y);
}

static void measure(struct series *series, const char *source, const char *type,
                    const char *formats)
{
    kr_problem problem = load_problem(source, type);
    struct product reference = product_create(&problem, "format=csr");
    run_product(&reference);
    struct peer_times peer = time_peers(&problem, reference);
    for (const char *format = formats; *format; format += strspn(format, ",")) {
        int length = (int)strcspn(format, ",");
        time_format(series, source, &problem, text("format=%.*s", length, format), reference, peer);
        format += length;
    }
    product_destroy(reference);
    kr_problem_destroy(&problem);
}

int main(int argc, char **argv)
{
    gpu_start(
        argc, argv,
        "--type=auto --formats=auto diffusion7:256 diffusion7:128 poisson27:192 convdiff7:256 "
        "anisotropic:128 elasticity:88 mesh:128 helmholtz:128 powerlaw:128 poisson5:2000 "
        "diffusion7:32 "
        "elasticity:20 mesh:40 powerlaw:32");
    struct series series = {"SpMV"};
    for (char **source = bench.problems; *source; source++)
        measure(&series, *source, flag("type"), flag("formats"));
    summarize(&series);
    if (argc == 1) {
        measure(&series, "diffusion7:256", "float", "auto");
        measure(&series, "mesh:128", "float", "auto");
        measure(&series, "powerlaw:100", "float", "auto");
        measure(&series, "convdiff7:200", "double", "csr,ell,hll,hdia");
        measure(&series, "diffusion7:200", "double", "hdia");
        measure(&series, "elasticity:64", "double", "bsr");
    }
    return gpu_finish();
}
