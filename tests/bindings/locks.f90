! Every kind of lock from Fortran, with integer communicators, on 3 ranks.
program locks
  use, intrinsic :: iso_c_binding
  use mpi
  use libmutex
  implicit none
  integer(c_int), volatile, target :: turn = 0, table(2, 3) = 0
  integer :: provided, rank, code, ids(2), total(1), deaths(2)
  logical :: held
  type(lmx_mutex) :: mutex, many(4)
  type(lmx_cond) :: moved
  type(lmx_sem) :: sem
  type(lmx_rwlock) :: rw
  type(lmx_room) :: room
  type(lmx_pool) :: pool

  call MPI_Init_thread(MPI_THREAD_MULTIPLE, provided, code)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, code)
  call MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN, code)

  call lmx_mutex_create(MPI_COMM_WORLD, "lamprot   ", mutex, code)
  call check(code == LMX_ERR_SPEC .and. index(lmx_last_error(), '"lamport"') > 0, "a wrong spec")
  call lmx_mutex_create(MPI_COMM_WORLD, "lamport", mutex)
  call lmx_mutex_guard(mutex, table(1, :), 12_c_size_t, code)
  call check(code == LMX_ERR_ARGUMENT .and. index(lmx_last_error(), "stride") > 0, "data with gaps")
  call lmx_mutex_guard(mutex, turn, c_sizeof(turn))
  call lmx_cond_create(mutex, moved)
  call lmx_mutex_lock(mutex)
  do while (turn /= 2 - rank)
    call lmx_cond_wait(moved)
  end do
  turn = turn + 1
  call lmx_pass_on_result(mutex)
  call check(lmx_result(mutex) == LMX_OK, "the result")
  deaths = -1
  call lmx_dead_ranks(mutex, ids, deaths(1))
  call lmx_dead_holders(mutex, ids, deaths(2), code)
  call check(code == LMX_OK .and. all(deaths == 0), "deaths")
  call lmx_cond_broadcast(moved)
  call check(lmx_mutex_fence(mutex) > 2 - rank, "the fence")
  if (rank /= 0) call lmx_mutex_unlock(mutex)
  call lmx_barrier(MPI_COMM_WORLD)
  if (rank /= 0) then
    call lmx_mutex_trylock(mutex, code)
    call check(code == LMX_BUSY, "trylock")
    call lmx_mutex_timedlock(mutex, 0.01d0, code)
    call check(code == LMX_TIMED_OUT, "timedlock")
  end if
  call lmx_barrier(MPI_COMM_WORLD)
  if (rank == 0) call lmx_mutex_unlock(mutex)
  call lmx_mutex_request(mutex)
  held = .false.
  do while (.not. held)
    call lmx_mutex_test(mutex, held)
  end do
  call lmx_mutex_unlock(mutex)
  call lmx_cond_free(moved)
  call lmx_mutex_free(mutex)

  call lmx_mutex_create_many(MPI_COMM_WORLD, "", many)
  call lmx_mutex_lock_all(many(4:1:-2))
  call lmx_mutex_unlock_all(many(2:4:2), code)
  call check(code == LMX_OK .and. nint(lmx_mutex_stat(many(2), LMX_STAT_ENTRIES)) == 1, "lock_all")
  call lmx_mutex_free_many(many)

  call lmx_rwlock_create(MPI_COMM_WORLD, "", rw)
  call lmx_sem_create(MPI_COMM_WORLD, 6, "", sem)
  call lmx_room_create(MPI_COMM_WORLD, 0, "", room)
  call lmx_pool_create(MPI_COMM_WORLD, 6, "", pool)
  call lmx_rwlock_guard(rw, table, c_sizeof(table))
  call try_each()
  call lmx_rwlock_wrlock(rw)
  table = table + 1
  call lmx_rwlock_unlock(rw)
  call lmx_barrier(MPI_COMM_WORLD)
  call lmx_rwlock_rdlock(rw)
  call lmx_sem_acquire(sem, 2)
  call lmx_room_enter(room, 5)
  call lmx_pool_timedtake(pool, ids, 60d0, code)
  call MPI_Allreduce([sum(ids)], total, 1, MPI_INTEGER, MPI_SUM, MPI_COMM_WORLD, code)
  call check(total(1) == 15 .and. all(table == 3), "sharing")
  call lmx_pool_give(pool, ids)
  call lmx_room_leave(room)
  call lmx_sem_release(sem, 2)
  call lmx_rwlock_unlock(rw, code)
  call check(code == LMX_OK, "unlock")
  call key_ranges()
  call MPI_Finalize(code)
  print "(a)", "passed"

