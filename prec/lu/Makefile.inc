kernel_folders += prec/lu
library_sources += \
    prec/lu/analysis.c \
    prec/lu/delay.c \
    prec/lu/entry_kernels.h \
    prec/lu/factors.h \
    prec/lu/forecast.c \
    prec/lu/forecast.h \
    prec/lu/forest.c \
    prec/lu/forest.h \
    prec/lu/kernels.h \
    prec/lu/lu.c \
    prec/lu/numeric.c \
    prec/lu/pairs.c \
    prec/lu/pairs.h \
    prec/lu/panel.h \
    prec/lu/pivot_kernels.h \
    prec/lu/schedule.c \
    prec/lu/schedule.h \
    prec/lu/solve.c \
    prec/lu/strip_kernels.h \
    prec/lu/supernodes.c \
    prec/lu/supernodes.h \
    prec/lu/tile.h \
    prec/lu/update_kernels.h

internal_suites += tests/test_lu tests/test_lu_analysis tests/test_lu_updates
tests_test_lu_SOURCES = tests/test_lu.c $(preconditioning_sources)
