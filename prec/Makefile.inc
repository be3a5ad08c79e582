kernel_folders += prec
library_sources += \
    prec/frame_kernels.h \
    prec/ilu/factor_kernels.h \
    prec/ilu/ilu.c \
    prec/jacobi.c \
    prec/jacobi_kernels.h \
    prec/kernels.h \
    prec/prec.c \
    prec/prec.h \
    prec/precision.c \
    prec/precision.h \
    prec/precision_kernels.h
