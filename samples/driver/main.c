/* The krait program: starts MPI, finds what mistakes it can, loads the matrix and runs a command.
 */
#include "program.h"
#include "progress.h"

#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* With no launcher there is one rank, so Open MPI need not start a daemon or look for a network. */
static void start_mpi(int *argc, char ***argv)
{
    if (!getenv("PMIX_RANK") && !getenv("PMI_RANK") && !getenv("OMPI_COMM_WORLD_RANK")) {
        setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
        setenv("OMPI_MCA_pml", "ob1", 0);
        setenv("OMPI_MCA_btl", "self", 0);
        /* Its look at the machine would otherwise start the GPU's driver. */
        setenv("HWLOC_COMPONENTS", "-opencl,-cuda,-nvml,-gl", 0);
        /* Such runs would otherwise share a session folder, and remove it under one another. */
        char folder[PATH_MAX];
        const char *temporary = getenv("TMPDIR");
        snprintf(folder, sizeof folder, "%s/krait-mpi.%ld", temporary ? temporary : "/tmp",
                 (long)getpid());
        setenv("OMPI_MCA_orte_top_session_dir", folder, 0);
    }
    int provided = 0;
    MPI_Init_thread(argc, argv, MPI_THREAD_FUNNELED, &provided);
}

static void resolve_dash(const char **path, const char *stream)
{
    if (*path && strcmp(*path, "-") == 0)
        *path = stream;
}

static void require_readable(const char *path)
{
    int cause = is_first_rank() && access(path, R_OK) != 0 ? errno : 0;
    if (largest_over_ranks(cause) > 0)
        fail("cannot read %s: %s", path, strerror(cause));
}

static void check_paths(struct program *program)
{
    const char **flag = program->line.flag;
    resolve_dash(&program->line.matrix, "/dev/stdin");
    for (enum flag_id input = RHS; input <= GUESS; input++)
        resolve_dash(&flag[input], "/dev/stdin");
    if (flag[RHS] && strcmp(flag[RHS], "ones") != 0 && strcmp(flag[RHS], "manufactured") != 0)
        require_readable(flag[RHS]);
    if (flag[GUESS])
        require_readable(flag[GUESS]);
    static const enum flag_id outputs[] = {OUT, RHS_OUT, PLOT};
    for (size_t i = 0; i < sizeof outputs / sizeof *outputs; i++) {
        resolve_dash(&flag[outputs[i]], "/dev/stdout");
        if (flag[outputs[i]])
            require(program, kr_file_check(program->context, flag[outputs[i]]));
    }
}

static void require_good_options(const struct program *program, kr_status status)
{
    require(program, status == KR_ERROR_OPTION ? status : KR_OK);
}

/* Has the library read the options now, for an empty matrix. */
static void check_options(const struct program *program)
{
    char *const *options = program->line.options;
    kr_layout *none = NULL;
    kr_matrix *matrix = NULL;
    kr_solver *solver = NULL;
    kr_triangle *triangle = NULL;
    kr_array index = kr_view((int64_t *)NULL, 0);
    require(program, kr_layout_contiguous(program->context, 0, &none));
    require_good_options(program,
                         kr_matrix_from_csr(none, none, index, index, kr_view((double *)NULL, 0),
                                            options[MATRIX], &matrix));
    if (matrix && program->line.command == SOLVE)
        require_good_options(program, kr_solver_create(matrix, options[SOLVER], &solver));
    if (matrix && program->line.command == BENCH)
        require_good_options(program, kr_triangle_create(matrix, options[TRIANGLE], &triangle));
    kr_triangle_destroy(triangle);
    kr_solver_destroy(solver);
    kr_matrix_destroy(matrix);
    kr_layout_destroy(none);
}

static void show_reading(void *progress, double done)
{
    if (progress_is_due(progress))
        progress_show(progress, done, done > 0 ? "reading: %.0f%%" : "reading", 100 * done);
}

static void load(struct program *program)
{
    struct progress progress = progress_start();
    double started = synchronized_time(program);
    kr_status status = kr_problem_load_watched(program->context, program->line.matrix,
                                               program->line.options[PROBLEM], show_reading,
                                               &progress, &program->problem);
    progress_erase();
    require(program, status);
    program->load_seconds = synchronized_time(program) - started;
}

int main(int argc, char **argv)
{
    setlocale(LC_CTYPE, "C.UTF-8");
    signal(SIGXFSZ, SIG_IGN); /* a file that outgrows its limit is then an ordinary error */
    start_mpi(&argc, &argv);
    struct program program = {.line = parse_command_line(argc, argv)};
    MPI_Comm_size(MPI_COMM_WORLD, &program.ranks);
    require(&program,
            kr_context_create(MPI_COMM_WORLD, program.line.options[CONTEXT], &program.context));
    check_paths(&program);
    check_options(&program);

    load(&program);
    int exit_status = commands[program.line.command].run(&program);

    kr_problem_destroy(&program.problem);
    kr_context_destroy(program.context);
    command_line_destroy(&program.line);
    finish(exit_status);
}
