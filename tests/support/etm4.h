/* Spellings of common ETMv4 and ETE packets, and a small program for them to run. */
#ifndef SL_TESTS_ETM4_H
#define SL_TESTS_ETM4_H

#include "support/decode.h"
#include "support/test.h"

#define ASYNC 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80
#define TRACE_INFO 0x01, 0x00
#define SYNC ASYNC, TRACE_INFO /* 14 bytes */

/* The payloads of 32-bit addresses. */
#define IS0(a) (((a) >> 2) & 0x7f), (((a) >> 9) & 0x7f), (((a) >> 16) & 0xff), ((a) >> 24)
#define IS1(a) (((a) >> 1) & 0x7f), (((a) >> 8) & 0xff), (((a) >> 16) & 0xff), ((a) >> 24)

/* An address alone: 5 bytes. */
#define TO(address) 0x9a, IS0(address)
#define TO_T32(address) 0x9b, IS1(address)

/* An address with a Non-secure EL1 context: 6 bytes. */
#define A64_AT(address) 0x82, IS0(address), 0x31
#define A32_AT(address) 0x82, IS0(address), 0x21
#define T32_AT(address) 0x83, IS1(address), 0x21

#define ATOM_E 0xf7
#define ATOM_N 0xf6
#define TRACE_ON 0x04
#define IRQ 0x06, 0x1d           /* SysTick is 15, so on M profile this is PendSV */
#define IRQ_AT_TARGET 0x06, 0x5c /* its address is also the last branch's target */
#define EXCEPTION_RETURN 0x07
#define COMMIT(count) 0x2d, (count)
#define CANCEL(count) 0x2e, (count)
#define MISPREDICT 0x30

enum { CONFIG_CYCLES = 1 << 4, CONFIG_RETURN_STACK = 1 << 12, IDR0_Q = 1 << 15 };

/* The group's setup and teardown, which map the program that etm4.c lists. */
int etm4_map_program(void **state);
int etm4_unmap_program(void **state);

/* A source that runs the program. Contexts are not listed. */
struct test_setup etm4_setup(enum sl_protocol protocol);

#endif
