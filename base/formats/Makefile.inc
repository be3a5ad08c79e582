kernel_folders += base/formats base/formats/multiply
library_sources += \
    base/formats/block.c \
    base/formats/block.h \
    base/formats/block_kernels.h \
    base/formats/bsr.c \
    base/formats/bsr_kernels.h \
    base/formats/csr.c \
    base/formats/csr_kernels.h \
    base/formats/draft.c \
    base/formats/draft.h \
    base/formats/draft_kernels.h \
    base/formats/hdia.c \
    base/formats/hdia_kernels.h \
    base/formats/hll.c \
    base/formats/hll_kernels.h \
    base/formats/kernels.h \
    base/formats/loan.c \
    base/formats/loan.h \
    base/formats/loan_kernels.h \
    base/formats/multiply/bsr_kernels.h \
    base/formats/multiply/columns_kernels.h \
    base/formats/multiply/csr_kernels.h \
    base/formats/multiply/hdia_kernels.h \
    base/formats/multiply/hll_kernels.h \
    base/formats/multiply/kernels.h \
    base/formats/multiply/panel_kernels.h \
    base/formats/multiply/plugin_kernels.h \
    base/formats/panel.c \
    base/formats/pattern.c \
    base/formats/pattern.h \
    base/formats/pattern_kernels.h \
    base/formats/plan.c \
    base/formats/plan.h \
    base/formats/plan_kernels.h \
    base/formats/plugin.c \
    base/formats/product.h \
    base/formats/rest.c \
    base/formats/rest_kernels.h \
    base/formats/rows.h \
    base/formats/storage.h \
    base/formats/sweep.c \
    base/formats/sweep.h \
    base/formats/values.c \
    base/formats/walk.h

suites += tests/test_multiply tests/test_formats tests/test_lend tests/test_plugin

include base/formats/sweep/Makefile.inc
