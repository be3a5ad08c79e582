EXTRA_DIST += \
    README.md \
    docs/algebra.md \
    docs/amg.md \
    docs/architecture.md \
    docs/assembly.md \
    docs/benchmarks.md \
    docs/choosing.md \
    docs/clusters.md \
    docs/errors.md \
    docs/extending.md \
    docs/files.md \
    docs/fortran.md \
    docs/getting-started.md \
    docs/installing.md \
    docs/interface.md \
    docs/lu.md \
    docs/matrices.md \
    docs/migrating.md \
    docs/models.md \
    docs/options.md \
    docs/performance.md \
    docs/plugins.md \
    docs/preconditioners.md \
    docs/program.md \
    docs/solvers.md \
    docs/testing.md \
    docs/triangular.md

test_scripts += tests/test_manual.sh
EXTRA_DIST += tests/manual.h

# options.md is made from the option tables. A test fails when it is out of date.
check_PROGRAMS += docs/list_options
docs_list_options_LDADD = libkrait.la
test_scripts += tests/test_options_page.sh

.PHONY: options-page
options-page: docs/list_options
	$(AM_V_GEN)docs/list_options >options.md.new && mv options.md.new $(srcdir)/docs/options.md
