/* Seeded scenarios for the property tests, for every protocol. */
#ifndef SL_TESTS_SCENARIOS_H
#define SL_TESTS_SCENARIOS_H

#include "encoder/recording.h"

/* Calls `check` with `rounds` scenarios for each row of the table in scenarios.c, each with about
 * `size` unformatted bytes from one core. $SIGHTLINE_ROUNDS multiplies the rounds, and
 * $SIGHTLINE_SEED starts elsewhere. A failure names its scenario as options of sightline-encode. */
void test_each_scenario(unsigned rounds, size_t size, void (*check)(struct enc_scenario scenario));

/* A cmocka teardown that prints the scenario, if a check did not return from it. */
int test_name_failed_scenario(void **state);

#define PROPERTY(name) cmocka_unit_test_teardown(name, test_name_failed_scenario)

/* Damages the bytes in about `count` places, in the ways that hardware and tools do. */
void test_damage(uint8_t *bytes, size_t size, unsigned count, uint64_t seed);

/* Damages the first region of code, and drops its end. Free the result after the recording. */
uint8_t *test_spoil_code(struct enc_recording *recording, uint64_t seed);

#endif
