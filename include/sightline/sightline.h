/* Sightline decodes Arm CoreSight trace. Start at decoder.h. */
#ifndef SIGHTLINE_SIGHTLINE_H
#define SIGHTLINE_SIGHTLINE_H

#include <sightline/capture.h>
#include <sightline/code.h>
#include <sightline/decoder.h>
#include <sightline/edges.h>
#include <sightline/element.h>
#include <sightline/source.h>
#include <sightline/status.h>

#endif
