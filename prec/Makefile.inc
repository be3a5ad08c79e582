kernel_folders += prec prec/ilu
library_sources += \
    prec/block_jacobi.c \
    prec/block_jacobi_kernels.h \
    prec/blocks.c \
    prec/blocks.h \
    prec/chebyshev.c \
    prec/chebyshev_kernels.h \
    prec/frame.h \
    prec/frame_kernels.h \
    prec/fsai.c \
    prec/fsai_kernels.h \
    prec/graph.c \
    prec/graph.h \
    prec/graph_kernels.h \
    prec/heap.h \
    prec/host_copy.c \
    prec/host_copy.h \
    prec/ilu/colouring.c \
    prec/ilu/colouring.h \
    prec/ilu/colouring_kernels.h \
    prec/ilu/factor.c \
    prec/ilu/factor.h \
    prec/ilu/factor_kernels.h \
    prec/ilu/ilu.c \
    prec/ilu/kernels.h \
    prec/ilu/options.c \
    prec/ilu/settings.h \
    prec/ilu/structure.c \
    prec/ilu/structure.h \
    prec/ilu/structure_kernels.h \
    prec/ilu/substitution.c \
    prec/ilu/substitution.h \
    prec/ilu/threshold_kernels.h \
    prec/jacobi.c \
    prec/jacobi_kernels.h \
    prec/kernels.h \
    prec/matching.c \
    prec/matching.h \
    prec/pivot_kernels.h \
    prec/prec.c \
    prec/prec.h \
    prec/precision.c \
    prec/precision.h \
    prec/precision_kernels.h \
    prec/schwarz.c \
    prec/schwarz.h \
    prec/schwarz_kernels.h

internal_suites += tests/test_ilu tests/test_preconditioners tests/test_matching tests/test_remedies
preconditioning_sources = tests/preconditioning.c tests/preconditioning.h
tests_test_ilu_SOURCES = tests/test_ilu.c $(preconditioning_sources)
tests_test_preconditioners_SOURCES = tests/test_preconditioners.c $(preconditioning_sources)
tests_test_remedies_SOURCES = tests/test_remedies.c $(preconditioning_sources)
suites += tests/test_matrices

include prec/amg/Makefile.inc
include prec/lu/Makefile.inc
