# `make samples` builds these, and `make check` runs them on 1 to 4 ranks.
c_samples = \
    samples/convection_diffusion \
    samples/finite_elements \
    samples/first_solve \
    samples/matrix_free
samples += $(c_samples)
$(c_samples): libkrait.la
EXTRA_DIST += samples/cuda_assembly.cu samples/sample.h

if HAVE_CUDA
samples += samples/cuda_assembly
endif
samples_cuda_assembly_SOURCES =
samples_cuda_assembly_LDADD = samples/cuda_assembly.lo libkrait.la $(CUDA_LIBS) $(MPI_LIBS) -lm
samples/cuda_assembly.lo: override NVCCFLAGS += $(MPI_SYSTEM_CFLAGS) $(NO_MPI_CXX)
CLEANFILES += samples/cuda_assembly.lo samples/cuda_assembly.o samples/cuda_assembly.d
-include samples/cuda_assembly.d

.PHONY: samples
samples: $(samples)
