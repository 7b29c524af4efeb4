! The C functions that libmutex.f90 calls. Each is spelt out, since gfortran 12 forgets `value` from
! the second call on when functions share an abstract interface.
integer(c_int) function c_mutex_create(comm, text, handle) bind(C, name="lmx_f_mutex_create")
  import
  integer(c_int), value :: comm
  character(kind=c_char) :: text(*)
  type(c_ptr) :: handle
end function
integer(c_int) function c_mutex_free(handle) bind(C, name="lmx_mutex_free")
  import
  type(c_ptr) :: handle
end function
integer(c_int) function c_mutex_guard(handle, data, bytes) bind(C, name="lmx_mutex_guard")
  import
  type(c_ptr), value :: handle, data
  integer(c_size_t), value :: bytes
end function
integer(c_int) function c_mutex_lock(handle) bind(C, name="lmx_mutex_lock")
  import
  type(c_ptr), value :: handle
end function
integer(c_int) function c_mutex_unlock(handle) bind(C, name="lmx_mutex_unlock")
  import
  type(c_ptr), value :: handle
end function
integer(c_int) function c_mutex_timedlock(handle, seconds) bind(C, name="lmx_mutex_timedlock")
  import
  type(c_ptr), value :: handle
  real(c_double), value :: seconds
end function
integer(c_int) function c_mutex_trylock(handle) bind(C, name="lmx_mutex_trylock")
  import
  type(c_ptr), value :: handle
end function
integer(c_int) function c_mutex_request(handle) bind(C, name="lmx_mutex_request")
  import
  type(c_ptr), value :: handle
end function
real(c_double) function c_mutex_stat(handle, which) bind(C, name="lmx_mutex_stat")
  import
  type(c_ptr), value :: handle
  integer(c_int), value :: which
end function
integer(c_int) function c_mutex_test(handle, numbers) bind(C, name="lmx_mutex_test")
  import
  type(c_ptr), value :: handle
  integer(c_int) :: numbers(*)
end function
integer(c_int) function c_mutex_create_many(comm, number, text, handles) &
    bind(C, name="lmx_f_mutex_create_many")
  import
  integer(c_int), value :: comm, number
  character(kind=c_char) :: text(*)
  type(c_ptr) :: handles(*)
end function
integer(c_int) function c_mutex_free_many(number, handles) bind(C, name="lmx_mutex_free_many")
  import
  integer(c_int), value :: number
  type(c_ptr) :: handles(*)
end function
integer(c_int) function c_mutex_lock_all(number, handles) bind(C, name="lmx_mutex_lock_all")
  import
  integer(c_int), value :: number
  type(c_ptr) :: handles(*)
end function
integer(c_int) function c_mutex_timedlock_all(number, handles, seconds) &
    bind(C, name="lmx_mutex_timedlock_all")
  import
  integer(c_int), value :: number
  type(c_ptr) :: handles(*)
  real(c_double), value :: seconds
end function
integer(c_int) function c_mutex_unlock_all(number, handles) bind(C, name="lmx_mutex_unlock_all")
  import
  integer(c_int), value :: number
  type(c_ptr) :: handles(*)
end function
integer(c_int) function c_cond_create(mutex, handle) bind(C, name="lmx_cond_create")
  import
  type(c_ptr), value :: mutex
  type(c_ptr) :: handle
end function
integer(c_int) function c_cond_free(handle) bind(C, name="lmx_cond_free")
  import
  type(c_ptr) :: handle
end function
integer(c_int) function c_cond_wait(handle) bind(C, name="lmx_cond_wait")
  import
  type(c_ptr), value :: handle
end function
integer(c_int) function c_cond_timedwait(handle, seconds) bind(C, name="lmx_cond_timedwait")
  import
  type(c_ptr), value :: handle
  real(c_double), value :: seconds
end function
integer(c_int) function c_cond_signal(handle) bind(C, name="lmx_cond_signal")
  import
  type(c_ptr), value :: handle
end function
integer(c_int) function c_cond_broadcast(handle) bind(C, name="lmx_cond_broadcast")
  import
  type(c_ptr), value :: handle
end function
integer(c_int) function c_sem_create(comm, number, text, handle) bind(C, name="lmx_f_sem_create")
  import
  integer(c_int), value :: comm, number
  character(kind=c_char) :: text(*)
  type(c_ptr) :: handle
end function
integer(c_int) function c_sem_free(handle) bind(C, name="lmx_sem_free")
  import
  type(c_ptr) :: handle
end function
integer(c_int) function c_sem_acquire(handle, number) bind(C, name="lmx_sem_acquire")
  import
  type(c_ptr), value :: handle
  integer(c_int), value :: number
end function
integer(c_int) function c_sem_timedacquire(handle, number, seconds) bind(C, name="lmx_sem_timedacquire")
  import
  type(c_ptr), value :: handle
  integer(c_int), value :: number
  real(c_double), value :: seconds
end function
integer(c_int) function c_sem_release(handle, number) bind(C, name="lmx_sem_release")
  import
  type(c_ptr), value :: handle
  integer(c_int), value :: number
end function
real(c_double) function c_sem_stat(handle, which) bind(C, name="lmx_sem_stat")
  import
  type(c_ptr), value :: handle
  integer(c_int), value :: which
