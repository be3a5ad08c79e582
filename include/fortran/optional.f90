! The calls with arguments that C lets be NULL, and Fortran lets be left out.
module krait_optional
    use krait_bindings
    implicit none

contains

    ! `results` receives as many as it has room for.
    integer function transposed_views(solver, op, b, x, results) result(status)
        type(kr_solver), intent(in) :: solver
        integer(c_int), intent(in) :: op
        type(kr_array), intent(in) :: b, x
        type(kr_result), intent(out), optional :: results(:)
        type(kr_result), target :: all(max(b%columns, 1_c_int64_t))
        integer :: kept
        status = c_solve_transposed(solver, op, b, x, c_loc(all))
        if (.not. present(results)) return
        kept = min(size(results), size(all))
        results(:kept) = all(:kept)
    end function

    integer function solve_views(solver, b, x, results) result(status)
        type(kr_solver), intent(in) :: solver
        type(kr_array), intent(in) :: b, x
        type(kr_result), intent(out), optional :: results(:)
        status = transposed_views(solver, KR_PLAIN, b, x, results)
    end function

    integer function finish_view(assembly, matrix, vector) result(status)
        type(kr_assembly), intent(in) :: assembly
        type(kr_matrix), intent(inout), optional, target :: matrix
        type(kr_array), intent(in), optional :: vector
        type(c_ptr) :: address
        type(kr_array) :: view
        address = c_null_ptr
        if (present(matrix)) address = c_loc(matrix)
        if (present(vector)) view = vector
        status = c_assembly_finish(assembly, address, view)
    end function
end module
