! Between Fortran's data and C's: addresses, coefficients and strings.
module krait_values
    use krait_bindings
    implicit none
    private
    public :: kr_view_as, kr_real, kr_complex, kr_scalar_at, kr_string, stride

    ! The text of a C string, given by its address or as an array.
    interface kr_string
        procedure string_at, string_in
    end interface

contains

    ! ---- Views ----

    ! For memory that Fortran cannot describe, such as a GPU's: columns that follow one another.
    type(kr_array) function kr_view_as(type, data, rows, columns) result(view)
        integer(c_int), intent(in) :: type
        type(c_ptr), intent(in) :: data
        integer, intent(in) :: rows, columns
        view = kr_array(data, rows, columns, 1, rows, type)
    end function

    ! The elements of `type` from one address to another; or -1, which Krait refuses.
    integer(c_int64_t) function stride(type, first, second)
        integer(c_int), intent(in) :: type
        type(c_ptr), intent(in) :: first, second
        integer(c_intptr_t) :: bytes
        bytes = transfer(second, bytes) - transfer(first, bytes)
        stride = merge(bytes/kr_type_size(type), -1_c_intptr_t, mod(bytes, kr_type_size(type)) == 0)
    end function

    ! ---- Coefficients ----

    type(kr_scalar) function kr_real(re)
        real(c_double), intent(in) :: re
        kr_real = kr_scalar(re=re)
    end function

    type(kr_scalar) function kr_complex(re, im)
        real(c_double), intent(in) :: re, im
        kr_complex = kr_scalar(re=re, im=im)
    end function

    type(kr_scalar) function kr_scalar_at(address)
        type(c_ptr), intent(in) :: address
        kr_scalar_at = kr_scalar(at=address)
    end function

    ! ---- Strings ----

    function string_in(letters) result(text)
        character(kind=c_char), intent(in) :: letters(:)
        character(:), allocatable :: text
        text = transfer(letters, repeat(' ', size(letters)))
        text = text(:index(text//c_null_char, c_null_char) - 1)
    end function

    function string_at(address) result(text)
        type(c_ptr), intent(in) :: address
        character(:), allocatable :: text
        character(kind=c_char), pointer :: letters(:)
        interface
            integer(c_size_t) function strlen(string) bind(C)
                import
                type(c_ptr), value :: string
            end function
        end interface
        text = ''
        if (.not. c_associated(address)) return
        call c_f_pointer(address, letters, [strlen(address)])
        text = string_in(letters)
    end function
end module
