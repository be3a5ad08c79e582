library_sources += \
    base/io/decimal.c \
    base/io/decimal.h \
    base/io/file_order.c \
    base/io/file_order.h \
    base/io/fortran.c \
    base/io/fortran.h \
    base/io/harwell_boeing.c \
    base/io/input.c \
    base/io/input.h \
    base/io/matrix_market.c \
    base/io/output.c \
    base/io/output.h \
    base/io/partition.c \
    base/io/partition.h \
    base/io/read.c \
    base/io/read.h \
    base/io/reader.c \
    base/io/reader.h \
    base/io/renumber.c \
    base/io/renumber.h \
    base/io/stream.c \
    base/io/stream.h \
    base/io/triplets.c \
    base/io/triplets.h \
    base/io/values.h \
    base/io/watcher.h \
    base/io/write.c \
    base/io/write.h

internal_suites += tests/test_decimal
suites += tests/test_read tests/test_write tests/test_collection tests/test_renumber
