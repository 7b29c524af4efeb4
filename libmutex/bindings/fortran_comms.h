/* The calls that take a communicator, for a binding that has its Fortran number. */
#ifndef LMX_FORTRAN_COMMS_H
#define LMX_FORTRAN_COMMS_H

#include <libmutex.h>

int lmx_f_mutex_create_many(int comm, int count, const char *spec, lmx_mutex **mutexes);
int lmx_f_mutex_create(int comm, const char *spec, lmx_mutex **mutex);
int lmx_f_rwlock_create(int comm, const char *spec, lmx_rwlock **rwlock);
int lmx_f_sem_create(int comm, int units, const char *spec, lmx_sem **sem);
int lmx_f_room_create(int comm, int seats, const char *spec, lmx_room **room);
int lmx_f_pool_create(int comm, int items, const char *spec, lmx_pool **pool);
int lmx_f_ranges_create(int comm, const char *spec, lmx_ranges **ranges);
int lmx_f_barrier(int comm);
/* Fortran cannot call a function with variable arguments. */
void lmx_f_note(const char *text);

#endif
