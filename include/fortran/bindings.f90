! The calls of krait.h as C declares them. One that Fortran can call as it is keeps its name;
! strings.f90 and arrays.F90 wrap the others.
module krait_bindings
    use krait_types
    implicit none

    interface
        integer(c_int) function c_context_create(comm, options, context) &
                bind(C, name='kr_fortran_context_create')
            import
            integer(c_int), value :: comm
            character(kind=c_char), intent(in) :: options(*)
            type(kr_context), intent(out) :: context
        end function

        subroutine kr_context_destroy(context) bind(C)
            import
            type(kr_context), value :: context
        end subroutine

        type(c_ptr) function c_error(context) bind(C, name='kr_error')
            import
            type(kr_context), value :: context
        end function

        type(c_ptr) function c_status_name(status) bind(C, name='kr_status_name')
            import
            integer(c_int), value :: status
        end function

        type(c_ptr) function c_type_name(type) bind(C, name='kr_type_name')
            import
            integer(c_int), value :: type
        end function

        integer(c_size_t) function kr_type_size(type) bind(C)
            import
            integer(c_int), value :: type
        end function

        type(c_ptr) function c_version() bind(C, name='kr_version')
            import
        end function

        integer(c_int) function kr_synchronize(context) bind(C)
            import
            type(kr_context), value :: context
        end function

        integer(c_int) function kr_context_set_stream(context, stream) bind(C)
            import
            type(kr_context), value :: context
            type(c_ptr), value :: stream
        end function

        integer(c_int) function kr_option_describe(index, info) bind(C)
            import
            integer(c_int), value :: index
            type(kr_option_info), intent(inout) :: info
        end function

        integer(c_int) function c_array_create(context, memory, type, rows, columns, array) &
                bind(C, name='kr_array_create')
            import
            type(kr_context), value :: context
            integer(c_int), value :: memory, type
            integer(c_int64_t), value :: rows, columns
            type(kr_array), intent(inout) :: array
        end function

        integer(c_int) function kr_array_copy(context, from, to) bind(C)
            import
            type(kr_context), value :: context
            type(kr_array), value :: from, to
        end function

        subroutine kr_array_destroy(context, array) bind(C)
            import
            type(kr_context), value :: context
            type(kr_array), intent(inout) :: array
        end subroutine

        integer(c_int) function c_layout_contiguous(context, local_size, layout) &
                bind(C, name='kr_layout_contiguous')
            import
            type(kr_context), value :: context
            integer(c_int64_t), value :: local_size
            type(kr_layout), intent(out) :: layout
        end function

        integer(c_int) function c_layout_from_indices(context, index, options, layout) &
                bind(C, name='kr_layout_from_indices')
            import
            type(kr_context), value :: context
            type(kr_array), value :: index
            character(kind=c_char), intent(in) :: options(*)
            type(kr_layout), intent(out) :: layout
        end function

        type(kr_layout_info) function kr_layout_describe(layout) bind(C)
            import
            type(kr_layout), value :: layout
        end function

        subroutine kr_layout_destroy(layout) bind(C)
            import
            type(kr_layout), value :: layout
        end subroutine

        integer(c_int) function c_halo_create(layout, index, options, halo) &
                bind(C, name='kr_halo_create')
            import
            type(kr_layout), value :: layout
            type(kr_array), value :: index
            character(kind=c_char), intent(in) :: options(*)
            type(kr_halo), intent(out) :: halo
        end function

        integer(c_int) function halo_update_views(halo, owned, listed) &
                bind(C, name='kr_halo_update')
            import
            type(kr_halo), value :: halo
            type(kr_array), value :: owned, listed
        end function

        integer(c_int) function halo_add_views(halo, listed, owned) bind(C, name='kr_halo_add')
            import
            type(kr_halo), value :: halo
            type(kr_array), value :: listed, owned
        end function

        subroutine kr_halo_destroy(halo) bind(C)
            import
            type(kr_halo), value :: halo
        end subroutine

        integer(c_int) function c_matrix_from_csr(rows, columns, row_start, column, value, &
                options, matrix) bind(C, name='kr_matrix_from_csr')
            import
            type(kr_layout), value :: rows, columns
            type(kr_array), value :: row_start, column, value
            character(kind=c_char), intent(in) :: options(*)
            type(kr_matrix), intent(out) :: matrix
        end function

        integer(c_int) function c_matrix_from_bsr(rows, columns, block_size, order, row_start, &
                column, value, options, matrix) bind(C, name='kr_matrix_from_bsr')
            import
            type(kr_layout), value :: rows, columns
            integer(c_int), value :: block_size, order
            type(kr_array), value :: row_start, column, value
            character(kind=c_char), intent(in) :: options(*)
            type(kr_matrix), intent(out) :: matrix
        end function

        integer(c_int) function c_matrix_from_triplets(rows, columns, row, column, value, &
                options, matrix) bind(C, name='kr_matrix_from_triplets')
            import
            type(kr_layout), value :: rows, columns
            type(kr_array), value :: row, column, value
            character(kind=c_char), intent(in) :: options(*)
            type(kr_matrix), intent(out) :: matrix
        end function

        integer(c_int) function c_matrix_from_elements(rows, columns, row, column, value, &
                options, matrix) bind(C, name='kr_matrix_from_elements')
            import
            type(kr_layout), value :: rows, columns
            type(kr_array), value :: row, column, value
            character(kind=c_char), intent(in) :: options(*)
            type(kr_matrix), intent(out) :: matrix
        end function

        integer(c_int) function matrix_set_values_views(matrix, value) &
                bind(C, name='kr_matrix_set_values')
            import
            type(kr_matrix), value :: matrix
            type(kr_array), value :: value
        end function

        integer(c_int) function c_matrix_set_dirichlet(matrix, index, options) &
                bind(C, name='kr_matrix_set_dirichlet')
            import
            type(kr_matrix), value :: matrix
            type(kr_array), value :: index
            character(kind=c_char), intent(in) :: options(*)
        end function

        integer(c_int) function impose_dirichlet_views(matrix, x, b) &
                bind(C, name='kr_impose_dirichlet')
            import
            type(kr_matrix), value :: matrix
            type(kr_array), value :: x, b
        end function

        type(kr_matrix_info) function kr_matrix_describe(matrix) bind(C)
            import
            type(kr_matrix), value :: matrix
        end function

        subroutine kr_matrix_destroy(matrix) bind(C)
            import
            type(kr_matrix), value :: matrix
        end subroutine

        integer(c_int) function multiply_views(matrix, op, alpha, x, beta, y, z) &
                bind(C, name='kr_multiply')
            import
            type(kr_matrix), value :: matrix
            integer(c_int), value :: op
            type(kr_scalar), value :: alpha, beta
            type(kr_array), value :: x, y, z
        end function

        integer(c_int) function c_assembly_create(rows, columns, type, options, assembly) &
                bind(C, name='kr_assembly_create')
            import
            type(kr_layout), value :: rows, columns
            integer(c_int), value :: type
            character(kind=c_char), intent(in) :: options(*)
            type(kr_assembly), intent(out) :: assembly
        end function

        integer(c_int) function assembly_add_matrix_views(assembly, row, column, value) &
                bind(C, name='kr_assembly_add_matrix')
            import
            type(kr_assembly), value :: assembly
            type(kr_array), value :: row, column, value
        end function

        integer(c_int) function assembly_add_vector_views(assembly, row, value) &
                bind(C, name='kr_assembly_add_vector')
            import
            type(kr_assembly), value :: assembly
            type(kr_array), value :: row, value
        end function

        integer(c_int) function c_assembly_finish(assembly, matrix, vector) &
                bind(C, name='kr_assembly_finish')
            import
            type(kr_assembly), value :: assembly
            type(c_ptr), value :: matrix
            type(kr_array), value :: vector
        end function

        subroutine kr_assembly_destroy(assembly) bind(C)
            import
            type(kr_assembly), value :: assembly
        end subroutine

        integer(c_int) function c_matrix_lend_csr(rows, columns, row_start, column, value, &
                options, matrix) bind(C, name='kr_matrix_lend_csr')
            import
            type(kr_layout), value :: rows, columns
            type(kr_array), value :: row_start, column, value
            character(kind=c_char), intent(in) :: options(*)
            type(kr_matrix), intent(out) :: matrix
        end function

        integer(c_int) function c_matrix_lend_bsr(rows, columns, block_size, order, row_start, &
                column, value, options, matrix) bind(C, name='kr_matrix_lend_bsr')
            import
            type(kr_layout), value :: rows, columns
            integer(c_int), value :: block_size, order
            type(kr_array), value :: row_start, column, value
            character(kind=c_char), intent(in) :: options(*)
            type(kr_matrix), intent(out) :: matrix
        end function

        integer(c_int) function c_matrix_lend_ell(rows, columns, column, value, options, matrix) &
                bind(C, name='kr_matrix_lend_ell')
            import
            type(kr_layout), value :: rows, columns
            type(kr_array), value :: column, value
            character(kind=c_char), intent(in) :: options(*)
            type(kr_matrix), intent(out) :: matrix
        end function

        integer(c_int) function c_matrix_lend_dia(rows, columns, offset, value, options, matrix) &
                bind(C, name='kr_matrix_lend_dia')
            import
            type(kr_layout), value :: rows, columns
            type(kr_array), value :: offset, value
            character(kind=c_char), intent(in) :: options(*)
            type(kr_matrix), intent(out) :: matrix
        end function

        integer(c_int) function kr_matrix_values_changed(matrix) bind(C)
            import
            type(kr_matrix), value :: matrix
        end function

        integer(c_int) function c_matrix_get_csr(matrix, row_start, column, value, options) &
                bind(C, name='kr_matrix_get_csr')
            import
            type(kr_matrix), value :: matrix
            type(kr_array), value :: row_start, column, value
            character(kind=c_char), intent(in) :: options(*)
        end function

        integer(c_int) function c_matrix_convert(matrix, options, converted) &
                bind(C, name='kr_matrix_convert')
            import
            type(kr_matrix), value :: matrix
            character(kind=c_char), intent(in) :: options(*)
            type(kr_matrix), intent(out) :: converted
        end function

        integer(c_int) function c_matrix_sum(alpha, a, beta, b, options, result) &
                bind(C, name='kr_matrix_sum')
            import
            type(kr_scalar), value :: alpha, beta
            type(kr_matrix), value :: a, b
            character(kind=c_char), intent(in) :: options(*)
            type(kr_matrix), intent(out) :: result
        end function

        integer(c_int) function c_matrix_product(a, b, options, result) &
                bind(C, name='kr_matrix_product')
            import
            type(kr_matrix), value :: a, b
            character(kind=c_char), intent(in) :: options(*)
            type(kr_matrix), intent(out) :: result
        end function

        integer(c_int) function c_matrix_transpose(a, op, options, result) &
                bind(C, name='kr_matrix_transpose')
            import
            type(kr_matrix), value :: a
            integer(c_int), value :: op
            character(kind=c_char), intent(in) :: options(*)
            type(kr_matrix), intent(out) :: result
        end function

        integer(c_int) function kr_matrix_update_sum(alpha, a, beta, b, result) bind(C)
            import
            type(kr_scalar), value :: alpha, beta
            type(kr_matrix), value :: a, b, result
        end function

        integer(c_int) function kr_matrix_update_product(a, b, result) bind(C)
            import
            type(kr_matrix), value :: a, b, result
        end function

        integer(c_int) function kr_matrix_update_transpose(a, result) bind(C)
            import
            type(kr_matrix), value :: a, result
        end function

        integer(c_int) function matrix_get_diagonal_views(matrix, diagonal) &
                bind(C, name='kr_matrix_get_diagonal')
            import
            type(kr_matrix), value :: matrix
            type(kr_array), value :: diagonal
        end function

        integer(c_int) function matrix_scale_views(matrix, left, right) &
                bind(C, name='kr_matrix_scale')
            import
            type(kr_matrix), value :: matrix
            type(kr_array), value :: left, right
        end function

        integer(c_int) function kr_matrix_norm(matrix, which, norm) bind(C)
            import
            type(kr_matrix), value :: matrix
            integer(c_int), value :: which
            real(c_double), intent(out) :: norm
        end function

        integer(c_int) function matrix_set_coordinates_views(matrix, coordinates) &
                bind(C, name='kr_matrix_set_coordinates')
            import
            type(kr_matrix), value :: matrix
            type(kr_array), value :: coordinates
        end function

        integer(c_int) function matrix_set_near_null_space_views(matrix, node_size, vectors) &
                bind(C, name='kr_matrix_set_near_null_space')
            import
            type(kr_matrix), value :: matrix
            integer(c_int), value :: node_size
            type(kr_array), value :: vectors
        end function

        integer(c_int) function c_triangle_create(matrix, options, triangle) &
                bind(C, name='kr_triangle_create')
            import
            type(kr_matrix), value :: matrix
            character(kind=c_char), intent(in) :: options(*)
            type(kr_triangle), intent(out) :: triangle
        end function

        integer(c_int) function kr_triangle_refresh(triangle) bind(C)
            import
            type(kr_triangle), value :: triangle
        end function

        integer(c_int) function triangle_solve_views(triangle, alpha, b, x) &
                bind(C, name='kr_triangle_solve')
            import
            type(kr_triangle), value :: triangle
            type(kr_scalar), value :: alpha
            type(kr_array), value :: b, x
        end function

        type(kr_triangle_info) function kr_triangle_describe(triangle) bind(C)
            import
            type(kr_triangle), value :: triangle
        end function

        subroutine kr_triangle_destroy(triangle) bind(C)
            import
            type(kr_triangle), value :: triangle
        end subroutine

        integer(c_int) function c_solver_create(matrix, options, solver) &
                bind(C, name='kr_solver_create')
            import
            type(kr_matrix), value :: matrix
            character(kind=c_char), intent(in) :: options(*)
            type(kr_solver), intent(out) :: solver
        end function

        integer(c_int) function c_solver_create_for(system, options, solver) &
                bind(C, name='kr_solver_create_for')
            import
            type(kr_system), intent(in) :: system
            character(kind=c_char), intent(in) :: options(*)
            type(kr_solver), intent(out) :: solver
        end function

        integer(c_int) function c_solve_transposed(solver, op, b, x, results) &
                bind(C, name='kr_solve_transposed')
            import
            type(kr_solver), value :: solver
            integer(c_int), value :: op
            type(kr_array), value :: b, x
            type(c_ptr), value :: results
        end function

        integer(c_int) function kr_solver_refresh(solver) bind(C)
            import
            type(kr_solver), value :: solver
        end function

        type(c_ptr) function c_solver_describe(solver) bind(C, name='kr_solver_describe')
            import
            type(kr_solver), value :: solver
        end function

        subroutine kr_solver_destroy(solver) bind(C)
            import
            type(kr_solver), value :: solver
        end subroutine

        integer(c_int) function c_problem_load(context, source, options, problem) &
                bind(C, name='kr_problem_load')
            import
            type(kr_context), value :: context
            character(kind=c_char), intent(in) :: source(*), options(*)
            type(kr_problem), intent(inout) :: problem
        end function

        integer(c_int) function c_problem_load_watched(context, source, options, progress, user, &
                problem) bind(C, name='kr_problem_load_watched')
            import
            type(kr_context), value :: context
            character(kind=c_char), intent(in) :: source(*), options(*)
            type(c_funptr), value :: progress
            type(c_ptr), value :: user
            type(kr_problem), intent(inout) :: problem
        end function

        subroutine kr_problem_destroy(problem) bind(C)
            import
            type(kr_problem), intent(inout) :: problem
        end subroutine

        integer(c_int) function c_vector_read(rows, path, vector) bind(C, name='kr_vector_read')
            import
            type(kr_layout), value :: rows
            character(kind=c_char), intent(in) :: path(*)
            type(kr_array), value :: vector
        end function

        integer(c_int) function c_vector_write(rows, path, vector) bind(C, name='kr_vector_write')
            import
            type(kr_layout), value :: rows
            character(kind=c_char), intent(in) :: path(*)
            type(kr_array), value :: vector
        end function

        integer(c_int) function c_vector_load(rows, path, vector) bind(C, name='kr_vector_load')
            import
            type(kr_layout), value :: rows
            character(kind=c_char), intent(in) :: path(*)
            type(kr_array), intent(inout) :: vector
        end function

        integer(c_int) function c_matrix_write(matrix, path) bind(C, name='kr_matrix_write')
            import
            type(kr_matrix), value :: matrix
            character(kind=c_char), intent(in) :: path(*)
        end function

        integer(c_int) function c_file_write(context, path, text) bind(C, name='kr_file_write')
            import
            type(kr_context), value :: context
            character(kind=c_char), intent(in) :: path(*), text(*)
        end function

        integer(c_int) function c_file_check(context, path) bind(C, name='kr_file_check')
            import
            type(kr_context), value :: context
            character(kind=c_char), intent(in) :: path(*)
        end function
    end interface
end module
