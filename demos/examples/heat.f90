! Each rank works out a part of a rod's heat, and adds it to a total that travels with its mutex.
program heat
  use, intrinsic :: iso_c_binding, only: c_double, c_sizeof
  use mpi_f08
  use libmutex
  implicit none
  integer, parameter :: cells = 1200
  real(c_double), volatile, target :: total = 0
  type(lmx_mutex) :: mutex
  integer :: provided, rank, ranks, cell

  call MPI_Init_thread(MPI_THREAD_MULTIPLE, provided)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call MPI_Comm_size(MPI_COMM_WORLD, ranks)
  call lmx_mutex_create(MPI_COMM_WORLD, "name=total", mutex)
  call lmx_mutex_guard(mutex, total, c_sizeof(total))

  call lmx_mutex_lock(mutex)
  total = total + sum([(0.5d0 * cell, cell = rank + 1, cells, ranks)])
  call lmx_note("has added its part")
  call lmx_mutex_unlock(mutex)

  call lmx_barrier(MPI_COMM_WORLD)
  if (rank == 0) then
    call lmx_mutex_lock(mutex)
    print "(a, f0.1)", "the total is ", total
    call lmx_mutex_unlock(mutex)
  end if
  call lmx_mutex_free(mutex)
  call MPI_Finalize()
end program
