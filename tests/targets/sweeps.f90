! A module whose work is in a parallel region, and 300 rounds of it.
module grid
  implicit none
  integer, volatile :: rounds = 0
contains
  subroutine finish_round()
    rounds = rounds + 1
  end subroutine

  subroutine sweep(cells)
    real(8), intent(inout) :: cells(:)
    integer :: i
    !$omp parallel do
    do i = 1, size(cells)
      cells(i) = cos(cells(i))
    end do
  end subroutine
end module

program sweeps
  use grid
  implicit none
  real(8), save :: cells(100000) = 0
  do while (rounds < 300)
    call sweep(cells)
    call finish_round()
  end do
end program
