library_sources += \
    base/dist/halo.c \
    base/dist/halo.h \
    base/dist/halo_kernels.h \
    base/dist/import.c \
    base/dist/import_kernels.h \
    base/dist/layout.c \
    base/dist/layout.h \
    base/dist/matrix.c \
    base/dist/matrix.h \
    base/dist/multiply.c \
    base/dist/neighbours.c \
    base/dist/neighbours.h \
    base/dist/split_kernels.h \
    base/dist/triangle.c \
    base/dist/triangle.h
