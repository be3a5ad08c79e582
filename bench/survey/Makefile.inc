# The survey: every feature through every interface, in one table.
survey_programs = bench/survey/library
survey_sources = bench/survey/case.c bench/survey/case.h
bench_survey_library_SOURCES = bench/survey/library.c $(survey_sources)
bench_survey_library_LDADD = bench/libbench.la libkrait.la $(MPI_LIBS) -lm

if HAVE_CUSPARSE
survey_programs += bench/survey/cusparse
endif
bench_survey_cusparse_SOURCES = bench/survey/cusparse.c $(survey_sources)
bench_survey_cusparse_LDADD = bench/libgpu.la $(bench_survey_library_LDADD)

if HAVE_FORTRAN
survey_programs += bench/survey/fortran
endif
bench_survey_fortran_SOURCES = bench/survey/fortran.f90
bench_survey_fortran_LDADD = libkrait_fortran.la libkrait.la
bench/survey/fortran.$(OBJEXT): include/fortran/krait.lo

check_PROGRAMS += $(survey_programs)
EXTRA_DIST += bench/survey/survey.sh bench/survey/table.awk

.PHONY: survey
bench: $(survey_programs)
survey: $(survey_programs) krait
	MPIEXEC='$(MPIEXEC)' $(srcdir)/bench/survey/survey.sh --build=.
