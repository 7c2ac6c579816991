/* Reads the lines and inlined frames of every function in an ELF file, and does nothing with them.
 */
#include "symbols/lines.h"
#include "symbols/symbols.h"

#include <stdio.h>

static size_t count_described(struct sl_binary *binary)
{
    size_t count, described = 0;
    const struct sl_function *functions = sl_binary_functions(binary, &count);

    for (size_t i = 0; i < count; i++)
        described += sl_binary_line_at(binary, functions[i].start, NULL).file &&
                     sl_binary_scope_at(binary, functions[i].start, NULL);
    return described;
}

int main(int argc, char **argv)
{
    struct sl_open_options options = {0};
    struct sl_symbols *symbols = sl_symbols_new(&options);
    struct sl_image *image = sl_image_new("");
    struct sl_binary *binary = NULL;

    if (argc == 2 && symbols && image && sl_image_map(image, argv[1], NULL) == SL_OK &&
        sl_image_read_elf(image, NULL) == SL_OK)
        binary = sl_symbols_binary(symbols, image);

    size_t described = binary ? count_described(binary) : 0;
    if (!described)
        fputs("usage: read_debug_info ELF-WITH-DEBUG-INFORMATION\n", stderr);
    sl_symbols_free(symbols);
    sl_image_free(image);
    return !described;
}
