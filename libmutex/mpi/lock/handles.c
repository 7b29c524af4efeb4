#include "mpi/lock/handles.h"

#include "base/memory.h"

typedef struct {
    uintptr_t handle;
    void *object;
    const lmx_handle_kind *kind;
} entry;

static LMX_ARRAY(entry) table;
static LMX_ARRAY(size_t) vacancies;
static uintptr_t serial;

int lmx_handle_count(void)
{
    return (int)(table.count - vacancies.count);
}

uintptr_t lmx_handle_new(void *object, const lmx_handle_kind *kind)
{
    size_t index = vacancies.count ? vacancies.at[--vacancies.count] : table.count;
    if (index == table.count)
        LMX_PUSH(table, (entry){0});
    table.at[index] = (entry){++serial * LMX_MOST_HANDLES + index, object, kind};
    return table.at[index].handle;
}

const lmx_handle_kind *lmx_handle_kind_of(uintptr_t handle)
{
    size_t index = handle % LMX_MOST_HANDLES;
    return index < table.count && table.at[index].handle == handle ? table.at[index].kind : NULL;
}

void *lmx_handle_object(uintptr_t handle, const lmx_handle_kind *kind)
{
    return lmx_handle_kind_of(handle) == kind ? table.at[handle % LMX_MOST_HANDLES].object : NULL;
}

void lmx_handle_free(uintptr_t handle)
{
    table.at[handle % LMX_MOST_HANDLES] = (entry){0};
    LMX_PUSH(vacancies, handle % LMX_MOST_HANDLES);
    if (lmx_handle_count())
        return;
    free(table.at);
    free(vacancies.at);
    table.at = NULL;
    vacancies.at = NULL;
    table.count = table.room = vacancies.count = vacancies.room = 0;
}
