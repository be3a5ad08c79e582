! Krait from Fortran 2008: `use krait`. docs/fortran.md is the manual.
module krait
    use krait_arrays
    implicit none
    private

    public :: KR_OK, KR_ITERATION_LIMIT, KR_PRECISION_LIMIT, KR_STAGNATED, KR_DIVERGED, &
            KR_BREAKDOWN, KR_INDEFINITE, KR_NOT_HERMITIAN, KR_STOPPED, KR_ERROR_ARGUMENT, &
            KR_ERROR_OPTION, KR_ERROR_FILE, KR_ERROR_MEMORY, KR_ERROR_PIVOT, KR_ERROR_DEVICE, &
            KR_ERROR_MPI, KR_ERROR_CALLBACK
    public :: KR_FLOAT, KR_DOUBLE, KR_COMPLEX_FLOAT, KR_COMPLEX_DOUBLE, KR_INT32, KR_INT64
    public :: KR_PLAIN, KR_TRANSPOSE, KR_CONJUGATE_TRANSPOSE
    public :: KR_HOST, KR_DEVICE
    public :: KR_BY_ROWS, KR_BY_COLUMNS
    public :: KR_NORM_ONE, KR_NORM_INFINITY, KR_NORM_FROBENIUS, KR_NORM_LARGEST

    public :: kr_context, kr_layout, kr_matrix, kr_triangle, kr_solver, kr_halo, kr_assembly
    public :: kr_array, kr_scalar, kr_option_info, kr_layout_info, kr_matrix_info, &
            kr_triangle_info, kr_system, kr_result, kr_problem
    public :: kr_apply, kr_monitor, kr_progress

    public :: kr_view, kr_view_as, kr_real, kr_complex, kr_scalar_at, kr_string
    public :: kr_context_create, kr_context_destroy, kr_error, kr_status_name, kr_type_name, &
            kr_type_size, kr_version, kr_synchronize, kr_context_set_stream
    public :: kr_option_describe
    public :: kr_array_create, kr_array_copy, kr_array_destroy
    public :: kr_layout_contiguous, kr_layout_from_indices, kr_layout_describe, kr_layout_destroy
    public :: kr_halo_create, kr_halo_update, kr_halo_add, kr_halo_destroy
    public :: kr_matrix_from_csr, kr_matrix_from_bsr, kr_matrix_from_triplets, &
            kr_matrix_from_elements, kr_matrix_set_values, kr_matrix_set_dirichlet, &
            kr_impose_dirichlet, kr_matrix_describe, kr_matrix_destroy, kr_multiply
    public :: kr_assembly_create, kr_assembly_add_matrix, kr_assembly_add_vector, &
            kr_assembly_finish, kr_assembly_destroy, kr_matrix_lend_csr, kr_matrix_lend_bsr, &
            kr_matrix_lend_ell, kr_matrix_lend_dia, kr_matrix_values_changed
    public :: kr_matrix_get_csr, kr_matrix_convert, kr_matrix_sum, kr_matrix_product, &
            kr_matrix_transpose, kr_matrix_update_sum, kr_matrix_update_product, &
            kr_matrix_update_transpose, kr_matrix_get_diagonal, kr_matrix_scale, kr_matrix_norm, &
            kr_matrix_set_coordinates, kr_matrix_set_near_null_space
    public :: kr_triangle_create, kr_triangle_refresh, kr_triangle_solve, kr_triangle_describe, &
            kr_triangle_destroy
    public :: kr_solver_create, kr_solver_create_for, kr_solve, kr_solve_transposed, &
            kr_solver_refresh, kr_solver_describe, kr_solver_destroy
    public :: kr_problem_load, kr_problem_load_watched, kr_problem_destroy, kr_vector_read, &
            kr_vector_write, kr_vector_load, kr_matrix_write, kr_file_write, kr_file_check
end module
