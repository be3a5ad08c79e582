bin_PROGRAMS += krait
krait_LDADD = libkrait.la $(MPI_LIBS) -lm
krait_SOURCES = \
    samples/driver/arrays.c \
    samples/driver/arrays.h \
    samples/driver/bench.c \
    samples/driver/command_line.c \
    samples/driver/command_line.h \
    samples/driver/convert.c \
    samples/driver/help.c \
    samples/driver/history.c \
    samples/driver/history.h \
    samples/driver/info.c \
    samples/driver/main.c \
    samples/driver/matrix.c \
    samples/driver/matrix.h \
    samples/driver/plot.c \
    samples/driver/plot.h \
    samples/driver/program.c \
    samples/driver/program.h \
    samples/driver/progress.c \
    samples/driver/progress.h \
    samples/driver/solve.c \
    samples/driver/solve.h \
    samples/driver/solve_report.c \
    samples/driver/solve_vectors.c \
    samples/driver/survey.c \
    samples/driver/survey.h \
    samples/driver/text.c \
    samples/driver/text.h \
    samples/driver/watch.c \
    samples/driver/watch.h

test_scripts += tests/test_program.sh
dist_man_MANS = samples/driver/krait.1
