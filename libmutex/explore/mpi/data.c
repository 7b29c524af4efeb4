#include "explore/mpi/data.h"

#include "base/memory.h"
#include "recorder/mpi/values.h"

int data_check(typed_data d, MPI_Comm comm)
{
    return d.count < 0
               ? mpi_error(comm, MPI_ERR_COUNT, "gives MPI a count of %lld", (long long)d.count)
           : d.type == MPI_DATATYPE_NULL
               ? mpi_error(comm, MPI_ERR_TYPE, "gives MPI a null datatype")
           : d.count && !d.buffer && values_are_plain(d.type)
               ? mpi_error(comm, MPI_ERR_BUFFER, "gives MPI a null buffer")
               : MPI_SUCCESS;
}

size_t data_bytes(typed_data d)
{
    MPI_Count size = 0;
    if (d.count > 0)
        PMPI_Type_size_x(d.type, &size);
    return (size_t)(size * d.count);
}

const void *data_at(typed_data d, MPI_Aint elements)
{
    MPI_Aint first, extent = 0;
    if (elements)
        PMPI_Type_get_extent(d.type, &first, &extent);
    /* NOLINTNEXTLINE(performance-no-int-to-ptr): the buffer may be MPI_BOTTOM */
    return (const void *)((intptr_t)d.buffer + elements * extent);
}

static void convert(typed_data d, char *bytes, bool packs)
{
    int count = (int)data_bytes(d);
    if (!count)
        return;
    if (values_are_plain(d.type)) {
        memcpy(packs ? bytes : (char *)d.buffer, packs ? d.buffer : bytes, (size_t)count);
        return;
    }
    packable p = values_packable(d.buffer, d.count, d.type);
    if (packs)
        PMPI_Pack(p.buffer, (int)p.count, p.type, bytes, count, &(int){0}, MPI_COMM_SELF);
    else
        PMPI_Unpack(bytes, count, &(int){0}, (void *)p.buffer, (int)p.count, p.type, MPI_COMM_SELF);
    values_release(&p);
}

void data_pack(typed_data d, char *bytes)
{
    convert(d, bytes, true);
}

void data_unpack(typed_data d, const char *bytes, size_t count)
{
    size_t each = count ? data_bytes((typed_data){NULL, 1, d.type}) : 0;
    if (!each)
        return;
    d.count = (MPI_Count)(count / each);
    convert(d, (char *)bytes, false);
    if (count % each == 0)
        return;
    /* MPI unpacks only whole elements. */
    typed_data last = {data_at(d, (MPI_Aint)d.count), 1, d.type};
    char *whole = lmx_allocate(each, 1);
    convert(last, whole, true);
    convert(last, memcpy(whole, bytes + count - count % each, count % each), false);
    free(whole);
}

typed_data data_hold(typed_data d)
{
    if (d.count > 0 && !values_are_plain(d.type))
        PMPI_Type_dup(d.type, &d.type);
    return d;
}

void data_release(typed_data *d)
{
    if (d->count > 0 && !values_are_plain(d->type))
        PMPI_Type_free(&d->type);
    d->count = 0;
}
