/* A handle is a table index and a serial number, not an address, so that a freed one is recognised
 * without reading freed memory. */
#ifndef LMX_HANDLES_H
#define LMX_HANDLES_H

#include <stdbool.h>
#include <stdint.h>

typedef struct lmx_call lmx_call;

/* Each kind of object defines one. */
typedef struct {
    const char *name;
    /* Collective. Returns whether the object is gone. */
    bool (*free)(lmx_call *call, void *object);
    /* Gives up whatever the calling thread holds of it, or has asked for. May be NULL. */
    void (*let_go)(void *object);
} lmx_handle_kind;

enum { LMX_MOST_HANDLES = 1 << 20 };

int lmx_handle_count(void);
uintptr_t lmx_handle_new(void *object, const lmx_handle_kind *kind);
/* NULL unless it is a live handle of this kind. */
void *lmx_handle_object(uintptr_t handle, const lmx_handle_kind *kind);
/* NULL unless it is live. */
const lmx_handle_kind *lmx_handle_kind_of(uintptr_t handle);
void lmx_handle_free(uintptr_t handle);

#endif
