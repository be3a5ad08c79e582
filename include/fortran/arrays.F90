! Makes a module of each template for each type, and joins them into generic calls.
! CLASS(*) would need no templates, but gfortran passes it a section such as cells%x wrongly.

#define INDEX integer(c_int32_t)
#define INDEX_MODULE krait_i32
#define TAG KR_INT32
#include "index_calls.inc"
#undef INDEX
#undef INDEX_MODULE
#undef TAG

#define INDEX integer(c_int64_t)
#define INDEX_MODULE krait_i64
#define TAG KR_INT64
#include "index_calls.inc"
#undef INDEX
#undef INDEX_MODULE
#undef TAG

#define SCALAR real(c_float)
#define TAG KR_FLOAT
#define SCALAR_MODULE krait_s
#define MODULE_32 krait_s32
#define MODULE_64 krait_s64
#include "scalar_type.inc"

#define SCALAR real(c_double)
#define TAG KR_DOUBLE
#define SCALAR_MODULE krait_d
#define MODULE_32 krait_d32
#define MODULE_64 krait_d64
#include "scalar_type.inc"

#define SCALAR complex(c_float_complex)
#define TAG KR_COMPLEX_FLOAT
#define SCALAR_MODULE krait_c
#define MODULE_32 krait_c32
#define MODULE_64 krait_c64
#include "scalar_type.inc"

#define SCALAR complex(c_double_complex)
#define TAG KR_COMPLEX_DOUBLE
#define SCALAR_MODULE krait_z
#define MODULE_32 krait_z32
#define MODULE_64 krait_z64
#include "scalar_type.inc"

module krait_arrays
    use krait_optional
    use krait_strings
    use krait_i32
    use krait_i64
    use krait_s
    use krait_s32
    use krait_s64
    use krait_d
    use krait_d32
    use krait_d64
    use krait_c
    use krait_c32
    use krait_c64
    use krait_z
    use krait_z32
    use krait_z64
    implicit none

    ! Each call takes views too.
    interface kr_layout_from_indices
        procedure layout_from_indices_views
    end interface

    interface kr_halo_create
        procedure halo_create_views
    end interface

    interface kr_halo_update
        procedure halo_update_views
    end interface

    interface kr_halo_add
        procedure halo_add_views
    end interface

    interface kr_matrix_from_csr
        procedure matrix_from_csr_views
    end interface

    interface kr_matrix_from_bsr
        procedure matrix_from_bsr_views
    end interface

    interface kr_matrix_from_triplets
        procedure matrix_from_triplets_views
    end interface

    interface kr_matrix_from_elements
        procedure matrix_from_elements_views
    end interface

    interface kr_matrix_set_values
        procedure matrix_set_values_views
    end interface

    interface kr_matrix_set_dirichlet
        procedure matrix_set_dirichlet_views
    end interface

    interface kr_impose_dirichlet
        procedure impose_dirichlet_views
    end interface

    interface kr_multiply
        procedure multiply_views
    end interface

    interface kr_assembly_add_matrix
        procedure assembly_add_matrix_views
    end interface

    interface kr_assembly_add_vector
        procedure assembly_add_vector_views
    end interface

    interface kr_matrix_get_csr
        procedure matrix_get_csr_views
    end interface

    interface kr_matrix_get_diagonal
        procedure matrix_get_diagonal_views
    end interface

    interface kr_matrix_scale
        procedure matrix_scale_views
    end interface

    interface kr_matrix_set_coordinates
        procedure matrix_set_coordinates_views, matrix_set_coordinates_arrays
    end interface

    interface kr_matrix_set_near_null_space
        procedure matrix_set_near_null_space_views
    end interface

    interface kr_triangle_solve
        procedure triangle_solve_views
    end interface

    interface kr_vector_read
        procedure vector_read_views
    end interface

    interface kr_vector_write
        procedure vector_write_views
    end interface

    interface kr_assembly_finish
        procedure finish_view
    end interface

    interface kr_solve
        procedure solve_views
    end interface

    interface kr_solve_transposed
        procedure transposed_views
    end interface

contains

    integer function matrix_set_coordinates_arrays(matrix, coordinates) result(status)
        type(kr_matrix), intent(in) :: matrix
        real(c_double), intent(in), target :: coordinates(:, :)
        status = matrix_set_coordinates_views(matrix, view_of(coordinates))
    end function
end module
