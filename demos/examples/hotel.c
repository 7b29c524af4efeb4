/* Guests of three factions share a hotel with four rooms. Only one faction may be in it at a time.
 */
#include <libmutex.h>
#include <stdio.h>
#include <time.h>

enum { ROOMS = 4, FACTIONS = 3, VISITS = 5 };

int main(int argc, char **argv)
{
    static const char *const names[FACTIONS] = {"elves", "dwarves", "trolls"};
    int provided, rank;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);

    lmx_room *hotel;
    lmx_room_create(MPI_COMM_WORLD, ROOMS, argc > 1 ? argv[1] : "name=hotel", &hotel);

    int faction = rank % FACTIONS;
    for (int visit = 0; visit < VISITS; visit++) {
        lmx_room_enter(hotel, faction);
        printf("guest %d of the %s checks in\n", rank, names[faction]);
        lmx_note("the night of one of the %s", names[faction]);
        nanosleep(&(struct timespec){0, 2000000}, NULL);
        lmx_room_leave(hotel);
    }

    lmx_room_free(&hotel);
    MPI_Finalize();
    return 0;
}
