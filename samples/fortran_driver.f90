! -Laplace(u) = f in the unit square, from Fortran: native arrays, and indices from 1.
program fortran_driver
    use krait
    use mpi_f08
    implicit none

    integer, parameter :: dp = kind(1d0)
    real(dp), parameter :: pi = acos(-1.0_dp)
    type(kr_context) :: context
    integer :: rank, ranks
    real(dp) :: coarse, fine, order

    call MPI_Init()
    call MPI_Comm_rank(MPI_COMM_WORLD, rank)
    call MPI_Comm_size(MPI_COMM_WORLD, ranks)
    call check(kr_context_create(MPI_COMM_WORLD%MPI_VAL, context))
    call solve(31, coarse)
    call solve(63, fine)
    order = log(coarse/fine)/log(2.0_dp)
    if (rank == 0) print '(a, 2es9.2, a, f5.2)', 'errors', coarse, fine, ', order', order
    call kr_context_destroy(context)
    call MPI_Finalize()
    if (.not. abs(order - 2) < 0.15_dp) error stop 'the error is not of second order'

contains

    subroutine check(status)
        integer, intent(in) :: status
        if (status == KR_OK) return
        if (rank == 0) print '(a)', kr_error(context)
        error stop
    end subroutine

    ! The five-point rows of the points first to last, on an n x n grid.
    subroutine assemble(n, first, last, row_start, column, value)
        integer, intent(in) :: n, first, last
        integer, intent(out) :: row_start(first:), column(:)
        real(dp), intent(out) :: value(:)
        integer :: point, from, to
        logical :: inside(5)

        row_start(first) = 1
        do point = first, last
            inside = [point > n, mod(point, n) /= 1, .true., mod(point, n) /= 0, point <= n*n - n]
            from = row_start(point)
            to = from + count(inside) - 1
            column(from:to) = pack(point + [-n, -1, 0, 1, n], inside)
            value(from:to) = pack([-1, -1, 4, -1, -1]*(n + 1.0_dp)**2, inside)
            row_start(point + 1) = to + 1
        end do
    end subroutine

    subroutine solve(n, error)
        integer, intent(in) :: n
        real(dp), intent(out) :: error
        integer, allocatable :: row_start(:), column(:)
        real(dp), allocatable :: value(:), exact(:), u(:)
        integer :: first, last, own, entries, point
        type(kr_layout) :: rows
        type(kr_matrix) :: A
        type(kr_solver) :: solver
        type(kr_result) :: result

        first = n*n*rank/ranks + 1
        last = n*n*(rank + 1)/ranks
        own = last - first + 1
        allocate (row_start(own + 1), column(5*own), value(5*own), exact(own), u(own))
        call assemble(n, first, last, row_start, column, value)
        entries = row_start(own + 1) - 1
        exact = [(sin(pi*(mod(point - 1, n) + 1)/(n + 1)) &
                  *sin(2*pi*((point - 1)/n + 1)/(n + 1)), point=first, last)]

        call check(kr_layout_contiguous(context, own, rows))
        call check(kr_matrix_from_csr(rows, rows, row_start, column(:entries), value(:entries), A))
        call check(kr_solver_create(A, solver, 'rtol=1e-10'))
        call check(kr_solve(solver, 5*pi**2*exact, u, result))
        if (rank == 0) print '(i0, 4a)', result%iterations, ' iterations of ', &
            kr_string(result%method), ' with ', kr_string(result%prec)
        call kr_solver_destroy(solver)
        call kr_matrix_destroy(A)
        call kr_layout_destroy(rows)

        error = sum((u - exact)**2)
        call MPI_Allreduce(MPI_IN_PLACE, error, 1, MPI_DOUBLE_PRECISION, MPI_SUM, MPI_COMM_WORLD)
        error = sqrt(error)/(n + 1)
    end subroutine

end program
