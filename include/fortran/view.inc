    ! Views of ELEMENT, whose kr_type is TAG. These two serve a call's own dummy arguments.
    type(kr_array) function view_vector(array) result(view)
        ELEMENT, intent(in), target :: array(:)
        view = kr_array(c_null_ptr, size(array, kind=c_int64_t), 1, 1, 0, TAG)
        if (view%rows > 0) view%data = c_loc(array(1))
        if (view%rows > 1) view%row_stride = stride(TAG, view%data, c_loc(array(2)))
        view%column_stride = view%rows*view%row_stride
    end function

    type(kr_array) function view_columns(array) result(view)
        ELEMENT, intent(in), target :: array(:, :)
        integer(c_int64_t) :: rows
        rows = size(array, 1, c_int64_t)
        view = kr_array(c_null_ptr, rows, size(array, 2, c_int64_t), 1, rows, TAG)
        if (rows == 0 .or. view%columns == 0) return
        view%data = c_loc(array(1, 1))
        if (rows > 1) view%row_stride = stride(TAG, view%data, c_loc(array(2, 1)))
        view%column_stride = rows*view%row_stride
        if (view%columns > 1) view%column_stride = stride(TAG, view%data, c_loc(array(1, 2)))
    end function

    ! The user's kr_view. Its dummy makes a compiler refuse any array that it might have to copy.
    type(kr_array) function kept_vector(array)
        ELEMENT, intent(in), pointer, contiguous :: array(:)
        kept_vector = view_vector(array)
    end function

    type(kr_array) function kept_columns(array)
        ELEMENT, intent(in), pointer, contiguous :: array(:, :)
        kept_columns = view_columns(array)
    end function
