pkgconfig_DATA = packaging/krait.pc
cmakedir = $(libdir)/cmake/Krait
cmake_DATA = packaging/KraitConfig.cmake packaging/KraitConfigVersion.cmake

# An archive exposes every name that its objects share. So the installed one is a single prelinked
# object, in which only the kr_ names are global. C++'s "unique" symbols must be made weak before
# they can be made local. The loader finds a new library in /usr/local only after ldconfig.
installed_archive = $(DESTDIR)$(libdir)/libkrait.a
install-exec-hook:
	if test -f '$(installed_archive)'; then \
	    $(LD) -r -d --force-group-allocation --whole-archive '$(installed_archive)' \
	        -o prelinked.o && \
	    $(OBJCOPY) $$($(NM) prelinked.o | sed -n 's/.* u /-W /p') prelinked.o && \
	    $(OBJCOPY) --wildcard --keep-global-symbol='kr_*' prelinked.o && \
	    rm '$(installed_archive)' && $(AR) crs '$(installed_archive)' prelinked.o && \
	    chmod 644 '$(installed_archive)' && rm prelinked.o; \
	fi
	-test -n '$(DESTDIR)' || test "$$(id -u)" -ne 0 || PATH=$$PATH:/sbin ldconfig

test_scripts += tests/test_install.sh
EXTRA_DIST += tests/application/CMakeLists.txt tests/application/complex_solve.cpp
