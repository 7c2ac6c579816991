#include "encoder/base.h"

#include <stdio.h>
#include <stdlib.h>

void enc_out_of_memory(void)
{
    fputs("encoder: out of memory\n", stderr);
    exit(EXIT_FAILURE);
}

void *enc_allocate(size_t size)
{
    void *memory = calloc(1, SL_MAX(size, 1));

    if (!memory)
        enc_out_of_memory();
    return memory;
}
