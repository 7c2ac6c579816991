/* Demangles with the C++ runtime, which is loaded when the first mangled name is shown. */
#include "symbols/internal.h"
#include "system/dynlib.h"

#include <stdlib.h>

/* Returns whether it added the plain name to the binary's strings. */
static bool add_demangled(struct sl_binary *binary, const char *symbol)
{
    if (!binary->sought_demangler)
        sl_dynlib_load("libstdc++.so.6", "__cxa_demangle\0", &binary->demangle, NULL);
    binary->sought_demangler = true;
    if (!binary->demangle)
        return false;

    size_t length = strcspn(symbol, "@");
    char *mangled = strndup(symbol, length);
    char *plain =
        sl_binary_allocated(binary, mangled) ? binary->demangle(mangled, NULL, NULL, NULL) : NULL;
    bool added = plain && sl_binary_format(binary, "%s%s", plain, symbol + length);
    free(plain);
    free(mangled);
    return added;
}

const char *sl_binary_demangle(struct sl_binary *binary, const char *symbol)
{
    if (strncmp(symbol, "_Z", 2) != 0)
        return symbol;

    pthread_mutex_lock(&binary->lock);
    uint64_t *known = sl_map_at(&binary->demangled, (uintptr_t)symbol);
    if (sl_binary_allocated(binary, known) && (*known || add_demangled(binary, symbol))) {
        if (!*known)
            *known = binary->strings.count;
        symbol = binary->strings.items[*known - 1];
    }
    pthread_mutex_unlock(&binary->lock);
    return symbol;
}

const char *sl_function_name(struct sl_binary *binary, const struct sl_function *function)
{
    return sl_binary_demangle(binary, function->symbol);
}
