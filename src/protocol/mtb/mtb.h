/* The Micro Trace Buffer of Cortex-M0+, M23 and M33: a record for each change of flow. */
#ifndef SL_PROTOCOL_MTB_MTB_H
#define SL_PROTOCOL_MTB_MTB_H

enum { SL_MTB_RECORD_SIZE = 8 };

#endif
