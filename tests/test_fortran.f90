! The Fortran module: types, sections, indices from 1, strings, callbacks and errors.
module fortran_callbacks
    use, intrinsic :: iso_c_binding
    use krait
    implicit none
contains
    ! z = user x
    integer(c_int) function stretch(user, op, x, z) bind(C, name='')
        type(c_ptr), value :: user
        integer(c_int), value :: op
        type(kr_array), value :: x, z
        real(c_double), pointer :: factor, from(:), to(:)
        call c_f_pointer(user, factor)
        call c_f_pointer(x%data, from, [x%rows])
        call c_f_pointer(z%data, to, [z%rows])
        to = factor*from
        stretch = merge(0, 1, op == KR_PLAIN)
    end function
end module

program test_fortran
    use, intrinsic :: iso_c_binding
    use fortran_callbacks
    use krait
    use mpi_f08
    implicit none

    integer, parameter :: sp = kind(1.0), dp = kind(1d0)
    ! The matrix [4 -1 0; -2 4 -1; 0 -2 4], and its product with (1, 2, 3).
    integer, parameter :: start(4) = [1, 3, 6, 8], column(7) = [1, 2, 1, 2, 3, 2, 3]
    integer, parameter :: entries(7) = [4, -1, -2, 4, -1, -2, 4]
    integer, parameter :: solution(3) = [1, 2, 3], rhs(3) = [2, 3, 8]
    type(kr_context) :: context
    type(kr_layout) :: rows
    type(kr_matrix) :: A
    type(kr_solver) :: solver
    integer :: rank, ranks

    call expect(kr_context_create(0, context) == KR_ERROR_MPI, 'a context before MPI_Init')
    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)

    call ok(kr_context_create(MPI_COMM_SELF%MPI_VAL, context, 'backend=cpu  '))
    call ok(kr_layout_contiguous(context, 3, rows))
    call multiplies_other_types()
    call ok(kr_matrix_from_csr(rows, rows, start, column, real(entries, dp), A, 'format=hll'))
    call ok(kr_solver_create(A, solver, 'rtol=1e-13'))
    call solves_sections_and_columns()
    call solves_components()
    call describes()
    call reports_errors()
    call calls_back()
    call assembles_in_a_loop()
    call release()

    call ok(kr_context_create(MPI_COMM_WORLD%MPI_VAL, context))
    call assembles_across_ranks()
    call release()
    call ok(kr_context_create(MPI_COMM_WORLD%MPI_VAL, context))
    call solves_a_model_problem()
    call kr_context_destroy(context)
    call MPI_Finalize()

