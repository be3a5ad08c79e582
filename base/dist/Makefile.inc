kernel_folders += base/dist
library_sources += \
    base/dist/assembly.c \
    base/dist/block_rows.c \
    base/dist/block_rows_kernels.h \
    base/dist/directory.c \
    base/dist/directory.h \
    base/dist/dirichlet.c \
    base/dist/dirichlet.h \
    base/dist/dirichlet_kernels.h \
    base/dist/elements.c \
    base/dist/exchange.c \
    base/dist/exchange.h \
    base/dist/feed.c \
    base/dist/feed.h \
    base/dist/feed_kernels.h \
    base/dist/halo.c \
    base/dist/halo.h \
    base/dist/halo_kernels.h \
    base/dist/import.c \
    base/dist/import.h \
    base/dist/import_kernels.h \
    base/dist/index_kernels.h \
    base/dist/indices.c \
    base/dist/indices.h \
    base/dist/input.c \
    base/dist/input.h \
    base/dist/kernels.h \
    base/dist/layout.c \
    base/dist/layout.h \
    base/dist/lend.c \
    base/dist/lookup_kernels.h \
    base/dist/matrix.c \
    base/dist/matrix.h \
    base/dist/merge.c \
    base/dist/merge.h \
    base/dist/merge_kernels.h \
    base/dist/multiply.c \
    base/dist/neighbours.c \
    base/dist/neighbours.h \
    base/dist/split_kernels.h \
    base/dist/triangle.c \
    base/dist/triangle.h \
    base/dist/triplet_kernels.h \
    base/dist/triplets.c \
    base/dist/triplets.h \
    base/dist/values.c \
    base/dist/values.h

suites += tests/test_assembly tests/test_dirichlet tests/test_halo tests/test_import tests/test_triplets
internal_suites += tests/test_assembly_memory
tests_test_assembly_memory_SOURCES = tests/test_assembly_memory.c $(fault_sources)
tests_test_assembly_memory_LDFLAGS = $(fault_flags)