contains

  ! Rank 0 finds every lock free, and then rank 1 finds each busy.
  subroutine try_each()
    integer :: who, codes(4), four(4)
    do who = 0, 1
      call lmx_barrier(MPI_COMM_WORLD)
      if (rank /= who) cycle
      call lmx_rwlock_trywrlock(rw, codes(1))
      call lmx_sem_tryacquire(sem, 4, codes(2))
      call lmx_room_tryenter(room, who, codes(3))
      call lmx_pool_trytake(pool, four, codes(4))
      call check(all(codes == merge(LMX_OK, LMX_BUSY, who == 0)), "trying")
      if (who == 0) cycle
      call lmx_rwlock_tryrdlock(rw, code)
      call check(code == LMX_BUSY, "reading beside a writer")
    end do
    call lmx_barrier(MPI_COMM_WORLD)
    if (rank == 0) call lmx_rwlock_downgrade(rw)
    if (rank /= 0) call lmx_rwlock_rdlock(rw)
    call lmx_barrier(MPI_COMM_WORLD)
    call check(lmx_result(rw) == LMX_OK, "a reader's result")
    call lmx_rwlock_unlock(rw)
    if (rank /= 0) return
    call lmx_sem_release(sem, 4)
    call lmx_room_leave(room)
    call lmx_pool_give(pool, four)
  end subroutine

  ! Each rank writes its own ten keys, beyond 32 bits, and all read the last key there is.
  subroutine key_ranges()
    integer(c_int64_t), parameter :: one = 1, ten = 10, far = 2_c_int64_t**40, last = -1
    integer(c_int64_t) :: theirs
    integer :: codes(4)
    type(lmx_ranges) :: keys
    theirs = far * mod(rank + 1, 3) + 9
    call lmx_ranges_create(MPI_COMM_WORLD, "", keys)
    call lmx_ranges_lock(keys, far * rank, ten)
    call lmx_ranges_rdlock(keys, last, one)
    call lmx_barrier(MPI_COMM_WORLD)
    call lmx_ranges_trylock(keys, theirs, one, codes(1))
    call lmx_ranges_tryrdlock(keys, theirs, one, codes(2))
    call lmx_ranges_timedlock(keys, theirs, one, 0.01d0, codes(3))
    call lmx_ranges_timedrdlock(keys, theirs, one, 0.01d0, codes(4))
    call check(all(codes == [LMX_BUSY, LMX_BUSY, LMX_TIMED_OUT, LMX_TIMED_OUT]), "another's keys")
    call lmx_barrier(MPI_COMM_WORLD)
    call lmx_ranges_unlock(keys, far * rank, one, code)
    call check(code == LMX_ERR_NOT_HELD, "part of a range")
    call lmx_ranges_unlock(keys, far * rank, ten, codes(1))
    call lmx_ranges_unlock(keys, last, one, codes(2))
    call check(all(codes(1:2) == LMX_OK), "unlocking ranges")
    call check(nint(lmx_ranges_stat(keys, LMX_STAT_ENTRIES)) == 2, "the entries of ranges")
    call lmx_ranges_free(keys)
  end subroutine

  subroutine check(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop what
  end subroutine
end program
