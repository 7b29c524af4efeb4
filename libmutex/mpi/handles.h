/* A handle is a table index and a serial number, not an address, so that a freed one is recognised
 * without reading freed memory. */
#ifndef LMX_HANDLES_H
#define LMX_HANDLES_H

#include <stdint.h>

typedef enum { LMX_MUTEX_HANDLE, LMX_SEM_HANDLE, LMX_COND_HANDLE, LMX_ANY_HANDLE } lmx_handle_kind;

enum { LMX_MOST_HANDLES = 1 << 20 };

int lmx_handle_count(void);
uintptr_t lmx_handle_new(void *object, lmx_handle_kind kind);
/* NULL unless it is a live handle of this kind. */
void *lmx_handle_object(uintptr_t handle, lmx_handle_kind kind);
void lmx_handle_free(uintptr_t handle);

#endif
