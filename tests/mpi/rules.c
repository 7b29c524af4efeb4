/* What the MPI standard promises a program must stay true beside libmutex. */
#include "cases.h"

#include <pthread.h>

static int use_lock(MPI_Comm comm, int key, void *mutex, void *unused)
{
    count_under(*(lmx_mutex **)mutex, 0, 2);
    witness_expect(0, 2 * size);
    CHECK_EQUAL(lmx_mutex_free(mutex), LMX_OK);
    puts("the callback used its lock");
    return MPI_SUCCESS;
}

/* The attribute is older than the lock, so MPI would delete it last. */
static void delete_callback(void)
{
    static lmx_mutex *mutex;
    int key;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, use_lock, &key, NULL);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, &mutex);
    MPI_Comm_free_keyval(&key);
    mutex = new_mutex(WORLD, NULL);
}

/* Using them all up takes minutes in some MPIs, so a profiling wrapper refuses instead. */
static int duplicates_left = 1000;

int MPI_Comm_dup(MPI_Comm comm, MPI_Comm *copy)
{
    return duplicates_left-- > 0 ? PMPI_Comm_dup(comm, copy) : MPI_ERR_INTERN;
}

static void no_communicators(void)
{
    lmx_mutex *mutex;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    duplicates_left = 0;
    FAILS(lmx_mutex_create(WORLD, NULL, &mutex), LMX_ERR_MPI, "used them all up");
    duplicates_left = 2;
    FAILS(lmx_mutex_create(WORLD, "ricart-agrawala broadcast=collective", &mutex), LMX_ERR_MPI,
          "broadcasts");
    duplicates_left = 1;
    count_under(new_mutex(WORLD, NULL), 0, 3);
    witness_expect(0, 3 * size);
}

static char handled[MPI_MAX_ERROR_STRING];

static void note_error(MPI_Comm *comm, int *code, ...)
{
    int length;
    MPI_Error_string(*code, handled, &length);
}

static void own_handler(void)
{
    MPI_Errhandler handler;
    MPI_Comm_create_errhandler(note_error, &handler);
    MPI_Comm_set_errhandler(WORLD, handler);
    MPI_Errhandler_free(&handler);
    lmx_mutex *mutex = new_mutex(WORLD, NULL);
    CHECK_EQUAL(lmx_mutex_unlock(mutex), LMX_ERR_NOT_HELD);
    CHECK(strstr(handled, "lmx_mutex_unlock: this rank does not hold"), "it got: %s", handled);
    handled[0] = '\0';
    if (rank == 0)
        lmx_mutex_lock(mutex);
    lmx_barrier(WORLD);
    if (rank == 1)
        CHECK_EQUAL(lmx_mutex_timedlock(mutex, 0), LMX_TIMED_OUT);
    lmx_barrier(WORLD);
    CHECK(!handled[0] && !lmx_is_error(LMX_TIMED_OUT), "a result went to the handler");
    if (rank == 0)
        lmx_mutex_unlock(mutex);
}

static void *lock_in_thread(void *mutex)
{
    FAILS(lmx_mutex_lock(mutex), LMX_ERR_THREADS, "MPI_THREAD_SERIALIZED");
    return NULL;
}

static void forbidden_thread(void)
{
    pthread_t thread;
    MPI_Comm_set_errhandler(WORLD, MPI_ERRORS_RETURN);
    lmx_mutex *mutex = new_mutex(WORLD, "naimi-trehel progress=manual");
    pthread_create(&thread, NULL, lock_in_thread, mutex);
    pthread_join(thread, NULL);
    count_under(mutex, 0, 3);
    witness_expect(0, 3 * size);
}

int MPI_Finalize(void)
{
    puts("the tool's MPI_Finalize ran");
    return PMPI_Finalize();
}

#ifdef MPI_SESSION_NULL
static int lock_in_session(int is_tidy)
{
    MPI_Session session;
    MPI_Group group;
    MPI_Comm comm;
    MPI_Info info;
    MPI_Info_create(&info);
    MPI_Info_set(info, "thread_level", "MPI_THREAD_MULTIPLE");
    MPI_Session_init(is_tidy ? MPI_INFO_NULL : info, MPI_ERRORS_ARE_FATAL, &session);
    MPI_Info_free(&info);
    MPI_Group_from_session_pset(session, "mpi://WORLD", &group);
    MPI_Comm_create_from_group(group, "test", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &comm);
    lmx_mutex *mutex = new_mutex(comm, is_tidy ? "progress=manual" : NULL);
    count_under(mutex, 0, 5);
    if (is_tidy)
        lmx_mutex_free(&mutex);
    MPI_Group_free(&group);
    MPI_Comm_free(&comm);
    int result = MPI_Session_finalize(&session);
    nap(50000); /* time for a helper thread that was left behind to crash */
    printf("counted %ld\n", witness_read(0));
    return result;
}
#endif

int main(int argc, char **argv)
{
    static const test_case cases[] = {CASE(delete_callback),
                                      CASE(no_communicators),
                                      CASE(own_handler),
                                      CASE(forbidden_thread),
                                      {0}};
#ifdef MPI_SESSION_NULL
    if (strcmp(argv[1], "session") == 0)
        return lock_in_session(argc == 2);
#endif
    return run_case(argc, argv, cases);
}
