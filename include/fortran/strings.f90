! The calls that take or return strings or sizes. Options come last, and may be left out.
module krait_strings
    use krait_bindings
    use krait_values
    implicit none
    private :: c_string, from_one

contains

    function c_string(text)
        character(*), intent(in), optional :: text
        character(:, c_char), allocatable :: c_string
        c_string = c_null_char
        if (present(text)) c_string = trim(text)//c_null_char
    end function

    ! The options of a call that takes indices. A later index_base overrides this one.
    function from_one(options)
        character(*), intent(in), optional :: options
        character(:, c_char), allocatable :: from_one
        from_one = 'index_base=1 '//c_string(options)
    end function

    integer function kr_context_create(comm, context, options) result(status)
        integer(c_int), intent(in) :: comm
        type(kr_context), intent(out) :: context
        character(*), intent(in), optional :: options
        status = c_context_create(comm, c_string(options), context)
    end function

    function kr_error(context) result(text)
        type(kr_context), intent(in) :: context
        character(:), allocatable :: text
        text = kr_string(c_error(context))
    end function

    function kr_status_name(status) result(text)
        integer(c_int), intent(in) :: status
        character(:), allocatable :: text
        text = kr_string(c_status_name(status))
    end function

    function kr_type_name(type) result(text)
        integer(c_int), intent(in) :: type
        character(:), allocatable :: text
        text = kr_string(c_type_name(type))
    end function

    function kr_version() result(text)
        character(:), allocatable :: text
        text = kr_string(c_version())
    end function

    integer function kr_array_create(context, memory, type, rows, columns, array) result(status)
        type(kr_context), intent(in) :: context
        integer(c_int), intent(in) :: memory, type
        integer, intent(in) :: rows, columns
        type(kr_array), intent(inout) :: array
        status = c_array_create(context, memory, type, int(rows, c_int64_t), &
                int(columns, c_int64_t), array)
    end function

    integer function kr_layout_contiguous(context, local_size, layout) result(status)
        type(kr_context), intent(in) :: context
        integer, intent(in) :: local_size
        type(kr_layout), intent(out) :: layout
        status = c_layout_contiguous(context, int(local_size, c_int64_t), layout)
    end function

    integer function layout_from_indices_views(context, index, layout, options) result(status)
        type(kr_context), intent(in) :: context
        type(kr_array), intent(in) :: index
        type(kr_layout), intent(out) :: layout
        character(*), intent(in), optional :: options
        status = c_layout_from_indices(context, index, from_one(options), layout)
    end function

    integer function halo_create_views(layout, index, halo, options) result(status)
        type(kr_layout), intent(in) :: layout
        type(kr_array), intent(in) :: index
        type(kr_halo), intent(out) :: halo
        character(*), intent(in), optional :: options
        status = c_halo_create(layout, index, from_one(options), halo)
    end function

    integer function matrix_from_csr_views(rows, columns, row_start, column, value, matrix, &
            options) result(status)
        type(kr_layout), intent(in) :: rows, columns
        type(kr_array), intent(in) :: row_start, column, value
        type(kr_matrix), intent(out) :: matrix
        character(*), intent(in), optional :: options
        status = c_matrix_from_csr(rows, columns, row_start, column, value, from_one(options), &
                matrix)
    end function

    integer function matrix_from_bsr_views(rows, columns, block_size, order, row_start, column, &
            value, matrix, options) result(status)
        type(kr_layout), intent(in) :: rows, columns
        integer(c_int), intent(in) :: block_size, order
        type(kr_array), intent(in) :: row_start, column, value
        type(kr_matrix), intent(out) :: matrix
        character(*), intent(in), optional :: options
        status = c_matrix_from_bsr(rows, columns, block_size, order, row_start, column, value, &
                from_one(options), matrix)
    end function

    integer function matrix_from_triplets_views(rows, columns, row, column, value, matrix, &
            options) result(status)
        type(kr_layout), intent(in) :: rows, columns
        type(kr_array), intent(in) :: row, column, value
        type(kr_matrix), intent(out) :: matrix
        character(*), intent(in), optional :: options
        status = c_matrix_from_triplets(rows, columns, row, column, value, from_one(options), &
                matrix)
    end function

    integer function matrix_from_elements_views(rows, columns, row, column, value, matrix, &
            options) result(status)
        type(kr_layout), intent(in) :: rows, columns
        type(kr_array), intent(in) :: row, column, value
        type(kr_matrix), intent(out) :: matrix
        character(*), intent(in), optional :: options
        status = c_matrix_from_elements(rows, columns, row, column, value, from_one(options), &
                matrix)
    end function

    integer function matrix_set_dirichlet_views(matrix, index, options) result(status)
        type(kr_matrix), intent(in) :: matrix
        type(kr_array), intent(in) :: index
        character(*), intent(in), optional :: options
        status = c_matrix_set_dirichlet(matrix, index, from_one(options))
    end function

    integer function kr_assembly_create(rows, columns, type, assembly, options) result(status)
        type(kr_layout), intent(in) :: rows, columns
        integer(c_int), intent(in) :: type
        type(kr_assembly), intent(out) :: assembly
        character(*), intent(in), optional :: options
        status = c_assembly_create(rows, columns, type, from_one(options), assembly)
    end function

    integer function kr_matrix_lend_csr(rows, columns, row_start, column, value, matrix, options) &
            result(status)
        type(kr_layout), intent(in) :: rows, columns
        type(kr_array), intent(in) :: row_start, column, value
        type(kr_matrix), intent(out) :: matrix
        character(*), intent(in), optional :: options
        status = c_matrix_lend_csr(rows, columns, row_start, column, value, from_one(options), &
                matrix)
    end function

    integer function kr_matrix_lend_bsr(rows, columns, block_size, order, row_start, column, &
            value, matrix, options) result(status)
        type(kr_layout), intent(in) :: rows, columns
        integer(c_int), intent(in) :: block_size, order
        type(kr_array), intent(in) :: row_start, column, value
        type(kr_matrix), intent(out) :: matrix
        character(*), intent(in), optional :: options
        status = c_matrix_lend_bsr(rows, columns, block_size, order, row_start, column, value, &
                from_one(options), matrix)
    end function

    integer function kr_matrix_lend_ell(rows, columns, column, value, matrix, options) &
            result(status)
        type(kr_layout), intent(in) :: rows, columns
        type(kr_array), intent(in) :: column, value
        type(kr_matrix), intent(out) :: matrix
        character(*), intent(in), optional :: options
        status = c_matrix_lend_ell(rows, columns, column, value, from_one(options), matrix)
    end function

    integer function kr_matrix_lend_dia(rows, columns, offset, value, matrix, options) &
            result(status)
        type(kr_layout), intent(in) :: rows, columns
        type(kr_array), intent(in) :: offset, value
        type(kr_matrix), intent(out) :: matrix
        character(*), intent(in), optional :: options
        status = c_matrix_lend_dia(rows, columns, offset, value, from_one(options), matrix)
    end function

    integer function matrix_get_csr_views(matrix, row_start, column, value, options) result(status)
        type(kr_matrix), intent(in) :: matrix
        type(kr_array), intent(in) :: row_start, column, value
        character(*), intent(in), optional :: options
        status = c_matrix_get_csr(matrix, row_start, column, value, from_one(options))
    end function

    integer function kr_matrix_convert(matrix, converted, options) result(status)
        type(kr_matrix), intent(in) :: matrix
        type(kr_matrix), intent(out) :: converted
        character(*), intent(in), optional :: options
        status = c_matrix_convert(matrix, c_string(options), converted)
    end function

    integer function kr_matrix_sum(alpha, a, beta, b, result, options) result(status)
        type(kr_scalar), intent(in) :: alpha, beta
        type(kr_matrix), intent(in) :: a, b
        type(kr_matrix), intent(out) :: result
        character(*), intent(in), optional :: options
        status = c_matrix_sum(alpha, a, beta, b, c_string(options), result)
    end function

    integer function kr_matrix_product(a, b, result, options) result(status)
        type(kr_matrix), intent(in) :: a, b
        type(kr_matrix), intent(out) :: result
        character(*), intent(in), optional :: options
        status = c_matrix_product(a, b, c_string(options), result)
    end function

    integer function kr_matrix_transpose(a, op, result, options) result(status)
        type(kr_matrix), intent(in) :: a
        integer(c_int), intent(in) :: op
        type(kr_matrix), intent(out) :: result
        character(*), intent(in), optional :: options
        status = c_matrix_transpose(a, op, c_string(options), result)
    end function

    integer function kr_triangle_create(matrix, triangle, options) result(status)
        type(kr_matrix), intent(in) :: matrix
        type(kr_triangle), intent(out) :: triangle
        character(*), intent(in), optional :: options
        status = c_triangle_create(matrix, c_string(options), triangle)
    end function

    integer function kr_solver_create(matrix, solver, options) result(status)
        type(kr_matrix), intent(in) :: matrix
        type(kr_solver), intent(out) :: solver
        character(*), intent(in), optional :: options
        status = c_solver_create(matrix, c_string(options), solver)
    end function

    integer function kr_solver_create_for(system, solver, options) result(status)
        type(kr_system), intent(in) :: system
        type(kr_solver), intent(out) :: solver
        character(*), intent(in), optional :: options
        status = c_solver_create_for(system, c_string(options), solver)
    end function

    function kr_solver_describe(solver) result(text)
        type(kr_solver), intent(in) :: solver
        character(:), allocatable :: text
        text = kr_string(c_solver_describe(solver))
    end function

    integer function kr_problem_load(context, source, problem, options) result(status)
        type(kr_context), intent(in) :: context
        character(*), intent(in) :: source
        type(kr_problem), intent(inout) :: problem
        character(*), intent(in), optional :: options
        status = c_problem_load(context, c_string(source), c_string(options), problem)
    end function

    integer function kr_problem_load_watched(context, source, progress, user, problem, options) &
            result(status)
        type(kr_context), intent(in) :: context
        character(*), intent(in) :: source
        type(c_funptr), intent(in) :: progress
        type(c_ptr), intent(in) :: user
        type(kr_problem), intent(inout) :: problem
        character(*), intent(in), optional :: options
        status = c_problem_load_watched(context, c_string(source), c_string(options), progress, &
                user, problem)
    end function

    integer function vector_read_views(rows, path, vector) result(status)
        type(kr_layout), intent(in) :: rows
        character(*), intent(in) :: path
        type(kr_array), intent(in) :: vector
        status = c_vector_read(rows, c_string(path), vector)
    end function

    integer function vector_write_views(rows, path, vector) result(status)
        type(kr_layout), intent(in) :: rows
        character(*), intent(in) :: path
        type(kr_array), intent(in) :: vector
        status = c_vector_write(rows, c_string(path), vector)
    end function

    integer function kr_vector_load(rows, path, vector) result(status)
        type(kr_layout), intent(in) :: rows
        character(*), intent(in) :: path
        type(kr_array), intent(inout) :: vector
        status = c_vector_load(rows, c_string(path), vector)
    end function

    integer function kr_matrix_write(matrix, path) result(status)
        type(kr_matrix), intent(in) :: matrix
        character(*), intent(in) :: path
        status = c_matrix_write(matrix, c_string(path))
    end function

    integer function kr_file_write(context, path, text) result(status)
        type(kr_context), intent(in) :: context
        character(*), intent(in) :: path, text
        status = c_file_write(context, c_string(path), c_string(text))
    end function

    integer function kr_file_check(context, path) result(status)
        type(kr_context), intent(in) :: context
        character(*), intent(in) :: path
        status = c_file_check(context, c_string(path))
    end function
end module
