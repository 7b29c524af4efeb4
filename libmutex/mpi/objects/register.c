/* The public call that adds an algorithm. */
#include "core/registry.h"
#include "mpi/call/call.h"

int lmx_register(const lmx_algorithm *algorithm)
{
    lmx_call call = lmx_call_begin(__func__);
    lmx_error error;
    if (call.code || !lmx_call_has_pointer(&call, algorithm, "algorithm"))
        return lmx_call_end(&call);
    const lmx_algorithm *known =
        algorithm->name ? lmx_registry_find(algorithm->name, &error) : NULL;
    if (known && !lmx_registry_has(algorithm))
        lmx_call_fail(&call, LMX_ERR_SPEC,
                      "there is already an algorithm named %s; choose another name", known->name);
    else if (!known && !lmx_registry_add(algorithm, &error))
        lmx_call_fail(&call, LMX_ERR_SPEC, "%s", error.text);
    return lmx_call_end(&call);
}