contains

    subroutine expect(condition, what)
        logical, intent(in) :: condition
        character(*), intent(in) :: what
        if (condition) return
        print '(2a)', 'FAILED: ', what
        error stop
    end subroutine

    subroutine ok(status)
        integer, intent(in) :: status
        call expect(status == KR_OK, kr_error(context))
    end subroutine

    subroutine refused(status, wanted, words)
        integer, intent(in) :: status, wanted
        character(*), intent(in) :: words
        character(:), allocatable :: message
        message = kr_error(context)
        call expect(status == wanted .and. index(message, words) > 0, words//' in: '//message)
    end subroutine

    subroutine release()
        call kr_solver_destroy(solver)
        call kr_matrix_destroy(A)
        call kr_layout_destroy(rows)
        call kr_context_destroy(context)
    end subroutine

    subroutine multiplies_other_types()
        complex(dp), parameter :: i = (0, 1)
        real(sp) :: y(3), z(3)
        complex(sp) :: cy(3), cz(3)
        complex(dp) :: zy(3), zz(3)
        y = 1
        call ok(kr_matrix_from_csr(rows, rows, int(start, c_int64_t), int(column, c_int64_t), &
                                   real(entries, sp), A))
        call ok(kr_multiply(A, KR_PLAIN, kr_real(2d0), real(solution, sp), kr_real(1d0), y, z))
        call expect(all(abs(z - (2*rhs + 1)) < 1e-5), 'a product in single precision')
        call kr_matrix_destroy(A)

        cy = 0
        call ok(kr_matrix_from_csr(rows, rows, start, column, cmplx(0, entries, sp), A))
        call ok(kr_multiply(A, KR_PLAIN, kr_real(1d0), cmplx(solution), kr_real(0d0), cy, cz))
        call expect(all(abs(cz - i*rhs) < 1e-5), 'a complex product in single precision')
        call kr_matrix_destroy(A)

        zy = 0
        call ok(kr_matrix_from_csr(rows, rows, start - 1, column - 1, i*entries, A, 'index_base=0'))
        call ok(kr_multiply(A, KR_CONJUGATE_TRANSPOSE, kr_complex(0d0, 1d0), i*solution, &
                            kr_real(0d0), zy, zz))
        call expect(all(abs(zz - i*[0, 1, 10]) < 1e-13), 'a conjugated product')
        call kr_matrix_destroy(A)
    end subroutine

    subroutine solves_sections_and_columns()
        real(dp) :: b(5, 3), x(4, 6)
        type(kr_result) :: result, results(2)
        b = -7
        x = -7
        b(2, :) = rhs
        call ok(kr_solve(solver, b(2, :), x(3, 2::2), result))
        call expect(all(abs(x(3, 2::2) - solution) < 1e-11), 'a solve of strided sections')
        call expect(count(x < 0) == size(x) - 3, 'the rest of x is untouched')
        call expect(result%iterations > 0 .and. result%residual < 1e-13, 'the result')

        b(2:4, 1) = rhs
        b(2:4, 3) = 0
        call ok(kr_solve(solver, b(2:4, ::2), x(:3, 4:5), results))
        call expect(all(abs(x(:3, 4) - solution) + abs(x(:3, 5)) < 1e-11), 'a solve of two columns')
        call expect(results(1)%iterations > 0 .and. results(2)%iterations == 0, 'two results')

        call ok(kr_solve_transposed(solver, KR_TRANSPOSE, real([0, 1, 10], dp), x(:3, 1)))
        call expect(all(abs(x(:3, 1) - solution) < 1e-11), 'a transposed solve')
    end subroutine

    subroutine solves_components()
        type :: cell
            real(dp) :: before = -7, b = 0, x = 0
        end type
        type(cell), target :: given(3), cells(3)
        real(dp), pointer :: x(:)
        real(dp), target :: shuffled(3), y(0:2)
        given%b = rhs
        call ok(kr_solve(solver, given%b, cells%x))
        call expect(all(abs(cells%x - solution) < 1e-11), 'a solve of components')
        cells%x = 0
        x => cells%x
        call ok(kr_solve(solver, given(:)%b, x))
        call expect(all(abs(cells%x - solution) < 1e-11), 'a solve through a pointer')
        call expect(all(cells%before < 0), 'the other components are untouched')
        shuffled = rhs([3, 1, 2])
        call ok(kr_solve(solver, shuffled([2, 3, 1]), y))
        call expect(all(abs(y - solution) < 1e-11), 'a solve of a vector subscript')
        shuffled = 2*rhs
        call ok(kr_solve(solver, kr_view(shuffled), kr_view(y)))
        call expect(all(abs(y - 2*solution) < 1e-11), 'a solve of views')
    end subroutine

    subroutine describes()
        type(kr_matrix_info) :: info
        type(kr_option_info) :: option
        integer :: read_start(4), read_column(7)
        real(dp) :: read_value(7)
        info = kr_matrix_describe(A)
        call expect(info%nonzeros == 7 .and. info%type == KR_DOUBLE, 'the sizes of a matrix')
        call expect(kr_string(info%format) == 'hll', 'the format of a matrix')
        call expect(kr_type_name(KR_COMPLEX_FLOAT) == 'complex_float', 'the name of a type')
        call expect(kr_option_describe(0, option) /= 0, 'the first option')
        call expect(verify(kr_string(option%key), 'abcdefghijklmnopqrstuvwxyz_') == 0, 'its key')
        call expect(index(kr_solver_describe(solver), 'rtol') > 0, 'the description of a solver')
        call ok(kr_matrix_get_csr(A, read_start, read_column, read_value))
        call expect(all(read_start == start) .and. all(read_column == column) .and. &
                    all(nint(read_value) == entries), 'a matrix read back')
    end subroutine

    subroutine reports_errors()
        type(kr_matrix) :: B
        type(kr_solver) :: other
        real(dp) :: x(3)
        real(sp) :: narrow(3)
        call refused(kr_solver_create(A, other, 'rtoll=1'), KR_ERROR_OPTION, 'rtol')
        call refused(kr_matrix_from_csr(rows, rows, start, column - 1, real(entries, dp), B), &
                     KR_ERROR_ARGUMENT, 'index_base=1')
        call refused(kr_solve(solver, real(rhs, sp), narrow), KR_ERROR_ARGUMENT, 'float')
        call refused(kr_solve(solver, real(rhs, dp), x(3:1:-1)), KR_ERROR_ARGUMENT, 'of x')
    end subroutine

    subroutine calls_back()
        procedure(kr_apply), pointer :: multiply
        real(dp), target :: factor
        real(dp) :: x(3)
        type(kr_system) :: system
        type(kr_solver) :: other
        factor = 4
        multiply => stretch
        system%multiply = c_funloc(multiply)
        system%rows = rows
        system%type = KR_DOUBLE
        system%user = c_loc(factor)
        call ok(kr_solver_create_for(system, other, 'method=cg'))
        call ok(kr_solve(other, real(rhs, dp), x))
        call expect(all(abs(4*x - rhs) < 1e-12), 'a solve with a callback')
        call kr_solver_destroy(other)
    end subroutine

    subroutine assembles_in_a_loop()
        real(dp), parameter :: element(2, 2) = reshape([2, -2, -1, 2], [2, 2])
        type(kr_assembly) :: assembly
        type(kr_matrix) :: B
        real(dp) :: load(3), norm
        integer :: i
        call ok(kr_assembly_create(rows, rows, KR_DOUBLE, assembly))
        do i = 1, 2
            call ok(kr_assembly_add_matrix(assembly, [i, i + 1], [i, i + 1], element))
            call ok(kr_assembly_add_vector(assembly, [i, i + 1], [1d0, 10d0]))
        end do
        call ok(kr_assembly_finish(assembly, B, load))
        call expect(all(nint(load) == [1, 11, 10]), 'an assembled vector')
        call ok(kr_multiply(B, KR_PLAIN, kr_real(1d0), real(solution, dp), kr_real(0d0), &
                            0*load, load))
        call expect(all(nint(load) == [0, 3, 2]), 'an assembled matrix')
        call ok(kr_matrix_norm(B, KR_NORM_INFINITY, norm))
        call expect(nint(norm) == 7, 'its norm')
        call ok(kr_assembly_add_vector(assembly, [2], [5d0]))
        call ok(kr_assembly_finish(assembly, vector=load))
        call expect(all(nint(load) == [0, 5, 0]), 'a vector alone')
        call kr_matrix_destroy(B)
        call kr_assembly_destroy(assembly)
    end subroutine

    ! A chain of springs with its ends held. The last rank owns all the nodes, backwards, and the
    ! first makes all the elements; so some ranks pass empty arrays.
    subroutine assembles_across_ranks()
        integer, parameter :: springs(2, 3) = reshape([1, 2, 2, 3, 3, 4], [2, 3])
        integer, parameter :: nodes(4) = [4, 3, 2, 1]
        real(dp) :: stiffness(12), b(4), x(4), middle(2)
        integer :: own, made
        type(kr_halo) :: halo
        own = merge(4, 0, rank == ranks - 1)
        made = merge(3, 0, rank == 0)
        stiffness = [1, -1, -1, 1, 1, -1, -1, 1, 1, -1, -1, 1]
        b = 0
        x = [40, 0, 0, 10]
        call ok(kr_layout_from_indices(context, nodes(:own), rows))
        call ok(kr_matrix_from_elements(rows, rows, springs(:, :made), springs(:, :made), &
                                        stiffness(:4*made), A))
        call ok(kr_matrix_set_dirichlet(A, [1, 4]))
        call ok(kr_impose_dirichlet(A, x(:own), b(:own)))
        call ok(kr_solver_create(A, solver))
        call ok(kr_solve(solver, b(:own), x(:own)))
        call ok(kr_halo_create(rows, [2, 3], halo))
        call ok(kr_halo_update(halo, x(:own), middle))
        call expect(all(abs(middle - [20, 30]) < 1e-6), 'the springs')
        call kr_halo_destroy(halo)
    end subroutine

    subroutine solves_a_model_problem()
        type(kr_problem) :: p
        type(kr_array) :: x
        type(kr_result) :: results(1)
        call ok(kr_problem_load(context, 'helmholtz:4', p))
        call ok(kr_matrix_from_csr(p%rows, p%columns, p%row_start, p%column, p%value, A, &
                                   'index_base=0'))
        call ok(kr_array_create(context, p%memory, p%rhs%type, int(p%rhs%rows), 1, x))
        call ok(kr_solver_create(A, solver))
        call ok(kr_solve(solver, p%rhs, x, results))
        call expect(results(1)%iterations > 0 .and. results(1)%residual < 1e-8, 'a solve of views')
        call kr_array_destroy(context, x)
        call kr_solver_destroy(solver)
        call kr_matrix_destroy(A)
        call kr_problem_destroy(p)
    end subroutine
end program
