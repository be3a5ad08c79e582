library_sources += \
    base/gallery/gallery.c \
    base/gallery/gallery.h \
    base/gallery/grid.c \
    base/gallery/grid_kernels.h
