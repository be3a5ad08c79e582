kernel_folders += prec/amg
library_sources += \
    prec/amg/aggregate.c \
    prec/amg/aggregate.h \
    prec/amg/aggregate_kernels.h \
    prec/amg/amg.c \
    prec/amg/coarsest.c \
    prec/amg/coarsest_kernels.h \
    prec/amg/cycle.c \
    prec/amg/kernels.h \
    prec/amg/level.c \
    prec/amg/level.h \
    prec/amg/level_kernels.h \
    prec/amg/modes.c \
    prec/amg/modes_kernels.h \
    prec/amg/strength.c \
    prec/amg/strength_kernels.h \
    prec/amg/tentative.c \
    prec/amg/tentative_kernels.h \
    prec/amg/transfer.c

suites += tests/test_amg
internal_suites += tests/test_amg_levels
