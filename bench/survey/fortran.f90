! Times the Fortran module on native arrays of doubles: fortran BACKEND PROBLEM...
! Each time is the best of some calls, and the records are those of library.c.
program survey
    use iso_fortran_env, only: int64, real64
    use krait
    use mpi_f08
    implicit none

    real(real64), parameter :: enough_seconds = 0.1_real64
    type(kr_context) :: context
    type(kr_problem) :: problem
    type(kr_matrix) :: A
    type(kr_solver) :: solver
    type(kr_result) :: result
    integer(int64), allocatable, target :: wide_start(:)
    integer, allocatable, target :: row_start(:), column(:)
    real(real64), allocatable, target :: value(:), x(:), y(:)
    character(256) :: word
    integer :: i

    call MPI_Init()
    call get_command_argument(1, word)
    call must(kr_context_create(MPI_COMM_WORLD%MPI_VAL, context, 'backend='//word))
    do i = 2, command_argument_count()
        call get_command_argument(i, word)
        call load()
        call time('csr')
        call time('multiply')
        call time('set_up')
        call time('solve')
        call record('iterations', real(result%iterations, real64))
        call time('refresh')
        call kr_problem_destroy(problem)
        deallocate (wide_start, row_start, column, value, x, y)
    end do
    call kr_solver_destroy(solver)
    call kr_matrix_destroy(A)
    call kr_context_destroy(context)
    call MPI_Finalize()

contains

    subroutine must(status)
        integer, intent(in) :: status
        if (status == KR_OK) return
        print '(a)', kr_error(context)
        error stop
    end subroutine

    subroutine record(quantity, figure)
        character(*), intent(in) :: quantity
        real(real64), intent(in) :: figure
        print '(a, 1x, a, es16.8)', trim(word), quantity, figure
    end subroutine

    subroutine load()
        call must(kr_problem_load(context, word, problem))
        associate (rows => problem%row_start%rows - 1, entries => problem%value%rows)
            allocate (wide_start(rows + 1), column(entries), value(entries), x(rows), y(rows))
        end associate
        call must(kr_array_copy(context, problem%row_start, kr_view(wide_start)))
        call must(kr_array_copy(context, problem%column, kr_view(column)))
        call must(kr_array_copy(context, problem%value, kr_view(value)))
        row_start = int(wide_start + 1)
        column = column + 1
        call random_number(x)
        x = 2*x - 1
        call record('rows', real(size(x), real64))
    end subroutine

    integer function perform(operation) result(status)
        character(*), intent(in) :: operation
        select case (operation)
        case ('csr')
            call kr_matrix_destroy(A)
            status = kr_matrix_from_csr(problem%rows, problem%columns, row_start, column, value, A)
        case ('multiply')
            status = kr_multiply(A, KR_PLAIN, kr_real(1d0), x, kr_real(0d0), y, y)
        case ('set_up')
            call kr_solver_destroy(solver)
            status = kr_solver_create(A, solver)
        case ('solve')
            status = kr_solve(solver, x, y, result)
        case default
            call must(kr_matrix_set_values(A, value))
            status = kr_solver_refresh(solver)
        end select
    end function

    subroutine time(operation)
        character(*), intent(in) :: operation
        real(real64) :: best, total, started, seconds
        integer :: calls
        best = huge(best)
        total = 0
        calls = 0
        do while (calls < 3 .or. total < enough_seconds)
            started = MPI_Wtime()
            call must(perform(operation))
            call must(kr_synchronize(context))
            seconds = MPI_Wtime() - started
            best = min(best, seconds)
            total = total + seconds
            calls = calls + 1
        end do
        call record(operation, best)
    end subroutine

end program
