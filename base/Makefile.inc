kernel_folders += base
library_sources += \
    base/array.c \
    base/array.h \
    base/array_kernels.h \
    base/context.c \
    base/context.h \
    base/crowding.c \
    base/crowding.h \
    base/device.c \
    base/device.h \
    base/error.c \
    base/error.h \
    base/host.c \
    base/host.h \
    base/kernel.h \
    base/kernels.h \
    base/metis.c \
    base/metis.h \
    base/operator.c \
    base/operator.h \
    base/options.c \
    base/options.h \
    base/ordering.c \
    base/ordering.h \
    base/placement.c \
    base/placement.h \
    base/problem.c \
    base/problem.h \
    base/scalar.h \
    base/scalar_type.h \
    base/types.c \
    base/types.h \
    base/vector_kernels.h

internal_suites += tests/test_ordering

include base/formats/Makefile.inc
include base/dist/Makefile.inc
include base/algebra/Makefile.inc
include base/gallery/Makefile.inc
include base/io/Makefile.inc
