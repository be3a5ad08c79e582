! The calls that take only arrays of the type INDEX.
module INDEX_MODULE
    use krait_strings
    implicit none
    private
    public :: kr_view, view_of, kr_layout_from_indices, kr_halo_create, kr_matrix_set_dirichlet

    interface kr_view
        procedure kept_vector, kept_columns
    end interface

    interface view_of
        procedure view_vector, view_columns
    end interface

    interface kr_layout_from_indices
        procedure layout_from_indices_arrays
    end interface

    interface kr_halo_create
        procedure halo_create_arrays
    end interface

    interface kr_matrix_set_dirichlet
        procedure matrix_set_dirichlet_arrays
    end interface

contains

#define ELEMENT INDEX
#include "view.inc"
#undef ELEMENT

    integer function layout_from_indices_arrays(context, index, layout, options) result(status)
        type(kr_context), intent(in) :: context
        INDEX, intent(in), target :: index(:)
        type(kr_layout), intent(out) :: layout
        character(*), intent(in), optional :: options
        status = layout_from_indices_views(context, view_of(index), layout, options)
    end function

    integer function halo_create_arrays(layout, index, halo, options) result(status)
        type(kr_layout), intent(in) :: layout
        INDEX, intent(in), target :: index(:)
        type(kr_halo), intent(out) :: halo
        character(*), intent(in), optional :: options
        status = halo_create_views(layout, view_of(index), halo, options)
    end function

    integer function matrix_set_dirichlet_arrays(matrix, index, options) result(status)
        type(kr_matrix), intent(in) :: matrix
        INDEX, intent(in), target :: index(:)
        character(*), intent(in), optional :: options
        status = matrix_set_dirichlet_views(matrix, view_of(index), options)
    end function
end module
