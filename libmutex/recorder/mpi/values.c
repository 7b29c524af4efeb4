#include "recorder/mpi/values.h"

#include "base/memory.h"

#include <string.h>

/* MPI packs only whole elements, so a larger one would cost too much. */
enum { LARGEST_ELEMENT = 4096 };

#define OF_SIZE(first, type)                                                                       \
    ((first) + (sizeof(type) > 1) + (sizeof(type) > 2) + (sizeof(type) > 4))
#define SIGNED(type) OF_SIZE(TAPE_INT8, type)
#define UNSIGNED(type) OF_SIZE(TAPE_UINT8, type)

static const struct {
    MPI_Datatype type;
    uint8_t kind;
} basic[] = {
    {MPI_INT, SIGNED(int)},
    {MPI_BYTE, TAPE_BYTES},
    {MPI_CHAR, TAPE_CHARACTERS},
    {MPI_LONG, SIGNED(long)},
    {MPI_DOUBLE, TAPE_DOUBLE},
    {MPI_FLOAT, TAPE_FLOAT},
    {MPI_LONG_LONG, SIGNED(long long)},
    {MPI_SHORT, SIGNED(short)},
    {MPI_SIGNED_CHAR, TAPE_INT8},
    {MPI_UNSIGNED, UNSIGNED(int)},
    {MPI_UNSIGNED_LONG, UNSIGNED(long)},
    {MPI_UNSIGNED_LONG_LONG, UNSIGNED(long long)},
    {MPI_UNSIGNED_SHORT, UNSIGNED(short)},
    {MPI_UNSIGNED_CHAR, TAPE_UINT8},
    {MPI_C_BOOL, TAPE_UINT8},
    {MPI_CXX_BOOL, TAPE_UINT8},
    {MPI_INT8_T, TAPE_INT8},
    {MPI_INT16_T, TAPE_INT16},
    {MPI_INT32_T, TAPE_INT32},
    {MPI_INT64_T, TAPE_INT64},
    {MPI_UINT8_T, TAPE_UINT8},
    {MPI_UINT16_T, TAPE_UINT16},
    {MPI_UINT32_T, TAPE_UINT32},
    {MPI_UINT64_T, TAPE_UINT64},
};

static uint8_t kind_of(MPI_Datatype type)
{
    for (int i = 0; i < LMX_LENGTH(basic); i++)
        if (basic[i].type == type)
            return basic[i].kind;
    return TAPE_NO_VALUE;
}

bool values_are_plain(MPI_Datatype type)
{
    return kind_of(type);
}

typedef struct {
    int integers, addresses, types, combiner;
} envelope;

/* A type that was built with large counts is treated as having no parts. */
static envelope envelope_of(MPI_Datatype type)
{
    envelope e;
#if MPI_VERSION >= 4
    MPI_Count integers, addresses, large, types;
    PMPI_Type_get_envelope_c(type, &integers, &addresses, &large, &types, &e.combiner);
    e = (envelope){(int)integers, (int)addresses, large ? 0 : (int)types, e.combiner};
#else
    PMPI_Type_get_envelope(type, &e.integers, &e.addresses, &e.types, &e.combiner);
#endif
    return e;
}

static bool is_predefined(int combiner)
{
    return combiner == MPI_COMBINER_NAMED || combiner == MPI_COMBINER_F90_REAL ||
           combiner == MPI_COMBINER_F90_COMPLEX || combiner == MPI_COMBINER_F90_INTEGER;
}

typedef struct {
    uint8_t *next, *end;
} kind_list;

static void add_kinds(kind_list *list, MPI_Datatype type, MPI_Count count);

static void add_parts(kind_list *list, MPI_Datatype type, envelope e)
{
    int *integers = lmx_allocate((size_t)e.integers, sizeof(int)), size, part_size;
    MPI_Aint *addresses = lmx_allocate((size_t)e.addresses, sizeof(MPI_Aint));
    MPI_Datatype *parts = lmx_allocate((size_t)e.types, sizeof(MPI_Datatype));
    PMPI_Type_get_contents(type, e.integers, e.addresses, e.types, integers, addresses, parts);
    PMPI_Type_size(type, &size);
    for (int i = 0; i < e.types; i++) {
        PMPI_Type_size(parts[i], &part_size);
        if (part_size)
            add_kinds(list, parts[i],
                      e.combiner == MPI_COMBINER_STRUCT ? integers[1 + i] : size / part_size);
        if (!is_predefined(envelope_of(parts[i]).combiner))
            PMPI_Type_free(&parts[i]);
    }
    free(integers);
    free(addresses);
    free(parts);
}

static void add_kinds(kind_list *list, MPI_Datatype type, MPI_Count count)
{
    uint8_t kind = kind_of(type);
    envelope e = kind ? (envelope){0} : envelope_of(type);
    for (; count > 0 && list->next < list->end; count--) {
        if (e.types)
            add_parts(list, type, e);
        else
            *list->next++ = kind ? kind : TAPE_BYTES;
    }
}

packable values_packable(const void *buffer, MPI_Count count, MPI_Datatype type)
{
    static char anchor;
    packable data = {buffer, count, type};
    MPI_Aint address;
    if (buffer != MPI_BOTTOM || count <= 0 || type == MPI_DATATYPE_NULL)
        return data;
    data = (packable){&anchor, 1, .is_made = true};
    PMPI_Get_address(&anchor, &address);
    PMPI_Type_create_hindexed_block(1, (int)count, &(MPI_Aint){-address}, type, &data.type);
    PMPI_Type_commit(&data.type);
    return data;
}

void values_release(packable *data)
{
    if (data->is_made)
        PMPI_Type_free(&data->type);
}

size_t values_take(tape_values *values, const void *buffer, MPI_Count count, MPI_Datatype type)
{
    MPI_Count size;
    PMPI_Type_size_x(type, &size);
    *values = (tape_values){(uint64_t)(size * count)};
    size_t kept = values->bytes < sizeof values->packed ? values->bytes : sizeof values->packed;
    if (!kept || size > LARGEST_ELEMENT)
        return offsetof(tape_values, packed);
    add_kinds(&(kind_list){values->kinds, values->kinds + sizeof values->kinds}, type, count);
    char packed[LARGEST_ELEMENT + sizeof values->packed];
    if (!kind_of(type)) {
        packable data = values_packable(buffer, ((MPI_Count)kept + size - 1) / size, type);
        PMPI_Pack(data.buffer, (int)data.count, data.type, packed, sizeof packed, &(int){0},
                  MPI_COMM_WORLD);
        values_release(&data);
        buffer = packed;
    }
    memcpy(values->packed, buffer, kept);
    return offsetof(tape_values, packed) + kept;
}
