! The calls that take arrays of both INDEX and SCALAR.
module ENTRY_MODULE
    use krait_strings
    use INDEX_MODULE, only: view_of
    use SCALAR_MODULE, only: view_of
    implicit none
    private
    public :: kr_matrix_from_csr, kr_matrix_from_bsr, kr_matrix_from_triplets, &
            kr_matrix_from_elements, kr_assembly_add_matrix, kr_assembly_add_vector, &
            kr_matrix_get_csr

    interface kr_matrix_from_csr
        procedure matrix_from_csr_arrays
    end interface

    interface kr_matrix_from_bsr
        procedure matrix_from_bsr_arrays
    end interface

    interface kr_matrix_from_triplets
        procedure matrix_from_triplets_arrays
    end interface

    interface kr_matrix_from_elements
        procedure matrix_from_elements_arrays
    end interface

    interface kr_assembly_add_matrix
        procedure assembly_add_matrix_arrays
    end interface

    interface kr_assembly_add_vector
        procedure assembly_add_vector_arrays
    end interface

    interface kr_matrix_get_csr
        procedure matrix_get_csr_arrays
    end interface

contains

    integer function matrix_from_csr_arrays(rows, columns, row_start, column, value, matrix, &
            options) result(status)
        type(kr_layout), intent(in) :: rows, columns
        INDEX, intent(in), target :: row_start(:), column(:)
        SCALAR, intent(in), target :: value(:)
        type(kr_matrix), intent(out) :: matrix
        character(*), intent(in), optional :: options
        status = matrix_from_csr_views(rows, columns, view_of(row_start), view_of(column), &
                view_of(value), matrix, options)
    end function

    integer function matrix_from_bsr_arrays(rows, columns, block_size, order, row_start, column, &
            value, matrix, options) result(status)
        type(kr_layout), intent(in) :: rows, columns
        integer(c_int), intent(in) :: block_size, order
        INDEX, intent(in), target :: row_start(:), column(:)
        SCALAR, intent(in), target :: value(:)
        type(kr_matrix), intent(out) :: matrix
        character(*), intent(in), optional :: options
        status = matrix_from_bsr_views(rows, columns, block_size, order, view_of(row_start), &
                view_of(column), view_of(value), matrix, options)
    end function

    integer function matrix_from_triplets_arrays(rows, columns, row, column, value, matrix, &
            options) result(status)
        type(kr_layout), intent(in) :: rows, columns
        INDEX, intent(in), target :: row(:), column(:)
        SCALAR, intent(in), target :: value(:)
        type(kr_matrix), intent(out) :: matrix
        character(*), intent(in), optional :: options
        status = matrix_from_triplets_views(rows, columns, view_of(row), view_of(column), &
                view_of(value), matrix, options)
    end function

    integer function matrix_from_elements_arrays(rows, columns, row, column, value, matrix, &
            options) result(status)
        type(kr_layout), intent(in) :: rows, columns
        INDEX, intent(in), target :: row(:, :), column(:, :)
        SCALAR, intent(in), target :: value(:)
        type(kr_matrix), intent(out) :: matrix
        character(*), intent(in), optional :: options
        status = matrix_from_elements_views(rows, columns, view_of(row), view_of(column), &
                view_of(value), matrix, options)
    end function

    integer function assembly_add_matrix_arrays(assembly, row, column, value) result(status)
        type(kr_assembly), intent(in) :: assembly
        INDEX, intent(in), target :: row(:), column(:)
        SCALAR, intent(in), target :: value(:, :)
        status = assembly_add_matrix_views(assembly, view_of(row), view_of(column), view_of(value))
    end function

    integer function assembly_add_vector_arrays(assembly, row, value) result(status)
        type(kr_assembly), intent(in) :: assembly
        INDEX, intent(in), target :: row(:)
        SCALAR, intent(in), target :: value(:)
        status = assembly_add_vector_views(assembly, view_of(row), view_of(value))
    end function

    integer function matrix_get_csr_arrays(matrix, row_start, column, value, options) result(status)
        type(kr_matrix), intent(in) :: matrix
        INDEX, intent(inout), target :: row_start(:), column(:)
        SCALAR, intent(inout), target :: value(:)
        character(*), intent(in), optional :: options
        status = matrix_get_csr_views(matrix, view_of(row_start), view_of(column), &
                view_of(value), options)
    end function
end module
