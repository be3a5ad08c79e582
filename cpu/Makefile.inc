library_sources += \
    cpu/blas.c cpu/blas.h \
    cpu/colour_rows.h \
    cpu/device.c cpu/device.h \
    cpu/dialect.h \
    cpu/factor_strips.h \
    cpu/find_levels.h \
    cpu/find_product.h \
    cpu/memory.c \
    cpu/multiply_rows.h \
    cpu/multiply_tile.h \
    cpu/product_parts.h \
    cpu/row_parts.h \
    cpu/run.c \
    cpu/scan_sort.c \
    cpu/solve_slices.h \
    cpu/solve_strips.h \
    cpu/transpose_rows.h \
    cpu/update_panels.h
EXTRA_DIST += cpu/instantiate.c

cpu_kernel_objects = $(call kernel_objects,cpu)
library_objects += $(cpu_kernel_objects)

$(cpu_kernel_objects): cpu/instantiate.c config.h
	@$(MKDIR_P) $(@D)
	$(AM_V_CC)$(LTCOMPILE) $(KERNEL_CFLAGS) $(kernel_flags) -MT $@ -MMD -MP -MF $(@:.lo=.d) \
	    -c -o $@ $<
