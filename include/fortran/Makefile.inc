# The Fortran module is a library of its own, so that C programs need no Fortran run time.
if HAVE_FORTRAN
lib_LTLIBRARIES += libkrait_fortran.la
nodist_pkginclude_HEADERS = $(fortran_modules)
pkgconfig_DATA += packaging/krait-fortran.pc
samples += samples/fortran_driver
other_suites += tests/test_fortran
# Installing relinks the library in place, so nothing may be using it then.
install_log = tests/test_install.log
$(install_log): | samples/fortran_driver.log tests/test_fortran.log
endif

libkrait_fortran_la_SOURCES = \
    include/fortran/arrays.F90 \
    include/fortran/bindings.f90 \
    include/fortran/context.c \
    include/fortran/krait.f90 \
    include/fortran/optional.f90 \
    include/fortran/strings.f90 \
    include/fortran/types.f90 \
    include/fortran/values.f90
libkrait_fortran_la_LIBADD = libkrait.la $(MPI_LIBS)
libkrait_fortran_la_LDFLAGS = -version-info $(interface_version) -no-undefined

fortran_templates = \
    include/fortran/entry_calls.inc \
    include/fortran/index_calls.inc \
    include/fortran/scalar_calls.inc \
    include/fortran/scalar_type.inc \
    include/fortran/view.inc
EXTRA_DIST += $(fortran_templates)

fortran_parts = arrays bindings optional strings types values i32 i64 \
    s s32 s64 d d32 d64 c c32 c64 z z32 z64
fortran_modules = krait.mod $(fortran_parts:%=krait_%.mod)
$(fortran_modules): include/fortran/krait.lo ; @:
CLEANFILES += $(fortran_modules) fortran_callbacks.mod

# Each file is compiled after the modules that it uses.
fortran_objects = $(1:%=include/fortran/%.lo)
$(call fortran_objects,bindings): $(call fortran_objects,types)
$(call fortran_objects,optional values): $(call fortran_objects,bindings)
$(call fortran_objects,strings): $(call fortran_objects,values)
$(call fortran_objects,arrays): $(call fortran_objects,optional strings) $(fortran_templates)
$(call fortran_objects,arrays): private AM_CPPFLAGS =
$(call fortran_objects,krait): $(call fortran_objects,arrays)
fortran_users = samples/fortran_driver.$(OBJEXT) tests/test_fortran.$(OBJEXT)
$(fortran_users): $(call fortran_objects,krait)

samples_fortran_driver_SOURCES = samples/fortran_driver.f90
samples_fortran_driver_LDADD = libkrait_fortran.la libkrait.la
tests_test_fortran_SOURCES = tests/test_fortran.f90
tests_test_fortran_LDADD = libkrait_fortran.la libkrait.la