end function
integer(c_int) function c_rwlock_create(comm, text, handle) bind(C, name="lmx_f_rwlock_create")
  import
  integer(c_int), value :: comm
  character(kind=c_char) :: text(*)
  type(c_ptr) :: handle
end function
integer(c_int) function c_rwlock_free(handle) bind(C, name="lmx_rwlock_free")
  import
  type(c_ptr) :: handle
end function
integer(c_int) function c_rwlock_guard(handle, data, bytes) bind(C, name="lmx_rwlock_guard")
  import
  type(c_ptr), value :: handle, data
  integer(c_size_t), value :: bytes
end function
integer(c_int) function c_rwlock_rdlock(handle) bind(C, name="lmx_rwlock_rdlock")
  import
  type(c_ptr), value :: handle
end function
integer(c_int) function c_rwlock_wrlock(handle) bind(C, name="lmx_rwlock_wrlock")
  import
  type(c_ptr), value :: handle
end function
integer(c_int) function c_rwlock_unlock(handle) bind(C, name="lmx_rwlock_unlock")
  import
  type(c_ptr), value :: handle
end function
integer(c_int) function c_rwlock_timedrdlock(handle, seconds) bind(C, name="lmx_rwlock_timedrdlock")
  import
  type(c_ptr), value :: handle
  real(c_double), value :: seconds
end function
integer(c_int) function c_rwlock_timedwrlock(handle, seconds) bind(C, name="lmx_rwlock_timedwrlock")
  import
  type(c_ptr), value :: handle
  real(c_double), value :: seconds
end function
real(c_double) function c_rwlock_stat(handle, which) bind(C, name="lmx_rwlock_stat")
  import
  type(c_ptr), value :: handle
  integer(c_int), value :: which
end function
integer(c_int) function c_room_create(comm, number, text, handle) bind(C, name="lmx_f_room_create")
  import
  integer(c_int), value :: comm, number
  character(kind=c_char) :: text(*)
  type(c_ptr) :: handle
end function
integer(c_int) function c_room_free(handle) bind(C, name="lmx_room_free")
  import
  type(c_ptr) :: handle
end function
integer(c_int) function c_room_enter(handle, number) bind(C, name="lmx_room_enter")
  import
  type(c_ptr), value :: handle
  integer(c_int), value :: number
end function
integer(c_int) function c_room_timedenter(handle, number, seconds) bind(C, name="lmx_room_timedenter")
  import
  type(c_ptr), value :: handle
  integer(c_int), value :: number
  real(c_double), value :: seconds
end function
integer(c_int) function c_room_leave(handle) bind(C, name="lmx_room_leave")
  import
  type(c_ptr), value :: handle
end function
real(c_double) function c_room_stat(handle, which) bind(C, name="lmx_room_stat")
  import
  type(c_ptr), value :: handle
  integer(c_int), value :: which
end function
integer(c_int) function c_pool_create(comm, number, text, handle) bind(C, name="lmx_f_pool_create")
  import
  integer(c_int), value :: comm, number
  character(kind=c_char) :: text(*)
  type(c_ptr) :: handle
end function
integer(c_int) function c_pool_free(handle) bind(C, name="lmx_pool_free")
  import
  type(c_ptr) :: handle
end function
integer(c_int) function c_pool_take(handle, number, numbers) bind(C, name="lmx_pool_take")
  import
  type(c_ptr), value :: handle
  integer(c_int), value :: number
  integer(c_int) :: numbers(*)
end function
integer(c_int) function c_pool_timedtake(handle, number, numbers, seconds) bind(C, name="lmx_pool_timedtake")
  import
  type(c_ptr), value :: handle
  integer(c_int), value :: number
  integer(c_int) :: numbers(*)
  real(c_double), value :: seconds
end function
integer(c_int) function c_pool_give(handle, number, numbers) bind(C, name="lmx_pool_give")
  import
  type(c_ptr), value :: handle
  integer(c_int), value :: number
  integer(c_int) :: numbers(*)
end function
real(c_double) function c_pool_stat(handle, which) bind(C, name="lmx_pool_stat")
  import
  type(c_ptr), value :: handle
  integer(c_int), value :: which
end function
integer(c_int) function c_barrier(comm) bind(C, name="lmx_f_barrier")
  import
  integer(c_int), value :: comm
end function
integer(c_int) function c_progress() bind(C, name="lmx_progress")
  import
end function
integer(c_int64_t) function c_mutex_fence(handle) bind(C, name="lmx_mutex_fence")
  import
  type(c_ptr), value :: handle
end function
subroutine c_note(text) bind(C, name="lmx_f_note")
  import
  character(kind=c_char) :: text(*)
end subroutine
type(c_ptr) function c_last_error() bind(C, name="lmx_last_error")
  import
end function
integer(c_size_t) function c_length(text) bind(C, name="strlen")
  import
  type(c_ptr), value :: text
end function
integer(c_int) function c_result(handle) bind(C, name="lmx_result")
  import
  type(c_ptr), value :: handle
end function
integer(c_int) function c_pass_on_result(handle) bind(C, name="lmx_pass_on_result")
  import
  type(c_ptr), value :: handle
end function
