! The constants and types of krait.h. Strings are C's: kr_string converts them.
module krait_types
    use, intrinsic :: iso_c_binding
    implicit none

    enum, bind(C) ! kr_status
        enumerator :: KR_OK = 0
        enumerator :: KR_ITERATION_LIMIT = 1
        enumerator :: KR_PRECISION_LIMIT = 2
        enumerator :: KR_STAGNATED = 3
        enumerator :: KR_DIVERGED = 4
        enumerator :: KR_BREAKDOWN = 5
        enumerator :: KR_INDEFINITE = 6
        enumerator :: KR_NOT_HERMITIAN = 7
        enumerator :: KR_STOPPED = 8
        enumerator :: KR_ERROR_ARGUMENT = -1
        enumerator :: KR_ERROR_OPTION = -2
        enumerator :: KR_ERROR_FILE = -3
        enumerator :: KR_ERROR_MEMORY = -4
        enumerator :: KR_ERROR_PIVOT = -5
        enumerator :: KR_ERROR_DEVICE = -6
        enumerator :: KR_ERROR_MPI = -7
        enumerator :: KR_ERROR_CALLBACK = -8
    end enum

    enum, bind(C) ! kr_type
        enumerator :: KR_FLOAT, KR_DOUBLE, KR_COMPLEX_FLOAT, KR_COMPLEX_DOUBLE, KR_INT32, KR_INT64
    end enum

    enum, bind(C) ! kr_operation
        enumerator :: KR_PLAIN, KR_TRANSPOSE, KR_CONJUGATE_TRANSPOSE
    end enum

    enum, bind(C) ! kr_memory
        enumerator :: KR_HOST, KR_DEVICE
    end enum

    enum, bind(C) ! kr_order
        enumerator :: KR_BY_ROWS, KR_BY_COLUMNS
    end enum

    enum, bind(C) ! kr_norm
        enumerator :: KR_NORM_ONE, KR_NORM_INFINITY, KR_NORM_FROBENIUS, KR_NORM_LARGEST
    end enum

    ! A handle is passed as the pointer that it holds.
    type, bind(C) :: kr_context
        type(c_ptr) :: address = c_null_ptr
    end type

    type, bind(C) :: kr_layout
        type(c_ptr) :: address = c_null_ptr
    end type

    type, bind(C) :: kr_matrix
        type(c_ptr) :: address = c_null_ptr
    end type

    type, bind(C) :: kr_triangle
        type(c_ptr) :: address = c_null_ptr
    end type

    type, bind(C) :: kr_solver
        type(c_ptr) :: address = c_null_ptr
    end type

    type, bind(C) :: kr_halo
        type(c_ptr) :: address = c_null_ptr
    end type

    type, bind(C) :: kr_assembly
        type(c_ptr) :: address = c_null_ptr
    end type

    type, bind(C) :: kr_array
        type(c_ptr) :: data = c_null_ptr
        integer(c_int64_t) :: rows = 0, columns = 0
        integer(c_int64_t) :: row_stride = 0, column_stride = 0
        integer(c_int) :: type = 0
    end type

    type, bind(C) :: kr_scalar
        real(c_double) :: re = 0, im = 0
        type(c_ptr) :: at = c_null_ptr
    end type

    type, bind(C) :: kr_option_info
        type(c_ptr) :: scope = c_null_ptr
        character(kind=c_char) :: applies_to(32) = c_null_char
        character(kind=c_char) :: key(48) = c_null_char
        character(kind=c_char) :: values(160) = c_null_char
        type(c_ptr) :: default_value = c_null_ptr
        type(c_ptr) :: help = c_null_ptr
    end type

    type, bind(C) :: kr_layout_info
        integer(c_int64_t) :: global_size = 0, local_size = 0
        integer(c_int64_t) :: first = 0
        type(c_ptr) :: index = c_null_ptr
    end type

    type, bind(C) :: kr_matrix_info
        integer(c_int64_t) :: rows = 0, columns = 0, nonzeros = 0
        integer(c_int64_t) :: local_rows = 0, local_columns = 0, local_nonzeros = 0
        integer(c_int64_t) :: bytes = 0
        integer(c_int) :: type = 0
        integer(c_int) :: memory = 0
        type(c_ptr) :: backend = c_null_ptr
        type(c_ptr) :: format = c_null_ptr
        integer(c_int) :: half_stored = 0
        type(c_ptr) :: messages = c_null_ptr
        integer(c_int) :: block_size = 0
        integer(c_int64_t) :: product_bytes = 0
    end type

    type, bind(C) :: kr_triangle_info
        integer(c_int64_t) :: levels = 0
        integer(c_int64_t) :: bytes = 0
        type(c_ptr) :: schedule = c_null_ptr
        integer(c_int) :: block_size = 0
        integer(c_int) :: columns = 0
    end type

    type, bind(C) :: kr_system
        type(kr_matrix) :: matrix
        type(c_funptr) :: multiply = c_null_funptr
        type(kr_layout) :: rows
        integer(c_int) :: type = 0
        type(kr_matrix) :: prec_matrix
        type(c_funptr) :: precondition = c_null_funptr
        type(kr_array) :: nullspace
        type(c_funptr) :: monitor = c_null_funptr
        type(c_ptr) :: user = c_null_ptr
    end type

    type, bind(C) :: kr_result
        integer(c_int) :: status = 0
        integer(c_int) :: iterations = 0
        real(c_double) :: residual = 0
        real(c_double) :: weighted_residual = 0
        real(c_double) :: backward_error = 0
        real(c_double) :: inconsistency = 0
        real(c_double) :: condition = 0
        real(c_double) :: setup_seconds = 0
        real(c_double) :: solve_seconds = 0
        type(c_ptr) :: method = c_null_ptr, prec = c_null_ptr
        type(c_ptr) :: tried = c_null_ptr
    end type

    type, bind(C) :: kr_problem
        type(kr_layout) :: rows, columns
        type(kr_array) :: row_start, column, value
        type(kr_array) :: rhs
        type(kr_array) :: coordinates
        integer(c_int) :: memory = 0
    end type

    ! Callbacks. Pass c_funloc of a procedure that has one of these interfaces.
    abstract interface
        integer(c_int) function kr_apply(user, op, x, z) bind(C)
            import
            type(c_ptr), value :: user
            integer(c_int), value :: op
            type(kr_array), value :: x, z
        end function

        integer(c_int) function kr_monitor(user, iteration, residual) bind(C)
            import
            type(c_ptr), value :: user
            integer(c_int), value :: iteration
            real(c_double), value :: residual
        end function

        subroutine kr_progress(user, done) bind(C)
            import
            type(c_ptr), value :: user
            real(c_double), value :: done
        end subroutine
    end interface
end module
