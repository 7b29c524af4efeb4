! A delete callback uses MPI and the lock within MPI_Finalize, where MPICH allows only one thread.
module last_words
  use mpi_f08
  use libmutex
  implicit none
  type(lmx_mutex) :: mutex
contains
  subroutine say_them(comm, key, attribute, extra, ierror)
    type(MPI_Comm) :: comm
    integer :: key, ierror, i
    integer(MPI_ADDRESS_KIND) :: attribute, extra
    logical :: has_come
    do i = 1, 1000000
      call MPI_Iprobe(MPI_ANY_SOURCE, 0, MPI_COMM_WORLD, has_come, MPI_STATUS_IGNORE)
    end do
    call lmx_mutex_lock(mutex)
    call lmx_mutex_unlock(mutex)
  end subroutine
end module

program finalize
  use last_words
  implicit none
  integer :: provided, key

  call MPI_Init_thread(MPI_THREAD_MULTIPLE, provided)
  call lmx_mutex_create(MPI_COMM_WORLD, "ricart-agrawala", mutex)
  call MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, say_them, key, 0_MPI_ADDRESS_KIND)
  call MPI_Comm_set_attr(MPI_COMM_SELF, key, 0_MPI_ADDRESS_KIND)
  call MPI_Finalize()
  print "(a)", "passed"
end program
