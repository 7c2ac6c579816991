/* A small AArch32 program, for the byte-level tests of ETMv3, PTM and MTB.
 *
 *   A32                            T32
 *   1000  ADD                      1030  ADD
 *   1004  LDR                      1032  LDR.W
 *   1008  BNE 1000                 1036  IT EQ
 *   100c  BL 1020                  1038  BLXEQ 1020
 *   1010  BLX 1030                 103c  BNE 1030
 *   1014  BLX R3                   103e  ENTERX
 *   1018  PUSH                     1042  STM, which in ThumbEE is HB
 *   101c  SUBS PC, LR              1044  BX LR
 *   1020  ADD
 *   1024  BX LR
 *   1028  MRC
 *   102c  STREX */
#ifndef SL_TESTS_AARCH32_H
#define SL_TESTS_AARCH32_H

#include "support/decode.h"
#include "support/test.h"

#define ASYNC 0, 0, 0, 0, 0, 0x80
#define LE32(word) (word) & 0xff, (word) >> 8 & 0xff, (word) >> 16 & 0xff, (word) >> 24 & 0xff

/* A cmocka group's setup and teardown, which keep the program in its state. */
int test_aarch32_begin(void **state);
int test_aarch32_end(void **state);

/* Like test_setup_of, with the program; contexts and the start of trace are not listed either. */
struct test_setup test_aarch32_setup(void **state, enum sl_protocol protocol, uint32_t etmcr);

#endif
