/* Linked into sanitized programs. MPI's modules stay loaded, so that leaks.supp can name them. */
#include <dlfcn.h>

int dlclose(void *handle)
{
    (void)handle;
    return 0;
}
