# cuSPARSE as a plug-in format: a program that uses it, and the conformance suite run on it.
if HAVE_CUDA
check_LTLIBRARIES += samples/cusparse/libformat.la
samples_cusparse_libformat_la_SOURCES = samples/cusparse/format.c samples/cusparse/format.h
samples_cusparse_libformat_la_LIBADD = $(CUDA_LIBS) -lcusparse
samples_cusparse_libformat_la_LDFLAGS = -R$(CUDA_LIBDIR)

check_PROGRAMS += samples/cusparse/solve
samples_cusparse_solve_LDADD = samples/cusparse/libformat.la libkrait.la $(MPI_LIBS)

suites += tests/test_cusparse_format
tests_test_cusparse_format_LDADD = samples/cusparse/libformat.la tests/libsupport.la libkrait.la \
    $(MPI_LIBS) -lm
endif
