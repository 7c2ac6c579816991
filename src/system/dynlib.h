/* Loads a library only when a command needs it, which keeps start-up near a millisecond.
 *
 *     #define ZSTD_FUNCTIONS(X) X(ZSTD_createDStream) X(ZSTD_decompressStream)
 *     struct { ZSTD_FUNCTIONS(SL_DYNLIB_POINTER) } zstd;
 *     sl_dynlib_load("libzstd.so.1", ZSTD_FUNCTIONS(SL_DYNLIB_NAME), &zstd, error);
 */
#ifndef SL_SYSTEM_DYNLIB_H
#define SL_SYSTEM_DYNLIB_H

#include <sightline/status.h>

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is also the member's name */
#define SL_DYNLIB_POINTER(function) __typeof__(function) *function;
#define SL_DYNLIB_NAME(function) #function "\0"

/* Fills `table` with one pointer for each name. The library stays loaded. Returns SL_OK or
 * SL_ERR_IO. */
enum sl_status sl_dynlib_load(const char *soname, const char *names, void *table,
                              struct sl_error *error);

#endif
