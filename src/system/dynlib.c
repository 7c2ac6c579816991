#include "system/dynlib.h"

#include "util/error.h"

#include <dlfcn.h>

enum sl_status sl_dynlib_load(const char *soname, const char *names, void *table,
                              struct sl_error *error)
{
    void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);
    if (!library)
        return sl_fail(error, SL_ERR_IO, "%s", dlerror());

    for (char *slot = table; *names; names += strlen(names) + 1, slot += sizeof(void *)) {
        void *function = dlsym(library, names);
        if (!function)
            return sl_fail(error, SL_ERR_IO, "%s has no function %s", soname, names);
        memcpy(slot, &function, sizeof function);
    }
    return SL_OK;
}
