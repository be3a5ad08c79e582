! The calls that take only arrays of the type SCALAR.
module SCALAR_MODULE
    use krait_optional
    use krait_strings
    implicit none
    private
    public :: kr_view, view_of, kr_halo_update, kr_halo_add, kr_matrix_set_values, &
            kr_impose_dirichlet, kr_multiply, kr_matrix_get_diagonal, kr_matrix_scale, &
            kr_matrix_set_near_null_space, kr_triangle_solve, kr_vector_read, kr_vector_write, &
            kr_solve_transposed, kr_solve, kr_assembly_finish

    interface kr_view
        procedure kept_vector, kept_columns
    end interface

    interface view_of
        procedure view_vector, view_columns
    end interface

    interface kr_halo_update
        procedure halo_update_arrays, halo_update_columns
    end interface

    interface kr_halo_add
        procedure halo_add_arrays, halo_add_columns
    end interface

    interface kr_matrix_set_values
        procedure matrix_set_values_arrays
    end interface

    interface kr_impose_dirichlet
        procedure impose_dirichlet_arrays
    end interface

    interface kr_multiply
        procedure multiply_arrays, multiply_columns
    end interface

    interface kr_matrix_get_diagonal
        procedure matrix_get_diagonal_arrays
    end interface

    interface kr_matrix_scale
        procedure matrix_scale_arrays
    end interface

    interface kr_matrix_set_near_null_space
        procedure matrix_set_near_null_space_arrays
    end interface

    interface kr_triangle_solve
        procedure triangle_solve_arrays, triangle_solve_columns
    end interface

    interface kr_vector_read
        procedure vector_read_arrays, vector_read_columns
    end interface

    interface kr_vector_write
        procedure vector_write_arrays, vector_write_columns
    end interface

    interface kr_solve_transposed
        procedure transposed_arrays, transposed_columns
    end interface

    interface kr_solve
        procedure solve_arrays, solve_columns
    end interface

    interface kr_assembly_finish
        procedure finish_array
    end interface

contains

