kernel_folders += krylov
library_sources += \
    krylov/basis.c \
    krylov/basis.h \
    krylov/basis_kernels.h \
    krylov/bicg.c \
    krylov/bicg_kernels.h \
    krylov/bicgstab.c \
    krylov/bicgstab_kernels.h \
    krylov/bicgstabl.c \
    krylov/bicgstabl_kernels.h \
    krylov/callback.c \
    krylov/callback.h \
    krylov/catalogue.c \
    krylov/cg.c \
    krylov/cg_kernels.h \
    krylov/driver.c \
    krylov/driver.h \
    krylov/engine.c \
    krylov/engine.h \
    krylov/filter.c \
    krylov/filter.h \
    krylov/gcr.c \
    krylov/gcr_kernels.h \
    krylov/gmres.c \
    krylov/gmres_kernels.h \
    krylov/head_start.c krylov/head_start.h \
    krylov/kernels.h \
    krylov/lanczos.c \
    krylov/lanczos.h \
    krylov/loop.c \
    krylov/method.c \
    krylov/method.h \
    krylov/minres.c \
    krylov/minres_kernels.h \
    krylov/nested.c \
    krylov/nullspace.c \
    krylov/nullspace.h \
    krylov/nullspace_kernels.h \
    krylov/pace.c \
    krylov/pace.h \
    krylov/pipecg.c \
    krylov/pipecg_kernels.h \
    krylov/policy.c \
    krylov/policy.h \
    krylov/policy_kernels.h \
    krylov/progress.h \
    krylov/report.c \
    krylov/report.h \
    krylov/request.c \
    krylov/request.h \
    krylov/residual_kernels.h \
    krylov/richardson.c \
    krylov/richardson_kernels.h \
    krylov/scaling.c \
    krylov/scaling.h \
    krylov/scaling_kernels.h \
    krylov/solver.c \
    krylov/system.c \
    krylov/system.h \
    krylov/task.c \
    krylov/task.h \
    krylov/traits.c \
    krylov/traits.h \
    krylov/verdict.c \
    krylov/verdict.h

suites += tests/test_methods tests/test_stopping tests/test_operators tests/test_callbacks \
    tests/test_policy tests/test_solver_options
internal_suites += tests/test_solver_life tests/test_contexts
tests_test_solver_life_SOURCES = tests/test_solver_life.c $(fault_sources)
tests_test_solver_life_LDFLAGS = $(fault_flags)
test_scripts += tests/test_solver_runs.sh
