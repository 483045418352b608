/* SPDX-License-Identifier: MIT */
/* How the library and the command ask json-c to parse. This header is not installed. */
#ifndef PRIVATE_JSON_C_H
#define PRIVATE_JSON_C_H

#include <json.h>

/* json-c 0.18, when strict, takes each byte above 127 for a control character. */
static inline int pms_json_flags(int version, const char *text, size_t length)
{
	for (size_t i = 0; version >> 8 == 18 && i < length; i++)
		if (text[i] & 0x80)
			return 0;
	return JSON_TOKENER_STRICT;
}

#endif
