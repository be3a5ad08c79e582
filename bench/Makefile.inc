# A benchmark is one C file, listed here. `make bench` builds them and `make run-bench` runs them;
# `make check` only builds them.
cpu_benchmarks = \
    bench/cpu_bandwidth \
    bench/cpu_sweeps \
    bench/defaults \
    bench/messages \
    bench/methods

gpu_benchmarks = \
    bench/gpu_algebra \
    bench/gpu_amg \
    bench/gpu_assembly \
    bench/gpu_cg \
    bench/gpu_ilu \
    bench/gpu_lu \
    bench/gpu_multiply \
    bench/gpu_panels \
    bench/gpu_sweeps \
    bench/gpu_triangular

# These link the library's objects, and so can call anything.
internal_gpu_benchmarks = bench/gpu_lu_updates

check_LTLIBRARIES += bench/libbench.la
bench_libbench_la_SOURCES = bench/bench.c bench/bench.h bench/data.c bench/timing.c
benchmarks = $(cpu_benchmarks)

if HAVE_CUSPARSE
check_LTLIBRARIES += bench/libgpu.la
bench_libgpu_la_SOURCES = bench/gpu.c bench/gpu.h bench/peer_formats.c bench/peer_formats.h \
    bench/peer_algebra.c bench/peer_algebra.h \
    bench/peer_ilu.c bench/peer_ilu.h
bench_libgpu_la_LIBADD = $(CUDA_LIBS) -lcusparse -lcublas
bench_libgpu_la_LDFLAGS = -R$(CUDA_LIBDIR)
benchmarks += $(gpu_benchmarks) $(internal_gpu_benchmarks)
endif

if HAVE_SUITESPARSE
benchmarks += bench/cpu_lu
bench_cpu_lu_LDADD = bench/libbench.la libkrait.la -lcholmod -lumfpack $(MPI_LIBS) -lm
endif

check_PROGRAMS += $(benchmarks)
$(cpu_benchmarks): bench/libbench.la libkrait.la
$(gpu_benchmarks): bench/libgpu.la bench/libbench.la libkrait.la
$(internal_gpu_benchmarks): bench/libgpu.la bench/libbench.la libinternal.la
EXTRA_DIST += bench/run.sh

# The comparison with PETSc. Its script builds PETSc's side with PETSc's own MPI.
petsc_programs = bench/petsc/dump bench/petsc/krait
check_PROGRAMS += $(petsc_programs)
bench_petsc_dump_LDADD = bench/libbench.la libkrait.la $(MPI_LIBS) -lm
bench_petsc_krait_SOURCES = bench/petsc/krait.c bench/petsc/main.c bench/petsc/side.h
bench_petsc_krait_LDADD = libkrait.la $(MPI_LIBS) -lm
EXTRA_DIST += bench/petsc/agree.sh bench/petsc/compare.sh bench/petsc/install.sh bench/petsc/petsc.c

.PHONY: bench run-bench run-bench-petsc
bench: $(benchmarks) $(petsc_programs)
run-bench: bench
	$(srcdir)/bench/run.sh $(benchmarks)
run-bench-petsc: $(petsc_programs)
	MPIEXEC='$(MPIEXEC)' $(srcdir)/bench/petsc/compare.sh --build=.
