// SPDX-License-Identifier: MIT
/* Hardware breakpoints as events: mem:ADDRESS[/LENGTH][:ACCESS]. */
#include <ctype.h>
#include <linux/hw_breakpoint.h>
#include <linux/perf_event.h>
#include <string.h>

#include "base/text.h"
#include "events/spec.h"

/* x86 takes the size of a word for an instruction breakpoint; the others, of an instruction. */
#if defined(__x86_64__) || defined(__i386__)
#define EXECUTE_LENGTH sizeof(long)
#else
#define EXECUTE_LENGTH HW_BREAKPOINT_LEN_4
#endif

static bool take_number(char **text, uint64_t *value)
{
	char *end = *text + strcspn(*text, "/:"), after = *end;
	bool valid;

	*end = '\0';
	valid = !pms_parse_u64(*text, value);
	*end = after;
	*text = end;
	return valid;
}

static int malformed(struct pms_spec *spec, const char *what)
{
	pms_error_set(spec->error, -EINVAL, false, "the breakpoint '%s' has %s", spec->label, what);
	pms_remedy(spec->error, "write mem:ADDRESS[/LENGTH][:ACCESS], such as mem:0x404030/8:w");
	return -EINVAL;
}

int pms_resolve_breakpoint(struct pms_spec *spec, char **text)
{
	struct pms_encoding encoding = { .type = PERF_TYPE_BREAKPOINT };
	uint64_t *address = &encoding.config[1], *length = &encoding.config[2];
	uint32_t *access = &encoding.breakpoint_type;
	char *at = *text;

	if (!take_number(&at, address))
		return malformed(spec, "no valid address");
	if (at[0] == '/' && isdigit((unsigned char)at[1])) {
		at++;
		if (!take_number(&at, length) || !*length || *length > UINT16_MAX)
			return malformed(spec, "no valid length");
	}
	if (at[0] == ':' && strspn(at + 1, "rwx"))
		for (at++; strspn(at, "rwx"); at++)
			*access |= *at == 'r'	? HW_BREAKPOINT_R
				   : *at == 'w' ? HW_BREAKPOINT_W
						: HW_BREAKPOINT_X;
	if (!*access)
		*access = HW_BREAKPOINT_RW;
	if ((*access & HW_BREAKPOINT_X) && *access != HW_BREAKPOINT_X)
		return malformed(spec, "x together with r or w");
	if (!*length)
		*length = *access == HW_BREAKPOINT_X ? EXECUTE_LENGTH : HW_BREAKPOINT_LEN_4;
	*text = at;
	return pms_spec_part(spec, pms_spec_event(spec), NULL, &encoding) ? 0
									  : pms_spec_failure(spec);
}
