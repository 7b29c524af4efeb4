! libmutex for Fortran. libmutex.h says what each call promises.
!
! As in mpi_f08, each is a subroutine that ends with an optional `ierror`. One that can give a result,
! such as LMX_TIMED_OUT, needs it. A communicator is a type(MPI_Comm) or an integer. Declare guarded
! data `volatile, target`, since it changes in calls that do not name it.
module libmutex
  use, intrinsic :: iso_c_binding
  use mpi_f08, only: MPI_Comm
  implicit none
  private

  integer, parameter, public :: LMX_OK = 0, LMX_TIMED_OUT = 1, LMX_ERR_ARGUMENT = 2, LMX_ERR_HANDLE = 3, &
    LMX_ERR_SPEC = 4, LMX_ERR_MISMATCH = 5, LMX_ERR_THREADS = 6, LMX_ERR_MPI = 7, LMX_ERR_HELD = 8, &
    LMX_ERR_NOT_HELD = 9, LMX_ERR_ABANDONED = 10, LMX_ERR_MEMORY = 11, LMX_BUSY = 12, &
    LMX_OWNER_DIED = 13, LMX_DATA_LOST = 14, LMX_ERR_STRAY_WRITE = 15
  integer, parameter, public :: LMX_STAT_ENTRIES = 0, LMX_STAT_MESSAGES_SENT = 1, &
    LMX_STAT_MESSAGES_RECEIVED = 2, LMX_STAT_SECONDS_WAITING = 3, LMX_STAT_SECONDS_HOLDING = 4, &
    LMX_STAT_BYTES_FETCHED = 5

  type, public :: lmx_mutex
    type(c_ptr), private :: c = c_null_ptr
  end type
  type, public :: lmx_cond
    type(c_ptr), private :: c = c_null_ptr
  end type
  type, public :: lmx_sem
    type(c_ptr), private :: c = c_null_ptr
  end type
  type, public :: lmx_rwlock
    type(c_ptr), private :: c = c_null_ptr
  end type
  type, public :: lmx_room
    type(c_ptr), private :: c = c_null_ptr
  end type
  type, public :: lmx_pool
    type(c_ptr), private :: c = c_null_ptr
  end type

  interface lmx_mutex_create
    module procedure mutex_create, mutex_create_f08
  end interface
  interface lmx_mutex_create_many
    module procedure mutex_create_many, mutex_create_many_f08
  end interface
  interface lmx_sem_create
    module procedure sem_create, sem_create_f08
  end interface
  interface lmx_rwlock_create
    module procedure rwlock_create, rwlock_create_f08
  end interface
  interface lmx_room_create
    module procedure room_create, room_create_f08
  end interface
  interface lmx_pool_create
    module procedure pool_create, pool_create_f08
  end interface
  interface lmx_result
    module procedure mutex_result, sem_result
  end interface
  interface lmx_pass_on_result
    module procedure mutex_pass_on_result, sem_pass_on_result
  end interface
  interface lmx_barrier
    module procedure barrier, barrier_f08
  end interface

  public :: lmx_mutex_create, lmx_mutex_create_many, lmx_sem_create, lmx_rwlock_create, lmx_room_create
  public :: lmx_pool_create, lmx_barrier, lmx_mutex_free, lmx_mutex_guard, lmx_mutex_lock, lmx_mutex_unlock
  public :: lmx_mutex_timedlock, lmx_mutex_trylock, lmx_mutex_request, lmx_mutex_stat, lmx_mutex_test
  public :: lmx_mutex_fence, lmx_mutex_free_many, lmx_mutex_lock_all, lmx_mutex_timedlock_all
  public :: lmx_mutex_unlock_all, lmx_cond_create, lmx_cond_free, lmx_cond_wait, lmx_cond_timedwait
  public :: lmx_cond_signal, lmx_cond_broadcast, lmx_sem_free, lmx_sem_acquire, lmx_sem_timedacquire
  public :: lmx_sem_release, lmx_sem_stat, lmx_rwlock_free, lmx_rwlock_guard, lmx_rwlock_rdlock
  public :: lmx_rwlock_wrlock, lmx_rwlock_unlock, lmx_rwlock_timedrdlock, lmx_rwlock_timedwrlock
  public :: lmx_rwlock_stat, lmx_room_free, lmx_room_enter, lmx_room_timedenter, lmx_room_leave, lmx_room_stat
  public :: lmx_pool_free, lmx_pool_take, lmx_pool_timedtake, lmx_pool_give, lmx_pool_stat, lmx_progress
  public :: lmx_note, lmx_last_error, lmx_result, lmx_pass_on_result

  interface
    include "c_functions.inc"
  end interface

