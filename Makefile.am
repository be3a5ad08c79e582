ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -include config.h -D_GNU_SOURCE -I$(srcdir) -I$(srcdir)/include \
              $(MPI_SYSTEM_CFLAGS) $(CUDA_CPPFLAGS) $(ZLIB_CFLAGS) $(CMOCKA_CFLAGS)
AM_CFLAGS = -std=c11 -fvisibility=hidden $(OPENMP_CFLAGS) $(WARNING_CFLAGS)

# One position-independent object serves both kinds of library, where libtool would compile two.
%.lo: AM_LIBTOOLFLAGS = --tag=disable-static

# Unless it says otherwise, a program links the libraries that a rule makes it depend on.
LDADD = $(filter %.la,$^) $(MPI_LIBS) -lm

include_HEADERS = include/krait.h include/krait_plugin.h include/krait_types.h
lib_LTLIBRARIES = libkrait.la
interface_version = 0:0:0

# Each folder's fragment adds to these. A kernel folder has a kernels.h that lists its kernels.
library_sources =
library_objects =
kernel_folders =
bin_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS =
suites =
internal_suites =
other_suites =
samples =
test_scripts =
CLEANFILES =
EXTRA_DIST = quickstart .ci/leaks.supp .ci/lint .ci/run .ci/sanitize .clang-format .clang-tidy

kernel_types = s d c z i
kernel_objects = $(foreach folder,$(kernel_folders),$(kernel_types:%=$(folder)/kernels-$(1)-%.lo))

# The flags that make an instantiate file compile the kernels of the target's folder and type.
kernel_type = $(lastword $(subst -, ,$(basename $(@F))))
kernel_flags = -DKERNEL_LIST='"$(@D)/kernels.h"' -DKERNEL_TYPE=$(kernel_type) \
               -DKERNEL_TYPE_$(kernel_type)

include base/Makefile.inc
include prec/Makefile.inc
include krylov/Makefile.inc
include cpu/Makefile.inc
include cuda/Makefile.inc
include tests/Makefile.inc
include bench/Makefile.inc
include bench/survey/Makefile.inc
include packaging/Makefile.inc
include include/fortran/Makefile.inc
include samples/Makefile.inc
include samples/driver/Makefile.inc
include samples/cusparse/Makefile.inc
include docs/Makefile.inc

noinst_LTLIBRARIES = libinternal.la
libinternal_la_SOURCES = $(library_sources)
libinternal_la_LIBADD = $(library_objects) $(MPI_LIBS) $(KRAIT_LIBS)
libinternal_la_DEPENDENCIES = $(library_objects)

libkrait_la_SOURCES =
libkrait_la_LIBADD = libinternal.la
libkrait_la_LDFLAGS = -version-info $(interface_version) -no-undefined -export-symbols-regex '^kr_'

CLEANFILES += $(library_objects) $(library_objects:.lo=.o) $(library_objects:.lo=.d)
-include $(library_objects:.lo=.d)

# Automake does not know the folders that hold nothing but kernels.
clean-local:
	rm -rf $(kernel_folders:%=%/.libs)
