/* The text of OpenCSD's elements. See util/text.h for the conventions. */
#ifndef DCD_TEXT_ELEMENT_H
#define DCD_TEXT_ELEMENT_H

#include <opencsd/sightline/api.h>

enum { DCD_MAX_ELEMENT_TEXT = 320, DCD_MAX_SPACES_TEXT = 48 };

/* Clients built on OpenCSD 1.3 have ptr_extended_data in the second half of today's union. */
enum { DCD_OLD_POINTER_AT = offsetof(ocsd_generic_trace_elem, sw_ite.value) };

char *dcd_put_element(char *out, const ocsd_generic_trace_elem *element);
char *dcd_put_spaces(char *out, unsigned spaces);
char *dcd_put_element_name(char *out, ocsd_gen_trc_elem_t type);

#endif
