kernel_folders += base/gallery
library_sources += \
    base/gallery/elasticity_kernels.h \
    base/gallery/gallery.c \
    base/gallery/gallery.h \
    base/gallery/generators.c \
    base/gallery/generators.h \
    base/gallery/graph_kernels.h \
    base/gallery/grid_kernels.h \
    base/gallery/kernels.h \
    base/gallery/lattice.h \
    base/gallery/mesh_kernels.h \
    base/gallery/rhs_kernels.h
suites += tests/test_gallery
