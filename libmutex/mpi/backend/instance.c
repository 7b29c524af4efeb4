#include "mpi/backend/instance.h"

#include "core/event.h"

#include <assert.h>
#include <stdio.h>

int lmx_first_rank(const lmx_instance *lock)
{
    const lmx_set *set = lmx_set_of(lock);
    return set->spec.first == LMX_UNSET && set->created_with > 1
               ? lmx_index_of(lock) % set->ports.comm->size
               : set->spec.first;
}

lmx_label lmx_name_of(const lmx_instance *lock)
{
    const lmx_set *set = lmx_set_of(lock);
    lmx_label name;
    if (set->created_with > 1 && set->spec.name[0])
        snprintf(name.text, sizeof name.text, "%.50s[%d]", set->spec.name, lmx_index_of(lock));
    else
        snprintf(name.text, sizeof name.text, "%s", set->spec.name);
    return name;
}

lmx_label lmx_label_of(const lmx_instance *lock)
{
    const lmx_set *set = lmx_set_of(lock);
    lmx_label label;
    if (set->spec.name[0])
        snprintf(label.text, sizeof label.text, "%s \"%.64s\"", set->kind, lmx_name_of(lock).text);
    else
        snprintf(label.text, sizeof label.text, "%s %s", set->kind,
                 lmx_lock_number(lmx_id_of(lock)).text);
    return label;
}

lmx_parcel *lmx_cargo_add(lmx_instance *lock, int which, lmx_sharing sharing, size_t room,
                          lmx_error *error)
{
    lmx_block block = lmx_block_new(lmx_comm_of(lock), sharing, lmx_parcel_size(room), error);
    if (!lock->cargo)
        lock->cargo = lmx_allocate(1, sizeof *lock->cargo);
    assert(!lock->cargo->parcels[which]);
    lmx_parcel *parcel = lock->cargo->parcels[which] = (lmx_parcel *)block.at;
    lock->cargo->blocks[which] = block;
    if (parcel)
        parcel->room = (uint32_t)room;
    return parcel;
}

bool lmx_cargo_add_with_books(lmx_instance *lock, int which, lmx_sharing sharing, size_t room,
                              size_t book_bytes, lmx_error *error)
{
    lmx_block books = {0};
    if (!lock->cargo || !lock->cargo->bookkeeping.at)
        books = lmx_block_new(lmx_comm_of(lock), sharing, book_bytes, error);
    bool has_room = lmx_cargo_add(lock, which, sharing, room, error);
    if (books.at)
        lock->cargo->bookkeeping = books;
    return has_room && lock->cargo->bookkeeping.at;
}

void lmx_cargo_drop(lmx_instance *lock, int which)
{
    lmx_block_free(&lock->cargo->blocks[which]);
    lock->cargo->parcels[which] = NULL;
    lmx_block_free(&lock->cargo->stored[which]);
}

void lmx_cargo_free(lmx_instance *lock)
{
    if (!lock->cargo)
        return;
    for (int which = 0; which < LMX_PARCELS; which++)
        lmx_cargo_drop(lock, which);
    lmx_block_free(&lock->cargo->bookkeeping);
    free(lock->cargo);
}