contains

  subroutine report(code, ierror)
    integer(c_int), intent(in) :: code
    integer, optional, intent(out) :: ierror
    if (present(ierror)) ierror = code
  end subroutine

  function c_text(text)
    character(*), intent(in) :: text
    character(len_trim(text) + 1, c_char) :: c_text
    c_text = trim(text) // c_null_char
  end function

  ! For a section with gaps, that is C's LMX_NOT_CONTIGUOUS.
  type(c_ptr) function address_of(data)
    type(*), target :: data(..)
    address_of = transfer(1_c_intptr_t, c_null_ptr)
    if (is_contiguous(data)) address_of = c_loc(data)
  end function

  ! ---- Mutexes ----

  subroutine mutex_create(comm, spec, mutex, ierror)
    integer, intent(in) :: comm
    character(*), intent(in) :: spec
    type(lmx_mutex), intent(out) :: mutex
    integer, optional, intent(out) :: ierror
    call report(c_mutex_create(comm, c_text(spec), mutex%c), ierror)
  end subroutine

  subroutine mutex_create_f08(comm, spec, mutex, ierror)
    type(MPI_Comm), intent(in) :: comm
    character(*), intent(in) :: spec
    type(lmx_mutex), intent(out) :: mutex
    integer, optional, intent(out) :: ierror
    call report(c_mutex_create(comm%MPI_VAL, c_text(spec), mutex%c), ierror)
  end subroutine

  subroutine lmx_mutex_free(mutex, ierror)
    type(lmx_mutex), intent(inout) :: mutex
    integer, optional, intent(out) :: ierror
    call report(c_mutex_free(mutex%c), ierror)
  end subroutine

  subroutine lmx_mutex_guard(mutex, data, bytes, ierror)
    type(lmx_mutex), intent(in) :: mutex
    type(*), target :: data(..)
    integer(c_size_t), intent(in) :: bytes
    integer, optional, intent(out) :: ierror
    call report(c_mutex_guard(mutex%c, address_of(data), bytes), ierror)
  end subroutine

  subroutine lmx_mutex_lock(mutex, ierror)
    type(lmx_mutex), intent(in) :: mutex
    integer, optional, intent(out) :: ierror
    call report(c_mutex_lock(mutex%c), ierror)
  end subroutine

  subroutine lmx_mutex_unlock(mutex, ierror)
    type(lmx_mutex), intent(in) :: mutex
    integer, optional, intent(out) :: ierror
    call report(c_mutex_unlock(mutex%c), ierror)
  end subroutine

  subroutine lmx_mutex_timedlock(mutex, seconds, ierror)
    type(lmx_mutex), intent(in) :: mutex
    real(c_double), intent(in) :: seconds
    integer, intent(out) :: ierror
    ierror = c_mutex_timedlock(mutex%c, seconds)
  end subroutine

  subroutine lmx_mutex_trylock(mutex, ierror)
    type(lmx_mutex), intent(in) :: mutex
    integer, intent(out) :: ierror
    ierror = c_mutex_trylock(mutex%c)
  end subroutine

  subroutine lmx_mutex_request(mutex, ierror)
    type(lmx_mutex), intent(in) :: mutex
    integer, optional, intent(out) :: ierror
    call report(c_mutex_request(mutex%c), ierror)
  end subroutine

  real(c_double) function lmx_mutex_stat(mutex, which)
    type(lmx_mutex), intent(in) :: mutex
    integer, intent(in) :: which
    lmx_mutex_stat = c_mutex_stat(mutex%c, which)
  end function

  subroutine lmx_mutex_test(mutex, held, ierror)
    type(lmx_mutex), intent(in) :: mutex
    logical, intent(out) :: held
    integer, optional, intent(out) :: ierror
    integer(c_int) :: flag(1)
    flag = 0
    call report(c_mutex_test(mutex%c, flag), ierror)
    held = flag(1) /= 0
  end subroutine

  integer(c_int64_t) function lmx_mutex_fence(mutex)
    type(lmx_mutex), intent(in) :: mutex
    lmx_mutex_fence = c_mutex_fence(mutex%c)
  end function

  subroutine mutex_create_many(comm, spec, mutexes, ierror)
    integer, intent(in) :: comm
    character(*), intent(in) :: spec
    type(lmx_mutex), intent(out) :: mutexes(:)
    integer, optional, intent(out) :: ierror
    call report(c_mutex_create_many(comm, size(mutexes), c_text(spec), mutexes%c), ierror)
  end subroutine

  subroutine mutex_create_many_f08(comm, spec, mutexes, ierror)
    type(MPI_Comm), intent(in) :: comm
    character(*), intent(in) :: spec
    type(lmx_mutex), intent(out) :: mutexes(:)
    integer, optional, intent(out) :: ierror
    call report(c_mutex_create_many(comm%MPI_VAL, size(mutexes), c_text(spec), mutexes%c), ierror)
  end subroutine

  subroutine lmx_mutex_free_many(mutexes, ierror)
    type(lmx_mutex), intent(inout) :: mutexes(:)
    integer, optional, intent(out) :: ierror
    call report(c_mutex_free_many(size(mutexes), mutexes%c), ierror)
  end subroutine

  subroutine lmx_mutex_lock_all(mutexes, ierror)
    type(lmx_mutex), intent(in) :: mutexes(:)
    integer, optional, intent(out) :: ierror
    call report(c_mutex_lock_all(size(mutexes), mutexes%c), ierror)
  end subroutine

  subroutine lmx_mutex_timedlock_all(mutexes, seconds, ierror)
    type(lmx_mutex), intent(in) :: mutexes(:)
    real(c_double), intent(in) :: seconds
    integer, intent(out) :: ierror
    ierror = c_mutex_timedlock_all(size(mutexes), mutexes%c, seconds)
  end subroutine

  subroutine lmx_mutex_unlock_all(mutexes, ierror)
    type(lmx_mutex), intent(in) :: mutexes(:)
    integer, optional, intent(out) :: ierror
    call report(c_mutex_unlock_all(size(mutexes), mutexes%c), ierror)
  end subroutine

  ! ---- Conditions ----

  subroutine lmx_cond_create(mutex, cond, ierror)
    type(lmx_mutex), intent(in) :: mutex
    type(lmx_cond), intent(out) :: cond
    integer, optional, intent(out) :: ierror
    call report(c_cond_create(mutex%c, cond%c), ierror)
  end subroutine

  subroutine lmx_cond_free(cond, ierror)
    type(lmx_cond), intent(inout) :: cond
    integer, optional, intent(out) :: ierror
    call report(c_cond_free(cond%c), ierror)
  end subroutine

  subroutine lmx_cond_wait(cond, ierror)
    type(lmx_cond), intent(in) :: cond
    integer, optional, intent(out) :: ierror
    call report(c_cond_wait(cond%c), ierror)
  end subroutine

  subroutine lmx_cond_timedwait(cond, seconds, ierror)
    type(lmx_cond), intent(in) :: cond
    real(c_double), intent(in) :: seconds
    integer, intent(out) :: ierror
    ierror = c_cond_timedwait(cond%c, seconds)
  end subroutine

  subroutine lmx_cond_signal(cond, ierror)
    type(lmx_cond), intent(in) :: cond
    integer, optional, intent(out) :: ierror
    call report(c_cond_signal(cond%c), ierror)
  end subroutine

  subroutine lmx_cond_broadcast(cond, ierror)
    type(lmx_cond), intent(in) :: cond
    integer, optional, intent(out) :: ierror
    call report(c_cond_broadcast(cond%c), ierror)
  end subroutine

  ! ---- Semaphores ----

  subroutine sem_create(comm, units, spec, sem, ierror)
    integer, intent(in) :: comm
    integer, intent(in) :: units
    character(*), intent(in) :: spec
    type(lmx_sem), intent(out) :: sem
    integer, optional, intent(out) :: ierror
    call report(c_sem_create(comm, units, c_text(spec), sem%c), ierror)
  end subroutine

  subroutine sem_create_f08(comm, units, spec, sem, ierror)
    type(MPI_Comm), intent(in) :: comm
    integer, intent(in) :: units
    character(*), intent(in) :: spec
    type(lmx_sem), intent(out) :: sem
    integer, optional, intent(out) :: ierror
    call report(c_sem_create(comm%MPI_VAL, units, c_text(spec), sem%c), ierror)
  end subroutine

  subroutine lmx_sem_free(sem, ierror)
    type(lmx_sem), intent(inout) :: sem
    integer, optional, intent(out) :: ierror
    call report(c_sem_free(sem%c), ierror)
  end subroutine

  subroutine lmx_sem_acquire(sem, units, ierror)
    type(lmx_sem), intent(in) :: sem
    integer, intent(in) :: units
    integer, optional, intent(out) :: ierror
    call report(c_sem_acquire(sem%c, units), ierror)
  end subroutine

  subroutine lmx_sem_timedacquire(sem, units, seconds, ierror)
    type(lmx_sem), intent(in) :: sem
    integer, intent(in) :: units
    real(c_double), intent(in) :: seconds
    integer, intent(out) :: ierror
    ierror = c_sem_timedacquire(sem%c, units, seconds)
  end subroutine

  subroutine lmx_sem_release(sem, units, ierror)
    type(lmx_sem), intent(in) :: sem
    integer, intent(in) :: units
    integer, optional, intent(out) :: ierror
    call report(c_sem_release(sem%c, units), ierror)
  end subroutine

  real(c_double) function lmx_sem_stat(sem, which)
    type(lmx_sem), intent(in) :: sem
    integer, intent(in) :: which
    lmx_sem_stat = c_sem_stat(sem%c, which)
  end function

  ! ---- Readers and writers ----

  subroutine rwlock_create(comm, spec, rwlock, ierror)
    integer, intent(in) :: comm
    character(*), intent(in) :: spec
    type(lmx_rwlock), intent(out) :: rwlock
    integer, optional, intent(out) :: ierror
    call report(c_rwlock_create(comm, c_text(spec), rwlock%c), ierror)
  end subroutine

  subroutine rwlock_create_f08(comm, spec, rwlock, ierror)
    type(MPI_Comm), intent(in) :: comm
    character(*), intent(in) :: spec
    type(lmx_rwlock), intent(out) :: rwlock
    integer, optional, intent(out) :: ierror
    call report(c_rwlock_create(comm%MPI_VAL, c_text(spec), rwlock%c), ierror)
  end subroutine

  subroutine lmx_rwlock_free(rwlock, ierror)
    type(lmx_rwlock), intent(inout) :: rwlock
    integer, optional, intent(out) :: ierror
    call report(c_rwlock_free(rwlock%c), ierror)
  end subroutine

  subroutine lmx_rwlock_guard(rwlock, data, bytes, ierror)
    type(lmx_rwlock), intent(in) :: rwlock
    type(*), target :: data(..)
    integer(c_size_t), intent(in) :: bytes
    integer, optional, intent(out) :: ierror
    call report(c_rwlock_guard(rwlock%c, address_of(data), bytes), ierror)
  end subroutine

  subroutine lmx_rwlock_rdlock(rwlock, ierror)
    type(lmx_rwlock), intent(in) :: rwlock
    integer, optional, intent(out) :: ierror
    call report(c_rwlock_rdlock(rwlock%c), ierror)
  end subroutine

  subroutine lmx_rwlock_wrlock(rwlock, ierror)
    type(lmx_rwlock), intent(in) :: rwlock
    integer, optional, intent(out) :: ierror
    call report(c_rwlock_wrlock(rwlock%c), ierror)
  end subroutine

  subroutine lmx_rwlock_unlock(rwlock, ierror)
    type(lmx_rwlock), intent(in) :: rwlock
    integer, optional, intent(out) :: ierror
    call report(c_rwlock_unlock(rwlock%c), ierror)
  end subroutine

  subroutine lmx_rwlock_timedrdlock(rwlock, seconds, ierror)
    type(lmx_rwlock), intent(in) :: rwlock
    real(c_double), intent(in) :: seconds
    integer, intent(out) :: ierror
    ierror = c_rwlock_timedrdlock(rwlock%c, seconds)
  end subroutine

  subroutine lmx_rwlock_timedwrlock(rwlock, seconds, ierror)
    type(lmx_rwlock), intent(in) :: rwlock
    real(c_double), intent(in) :: seconds
    integer, intent(out) :: ierror
    ierror = c_rwlock_timedwrlock(rwlock%c, seconds)
  end subroutine

  real(c_double) function lmx_rwlock_stat(rwlock, which)
    type(lmx_rwlock), intent(in) :: rwlock
    integer, intent(in) :: which
    lmx_rwlock_stat = c_rwlock_stat(rwlock%c, which)
  end function

  ! ---- Rooms ----

  subroutine room_create(comm, seats, spec, room, ierror)
    integer, intent(in) :: comm
    integer, intent(in) :: seats
    character(*), intent(in) :: spec
    type(lmx_room), intent(out) :: room
    integer, optional, intent(out) :: ierror
    call report(c_room_create(comm, seats, c_text(spec), room%c), ierror)
  end subroutine

  subroutine room_create_f08(comm, seats, spec, room, ierror)
    type(MPI_Comm), intent(in) :: comm
    integer, intent(in) :: seats
    character(*), intent(in) :: spec
    type(lmx_room), intent(out) :: room
    integer, optional, intent(out) :: ierror
    call report(c_room_create(comm%MPI_VAL, seats, c_text(spec), room%c), ierror)
  end subroutine

  subroutine lmx_room_free(room, ierror)
    type(lmx_room), intent(inout) :: room
    integer, optional, intent(out) :: ierror
    call report(c_room_free(room%c), ierror)
  end subroutine

  subroutine lmx_room_enter(room, group, ierror)
    type(lmx_room), intent(in) :: room
    integer, intent(in) :: group
    integer, optional, intent(out) :: ierror
    call report(c_room_enter(room%c, group), ierror)
  end subroutine

  subroutine lmx_room_timedenter(room, group, seconds, ierror)
    type(lmx_room), intent(in) :: room
    integer, intent(in) :: group
    real(c_double), intent(in) :: seconds
    integer, intent(out) :: ierror
    ierror = c_room_timedenter(room%c, group, seconds)
  end subroutine

  subroutine lmx_room_leave(room, ierror)
    type(lmx_room), intent(in) :: room
    integer, optional, intent(out) :: ierror
    call report(c_room_leave(room%c), ierror)
  end subroutine

  real(c_double) function lmx_room_stat(room, which)
    type(lmx_room), intent(in) :: room
    integer, intent(in) :: which
    lmx_room_stat = c_room_stat(room%c, which)
  end function

  ! ---- Pools: as many items as `ids` has room for, numbered from 0 ----

  subroutine pool_create(comm, items, spec, pool, ierror)
    integer, intent(in) :: comm
    integer, intent(in) :: items
    character(*), intent(in) :: spec
    type(lmx_pool), intent(out) :: pool
    integer, optional, intent(out) :: ierror
    call report(c_pool_create(comm, items, c_text(spec), pool%c), ierror)
  end subroutine

  subroutine pool_create_f08(comm, items, spec, pool, ierror)
    type(MPI_Comm), intent(in) :: comm
    integer, intent(in) :: items
    character(*), intent(in) :: spec
    type(lmx_pool), intent(out) :: pool
    integer, optional, intent(out) :: ierror
    call report(c_pool_create(comm%MPI_VAL, items, c_text(spec), pool%c), ierror)
  end subroutine

  subroutine lmx_pool_free(pool, ierror)
    type(lmx_pool), intent(inout) :: pool
    integer, optional, intent(out) :: ierror
    call report(c_pool_free(pool%c), ierror)
  end subroutine

  subroutine lmx_pool_take(pool, ids, ierror)
    type(lmx_pool), intent(in) :: pool
    integer(c_int), intent(out) :: ids(:)
    integer, optional, intent(out) :: ierror
    call report(c_pool_take(pool%c, size(ids), ids), ierror)
  end subroutine

  subroutine lmx_pool_timedtake(pool, ids, seconds, ierror)
    type(lmx_pool), intent(in) :: pool
    integer(c_int), intent(out) :: ids(:)
    real(c_double), intent(in) :: seconds
    integer, intent(out) :: ierror
    ierror = c_pool_timedtake(pool%c, size(ids), ids, seconds)
  end subroutine

  subroutine lmx_pool_give(pool, ids, ierror)
    type(lmx_pool), intent(in) :: pool
    integer(c_int), intent(in) :: ids(:)
    integer, optional, intent(out) :: ierror
    call report(c_pool_give(pool%c, size(ids), ids), ierror)
  end subroutine

  real(c_double) function lmx_pool_stat(pool, which)
    type(lmx_pool), intent(in) :: pool
    integer, intent(in) :: which
    lmx_pool_stat = c_pool_stat(pool%c, which)
  end function

  ! ---- News of a death ----

  integer function mutex_result(mutex)
    type(lmx_mutex), intent(in) :: mutex
    mutex_result = c_result(mutex%c)
  end function

  integer function sem_result(sem)
    type(lmx_sem), intent(in) :: sem
    sem_result = c_result(sem%c)
  end function

  subroutine mutex_pass_on_result(mutex, ierror)
    type(lmx_mutex), intent(in) :: mutex
    integer, optional, intent(out) :: ierror
    call report(c_pass_on_result(mutex%c), ierror)
  end subroutine

  subroutine sem_pass_on_result(sem, ierror)
    type(lmx_sem), intent(in) :: sem
    integer, optional, intent(out) :: ierror
    call report(c_pass_on_result(sem%c), ierror)
  end subroutine

  ! ---- The rest ----

  subroutine barrier(comm, ierror)
    integer, intent(in) :: comm
    integer, optional, intent(out) :: ierror
    call report(c_barrier(comm), ierror)
  end subroutine

  subroutine barrier_f08(comm, ierror)
    type(MPI_Comm), intent(in) :: comm
    integer, optional, intent(out) :: ierror
    call report(c_barrier(comm%MPI_VAL), ierror)
  end subroutine

  subroutine lmx_progress(ierror)
    integer, optional, intent(out) :: ierror
    call report(c_progress(), ierror)
  end subroutine

  subroutine lmx_note(text)
    character(*), intent(in) :: text
    call c_note(c_text(text))
  end subroutine

  function lmx_last_error() result(text)
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(c_last_error(), letters, [c_length(c_last_error())])
    allocate(character(size(letters)) :: text)
    text = transfer(letters, text)
  end function
end module
