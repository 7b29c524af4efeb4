! Who has died, from Fortran. It needs 3 ranks of Open MPI 5, with fault tolerance.
program deaths
  use, intrinsic :: iso_c_binding
  use mpi_f08
  use libmutex
  implicit none
  integer(c_int), volatile, target :: balance = 0
  integer :: provided, rank, code, ranks(3), count
  type(lmx_mutex) :: mutex

  call MPI_Init_thread(MPI_THREAD_MULTIPLE, provided)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank)
  call lmx_mutex_create(MPI_COMM_WORLD, "survive=yes", mutex)
  call lmx_mutex_guard(mutex, balance, c_sizeof(balance))
  if (rank == 2) then
    call lmx_mutex_lock(mutex)
    balance = 30
    call lmx_mutex_unlock(mutex)
    call lmx_mutex_lock(mutex)
    balance = -1
  end if
  call lmx_barrier(MPI_COMM_WORLD)
  if (rank == 2) call kill(getpid(), 9)

  if (rank == 1) then
    call lmx_mutex_lock(mutex, code)
    if (code /= LMX_OWNER_DIED .or. balance /= 30) error stop "the news, and the data of the last unlock"
    call lmx_dead_holders(mutex, ranks, count)
    if (count /= 1 .or. ranks(1) /= 2) error stop "who died inside"
    ranks = -1
    call lmx_dead_ranks(mutex, ranks, count)
    if (count /= 1 .or. ranks(1) /= 2) error stop "who is dead"
    call lmx_mutex_unlock(mutex)
    print "(a)", "passed"
  end if
  call lmx_mutex_free(mutex)
  call MPI_Finalize()
end program
