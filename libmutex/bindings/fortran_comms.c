#include "fortran_comms.h"

int lmx_f_mutex_create_many(int comm, int count, const char *spec, lmx_mutex **mutexes)
{
    return lmx_mutex_create_many(MPI_Comm_f2c(comm), count, spec, mutexes);
}

int lmx_f_mutex_create(int comm, const char *spec, lmx_mutex **mutex)
{
    return lmx_mutex_create(MPI_Comm_f2c(comm), spec, mutex);
}

int lmx_f_rwlock_create(int comm, const char *spec, lmx_rwlock **rwlock)
{
    return lmx_rwlock_create(MPI_Comm_f2c(comm), spec, rwlock);
}

int lmx_f_sem_create(int comm, int units, const char *spec, lmx_sem **sem)
{
    return lmx_sem_create(MPI_Comm_f2c(comm), units, spec, sem);
}

int lmx_f_room_create(int comm, int seats, const char *spec, lmx_room **room)
{
    return lmx_room_create(MPI_Comm_f2c(comm), seats, spec, room);
}

int lmx_f_pool_create(int comm, int items, const char *spec, lmx_pool **pool)
{
    return lmx_pool_create(MPI_Comm_f2c(comm), items, spec, pool);
}

int lmx_f_ranges_create(int comm, const char *spec, lmx_ranges **ranges)
{
    return lmx_ranges_create(MPI_Comm_f2c(comm), spec, ranges);
}

int lmx_f_barrier(int comm)
{
    return lmx_barrier(MPI_Comm_f2c(comm));
}

void lmx_f_note(const char *text)
{
    lmx_note("%s", text);
}
