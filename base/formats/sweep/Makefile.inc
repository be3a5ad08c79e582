kernel_folders += base/formats/sweep
library_sources += \
    base/formats/sweep/kernels.h \
    base/formats/sweep/lent.c \
    base/formats/sweep/lent.h \
    base/formats/sweep/lent_kernels.h \
    base/formats/sweep/levels.c \
    base/formats/sweep/levels_kernels.h \
    base/formats/sweep/order_kernels.h \
    base/formats/sweep/runs.c \
    base/formats/sweep/runs_kernels.h \
    base/formats/sweep/solve_runs_kernels.h \
    base/formats/sweep/triangle.h

suites += tests/test_triangle tests/test_triangle_large
internal_suites += tests/test_sweep
