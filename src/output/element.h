/* What an element says, for people and in JSON. */
#ifndef SL_OUTPUT_ELEMENT_H
#define SL_OUTPUT_ELEMENT_H

#include "output/fields.h"

#include <sightline/element.h>

enum { SL_MAX_ELEMENT_TEXT = 384 }; /* slack for util/text.h included */

/* Any element but a range, such as "exception IRQ number=14 return_address=0x4004f0". */
char *sl_put_element_text(char *out, const struct sl_element *element);

/* The same as members of an object, from "kind" on, without braces. */
char *sl_put_element_json(char *out, const struct sl_element *element);

/* How a range ends: "call", "return", "jump", "isb" and so on; "" if not in a waypoint. */
const char *sl_waypoint_word(const struct sl_range *range);

#endif
