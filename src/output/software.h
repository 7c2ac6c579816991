/* What STM and ITM elements say, with DWT packets interpreted. */
#ifndef SL_OUTPUT_SOFTWARE_H
#define SL_OUTPUT_SOFTWARE_H

#include "output/fields.h"

#include <sightline/element.h>

void sl_add_stm_fields(struct sl_fields *fields, const struct sl_stm *stm);
void sl_add_itm_fields(struct sl_fields *fields, const struct sl_itm *itm);

#endif
