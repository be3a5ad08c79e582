kernel_folders += krylov
library_sources += \
    krylov/bicgstab.c \
    krylov/bicgstab_kernels.h \
    krylov/catalogue.c \
    krylov/cg.c \
    krylov/cg_kernels.h \
    krylov/driver.c \
    krylov/driver.h \
    krylov/gmres.c \
    krylov/gmres_kernels.h \
    krylov/kernels.h \
    krylov/method.c \
    krylov/method.h \
    krylov/policy.c \
    krylov/policy.h \
    krylov/policy_kernels.h \
    krylov/progress.h \
    krylov/scaling.c \
    krylov/scaling.h \
    krylov/scaling_kernels.h \
    krylov/solver.c \
    krylov/solver.h \
    krylov/verdict.c \
    krylov/verdict.h
