/* Stands in for libFuzzer: runs the target on each file that is named. */
#include "fuzz.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    LLVMFuzzerInitialize(&argc, &argv);
    for (int i = 1; i < argc; i++) {
        struct sl_error error;
        struct sl_file file;

        fprintf(stderr, "Running: %s\n", argv[i]);
        if (sl_file_map(argv[i], &file, &error) != SL_OK) {
            fprintf(stderr, "%s\n", error.message);
            return EXIT_FAILURE;
        }
        LLVMFuzzerTestOneInput(file.data, file.size);
        sl_file_unmap(&file);
    }
    return EXIT_SUCCESS;
}
