# A suite is one C file, and runs on 1 to 4 ranks. Those in `suites` use the public interface;
# those in `internal_suites` link the library's objects, and so can call anything; `other_suites`
# name their own sources and libraries. Each folder's fragment lists the suites that test it.
check_LTLIBRARIES = tests/libsupport.la
tests_libsupport_la_SOURCES = \
    tests/conformance.c tests/conformance.h \
    tests/entries.c tests/entries.h \
    tests/harness.c tests/harness.h \
    tests/reference.c tests/reference.h \
    tests/scratch.c tests/scratch.h \
    tests/systems.c tests/systems.h
tests_libsupport_la_LIBADD = $(CMOCKA_LIBS)
EXTRA_DIST += tests/gpu_sanitizers.sh tests/mpi_environment.sh tests/run_suite.sh $(test_scripts)
EXTRA_DIST += tests/fuzz.h tests/fuzz.sh tests/fuzz_files.c tests/fuzz_options.c

# What an internal suite adds to make allocations fail.
fault_sources = tests/faults.c tests/faults.h
fault_flags = -Wl,--wrap=calloc,--wrap=reallocarray

# The suites that test the library as a whole.
suites += tests/test_arguments tests/test_properties
internal_suites += tests/test_faults tests/test_host
tests_test_faults_SOURCES = tests/test_faults.c $(fault_sources)
tests_test_faults_LDFLAGS = $(fault_flags)
test_scripts += tests/test_layers.sh
internal_suites += tests/test_repeats
tests_test_repeats_LDFLAGS = -Wl,--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=posix_memalign

check_PROGRAMS += $(suites) $(internal_suites) $(other_suites) $(samples)
TESTS = $(suites) $(internal_suites) $(other_suites) $(samples) $(test_scripts)
TEST_EXTENSIONS = .sh
LOG_COMPILER = $(srcdir)/tests/run_suite.sh
AM_TESTS_ENVIRONMENT = export MPIEXEC='$(MPIEXEC)' KRAIT_SOURCE='$(abs_srcdir)' \
    KRAIT_BUILD='$(abs_builddir)' KRAIT_TEST_DATA="$${KRAIT_TEST_DATA:-$(abs_srcdir)/../shared}";

$(suites): tests/libsupport.la libkrait.la
$(internal_suites): tests/libsupport.la libinternal.la
