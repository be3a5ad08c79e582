kernel_folders += base/algebra
library_sources += \
    base/algebra/convert.c \
    base/algebra/convert.h \
    base/algebra/convert_kernels.h \
    base/algebra/kernels.h \
    base/algebra/local_rows.c \
    base/algebra/local_rows.h \
    base/algebra/local_rows_kernels.h

suites += tests/test_convert
