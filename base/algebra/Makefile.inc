kernel_folders += base/algebra
library_sources += \
    base/algebra/convert.c \
    base/algebra/convert.h \
    base/algebra/convert_kernels.h \
    base/algebra/derived.c \
    base/algebra/derived.h \
    base/algebra/diagonals.c \
    base/algebra/diagonals_kernels.h \
    base/algebra/distributed.c \
    base/algebra/distributed.h \
    base/algebra/ghosts.c \
    base/algebra/ghosts.h \
    base/algebra/ghosts_kernels.h \
    base/algebra/kernels.h \
    base/algebra/local_rows.c \
    base/algebra/local_rows.h \
    base/algebra/local_rows_kernels.h \
    base/algebra/norms.c \
    base/algebra/norms_kernels.h \
    base/algebra/shipment.c \
    base/algebra/shipment.h \
    base/algebra/shipment_kernels.h \
    base/algebra/sparse.h \
    base/algebra/sparse_product.c \
    base/algebra/sparse_product_kernels.h \
    base/algebra/sparse_sum.c \
    base/algebra/sparse_sum_kernels.h

suites += tests/test_algebra tests/test_convert
internal_suites += tests/test_plans tests/test_sparse
