kernel_folders += base/formats
library_sources += \
    base/formats/block.c \
    base/formats/block.h \
    base/formats/block_kernels.h \
    base/formats/csr.c \
    base/formats/csr_kernels.h \
    base/formats/hdia.c \
    base/formats/hdia_kernels.h \
    base/formats/hll.c \
    base/formats/hll_kernels.h \
    base/formats/kernels.h \
    base/formats/pattern.c \
    base/formats/pattern.h \
    base/formats/pattern_kernels.h \
    base/formats/product.h \
    base/formats/rows.h \
    base/formats/sweep.c \
    base/formats/sweep.h \
    base/formats/sweep_levels.c \
    base/formats/sweep_levels_kernels.h \
    base/formats/sweep_runs.c \
    base/formats/sweep_runs_kernels.h \
    base/formats/triangle.h

suites += tests/test_multiply
suites += tests/test_triangle tests/test_triangle_large