#define ELEMENT SCALAR
#include "view.inc"
#undef ELEMENT

    integer function halo_update_arrays(halo, owned, listed) result(status)
        type(kr_halo), intent(in) :: halo
        SCALAR, intent(in), target :: owned(:)
        SCALAR, intent(inout), target :: listed(:)
        status = halo_update_views(halo, view_of(owned), view_of(listed))
    end function

    integer function halo_update_columns(halo, owned, listed) result(status)
        type(kr_halo), intent(in) :: halo
        SCALAR, intent(in), target :: owned(:, :)
        SCALAR, intent(inout), target :: listed(:, :)
        status = halo_update_views(halo, view_of(owned), view_of(listed))
    end function

    integer function halo_add_arrays(halo, listed, owned) result(status)
        type(kr_halo), intent(in) :: halo
        SCALAR, intent(in), target :: listed(:)
        SCALAR, intent(inout), target :: owned(:)
        status = halo_add_views(halo, view_of(listed), view_of(owned))
    end function

    integer function halo_add_columns(halo, listed, owned) result(status)
        type(kr_halo), intent(in) :: halo
        SCALAR, intent(in), target :: listed(:, :)
        SCALAR, intent(inout), target :: owned(:, :)
        status = halo_add_views(halo, view_of(listed), view_of(owned))
    end function

    integer function matrix_set_values_arrays(matrix, value) result(status)
        type(kr_matrix), intent(in) :: matrix
        SCALAR, intent(in), target :: value(:)
        status = matrix_set_values_views(matrix, view_of(value))
    end function

    integer function impose_dirichlet_arrays(matrix, x, b) result(status)
        type(kr_matrix), intent(in) :: matrix
        SCALAR, intent(in), target :: x(:)
        SCALAR, intent(inout), target :: b(:)
        status = impose_dirichlet_views(matrix, view_of(x), view_of(b))
    end function

    integer function multiply_arrays(matrix, op, alpha, x, beta, y, z) result(status)
        type(kr_matrix), intent(in) :: matrix
        integer(c_int), intent(in) :: op
        type(kr_scalar), intent(in) :: alpha, beta
        SCALAR, intent(in), target :: x(:), y(:)
        SCALAR, intent(inout), target :: z(:)
        status = multiply_views(matrix, op, alpha, view_of(x), beta, view_of(y), view_of(z))
    end function

    integer function multiply_columns(matrix, op, alpha, x, beta, y, z) result(status)
        type(kr_matrix), intent(in) :: matrix
        integer(c_int), intent(in) :: op
        type(kr_scalar), intent(in) :: alpha, beta
        SCALAR, intent(in), target :: x(:, :), y(:, :)
        SCALAR, intent(inout), target :: z(:, :)
        status = multiply_views(matrix, op, alpha, view_of(x), beta, view_of(y), view_of(z))
    end function

    integer function matrix_get_diagonal_arrays(matrix, diagonal) result(status)
        type(kr_matrix), intent(in) :: matrix
        SCALAR, intent(inout), target :: diagonal(:)
        status = matrix_get_diagonal_views(matrix, view_of(diagonal))
    end function

    integer function matrix_scale_arrays(matrix, left, right) result(status)
        type(kr_matrix), intent(in) :: matrix
        SCALAR, intent(in), target :: left(:), right(:)
        status = matrix_scale_views(matrix, view_of(left), view_of(right))
    end function

    integer function matrix_set_near_null_space_arrays(matrix, node_size, vectors) result(status)
        type(kr_matrix), intent(in) :: matrix
        integer(c_int), intent(in) :: node_size
        SCALAR, intent(in), target :: vectors(:, :)
        status = matrix_set_near_null_space_views(matrix, node_size, view_of(vectors))
    end function

    integer function triangle_solve_arrays(triangle, alpha, b, x) result(status)
        type(kr_triangle), intent(in) :: triangle
        type(kr_scalar), intent(in) :: alpha
        SCALAR, intent(in), target :: b(:)
        SCALAR, intent(inout), target :: x(:)
        status = triangle_solve_views(triangle, alpha, view_of(b), view_of(x))
    end function

    integer function triangle_solve_columns(triangle, alpha, b, x) result(status)
        type(kr_triangle), intent(in) :: triangle
        type(kr_scalar), intent(in) :: alpha
        SCALAR, intent(in), target :: b(:, :)
        SCALAR, intent(inout), target :: x(:, :)
        status = triangle_solve_views(triangle, alpha, view_of(b), view_of(x))
    end function

    integer function vector_read_arrays(rows, path, vector) result(status)
        type(kr_layout), intent(in) :: rows
        character(*), intent(in) :: path
        SCALAR, intent(inout), target :: vector(:)
        status = vector_read_views(rows, path, view_of(vector))
    end function

    integer function vector_read_columns(rows, path, vector) result(status)
        type(kr_layout), intent(in) :: rows
        character(*), intent(in) :: path
        SCALAR, intent(inout), target :: vector(:, :)
        status = vector_read_views(rows, path, view_of(vector))
    end function

    integer function vector_write_arrays(rows, path, vector) result(status)
        type(kr_layout), intent(in) :: rows
        character(*), intent(in) :: path
        SCALAR, intent(in), target :: vector(:)
        status = vector_write_views(rows, path, view_of(vector))
    end function

    integer function vector_write_columns(rows, path, vector) result(status)
        type(kr_layout), intent(in) :: rows
        character(*), intent(in) :: path
        SCALAR, intent(in), target :: vector(:, :)
        status = vector_write_views(rows, path, view_of(vector))
    end function

    integer function transposed_arrays(solver, op, b, x, result) result(status)
        type(kr_solver), intent(in) :: solver
        integer(c_int), intent(in) :: op
        SCALAR, intent(in), target :: b(:)
        SCALAR, intent(inout), target :: x(:)
        type(kr_result), intent(out), optional :: result
        type(kr_result) :: results(1)
        status = transposed_views(solver, op, view_of(b), view_of(x), results)
        if (present(result)) result = results(1)
    end function

    integer function transposed_columns(solver, op, b, x, results) result(status)
        type(kr_solver), intent(in) :: solver
        integer(c_int), intent(in) :: op
        SCALAR, intent(in), target :: b(:, :)
        SCALAR, intent(inout), target :: x(:, :)
        type(kr_result), intent(out), optional :: results(:)
        status = transposed_views(solver, op, view_of(b), view_of(x), results)
    end function

    integer function solve_arrays(solver, b, x, result) result(status)
        type(kr_solver), intent(in) :: solver
        SCALAR, intent(in), target :: b(:)
        SCALAR, intent(inout), target :: x(:)
        type(kr_result), intent(out), optional :: result
        status = transposed_arrays(solver, KR_PLAIN, b, x, result)
    end function

    integer function solve_columns(solver, b, x, results) result(status)
        type(kr_solver), intent(in) :: solver
        SCALAR, intent(in), target :: b(:, :)
        SCALAR, intent(inout), target :: x(:, :)
        type(kr_result), intent(out), optional :: results(:)
        status = transposed_columns(solver, KR_PLAIN, b, x, results)
    end function

    integer function finish_array(assembly, matrix, vector) result(status)
        type(kr_assembly), intent(in) :: assembly
        type(kr_matrix), intent(inout), optional :: matrix
        SCALAR, intent(inout), target :: vector(:)
        status = finish_view(assembly, matrix, view_of(vector))
    end function
end module
