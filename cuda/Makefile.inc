EXTRA_DIST += cuda/instantiate.cu cuda/scan_sort.cu

if HAVE_CUDA
library_sources += \
    cuda/blas.c \
    cuda/block_shape.cuh \
    cuda/colour_rows.cuh \
    cuda/device.c cuda/device.h \
    cuda/dialect.cuh \
    cuda/factor_strips.cuh \
    cuda/find_levels.cuh \
    cuda/find_product.cuh \
    cuda/multiply_rows.cuh \
    cuda/multiply_tile.cuh \
    cuda/node_solver.cuh \
    cuda/polling.cuh \
    cuda/probe.c \
    cuda/product_terms.cuh \
    cuda/ranges.c \
    cuda/replay_terms.cuh \
    cuda/shapes.cuh \
    cuda/slice_solver.cuh \
    cuda/solve_slices.cuh \
    cuda/solve_strips.cuh \
    cuda/tile_product.cuh \
    cuda/transfer.c \
    cuda/transpose_rows.cuh \
    cuda/update_panels.cuh
library_objects += $(cuda_kernel_objects) cuda/scan_sort.lo
endif

cuda_kernel_objects = $(call kernel_objects,cuda)

nvcc_verbose = $(nvcc_verbose_@AM_V@)
nvcc_verbose_ = $(nvcc_verbose_@AM_DEFAULT_V@)
nvcc_verbose_0 = @echo "  NVCC    " $@;

# Warning 177 is for the shared inline functions that one instantiation does not use.
nvcc_compile = $(nvcc_verbose)$(MKDIR_P) $(@D) && \
    $(LIBTOOL) $(AM_V_lt) --tag=CC $(AM_LIBTOOLFLAGS) --mode=compile $(NVCC) \
    -forward-unknown-to-host-compiler -std=c++17 -diag-suppress=177 -Wall -fvisibility=hidden \
    $(NVCC_WERROR) $(CUDA_ARCH_FLAGS) $(NVCCFLAGS) -include config.h -I. -I$(srcdir) \
    -I$(srcdir)/include -MT $@ -MMD -MP -MF $(@:.lo=.d) -c -o $@ $<

$(cuda_kernel_objects): cuda/instantiate.cu config.h
	$(nvcc_compile) $(kernel_flags)

.cu.lo:
	$(nvcc_compile)
