/* The entry point and the one system call that primes.c needs, for arm64 Linux. */
    .globl _start, write_text

    .type _start, %function
_start:
    bl main
    mov x8, #93 /* exit */
    svc #0
    .size _start, . - _start

    .type write_text, %function
write_text:
    mov x8, #64 /* write */
    svc #0
    ret
    .size write_text, . - write_text
