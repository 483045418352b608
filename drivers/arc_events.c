// SPDX-License-Identifier: MIT
/* ARC event names. Indexes change with each build of a core, so names are read from it. */
#include "arc_events.h"
#include "arc_registers.h"

#if defined(__arc__) || defined(PMUSTAT_EXTERNAL_REGISTERS)

#define NAME_LENGTH 8

/* Linux's format has 15 bits for the index, although the list's length has 16. */
#define DESCRIBED_MAX 0x7fff

#define GENERIC_NAMES                       \
	"cycles\0crun\0"                    \
	"cpu-cycles\0crun\0"                \
	"ref-cycles\0crun\0"                \
	"bus-cycles\0crun\0"                \
	"instructions\0iall\0"              \
	"branches\0ijmptak\0"               \
	"branch-instructions\0ijmptak\0"    \
	"branch-loads\0ijmptak\0"           \
	"stalled-cycles-frontend\0bflush\0" \
	"stalled-cycles-backend\0bstall\0"  \
	"cache-references\0imemrdc\0"       \
	"cache-misses\0dclm\0"              \
	"L1-dcache-loads\0imemrdc\0"        \
	"L1-dcache-load-misses\0dclm\0"     \
	"L1-dcache-stores\0imemwrc\0"       \
	"L1-dcache-store-misses\0dcsm\0"    \
	"L1-icache-loads\0iall\0"           \
	"L1-icache-load-misses\0icm\0"      \
	"dTLB-loads\0imemrdc\0"             \
	"dTLB-load-misses\0edtlb\0"         \
	"iTLB-load-misses\0eitlb\0"

static const char v2_names[] = GENERIC_NAMES "branch-misses\0bpmp\0"
					     "branch-load-misses\0bpmp\0";
static const char compact_names[] = GENERIC_NAMES "branch-misses\0bpfail\0"
						  "branch-load-misses\0bpfail\0";

/* The name at @index, without surrounding spaces; empty if it has an unprintable character. */
static void read_name(uint32_t index, char text[NAME_LENGTH + 1])
{
	unsigned int length = 0;
	uint32_t saved = pms_arc_mask_interrupts();
	uint64_t characters;

	pms_arc_write(ARC_CC_INDEX, index);
	characters = pms_arc_read(ARC_CC_NAME0);
	characters |= (uint64_t)pms_arc_read(ARC_CC_NAME1) << 32;
	pms_arc_restore_interrupts(saved);

	/* The first character is the least significant byte, whatever the core's byte order. */
	for (; characters & 0xff; characters >>= 8) {
		uint8_t c = characters;

		if (c < ' ' || c > '~') {
			length = 0;
			break;
		}
		if (length || c != ' ')
			text[length++] = c;
	}
	while (length && text[length - 1] == ' ')
		length--;
	text[length] = '\0';
}

static int find(const struct pmustat_hw *pmu, const char *typed, uint32_t *number)
{
	char name[NAME_LENGTH + 1];

	for (uint32_t index = 0; index < pmu->conditions; index++) {
		read_name(index, name);
		if (pms_hw_is_name(typed, name)) {
			*number = index;
			return 0;
		}
	}
	return PMUSTAT_HW_NO_EVENT;
}

static int list(const struct pmustat_hw *pmu, uint32_t index, struct pmustat_hw_name *name)
{
	uint32_t first;

	if (index >= pmu->conditions)
		return PMUSTAT_HW_NO_EVENT;
	name->number = index;
	read_name(index, name->text);
	/* A repeated name finds its first condition, so the later ones are listed without it. */
	if (name->text[0] && find(pmu, name->text, &first) == 0 && first != index)
		name->text[0] = '\0';
	return 0;
}

void pms_arc_use_names(struct pmustat_hw *pmu)
{
	pmu->driver.list = list;
	pmu->driver.find = find;
	pmu->driver.generic_names = pms_arc_is_v2() ? v2_names : compact_names;
}

/* Whether a name can be a file's, and a word in perf's event syntax. */
static bool is_word(const char *name)
{
	for (const char *c = name; *c; c++) {
		char lower = *c | 0x20;

		if (!(lower >= 'a' && lower <= 'z') && !(*c >= '0' && *c <= '9') && *c != '_' &&
		    *c != '-')
			return false;
	}
	return *name;
}

void pmustat_hw_describe_arc(const struct pmustat_hw *pmu,
			     void (*file)(void *context, const char *path, const char *text),
			     void *context)
{
	char path[sizeof("events/") + NAME_LENGTH], text[sizeof("event=0x0000\n")];
	char *leaf = pms_hw_copy_string(path, "events/");
	char *digits = pms_hw_copy_string(text, "event=0x");
	struct pmustat_hw_name name;

	if (!pmu->conditions)
		return;
	file(context, "type", "4\n");
	file(context, "format/event", "config:0-14\n");
	pms_hw_copy_string(digits + 4, "\n");
	for (uint32_t index = 0; index <= DESCRIBED_MAX && list(pmu, index, &name) == 0; index++) {
		if (!is_word(name.text))
			continue;
		pms_hw_copy_string(leaf, name.text);
		for (unsigned int i = 0; i < 4; i++)
			digits[3 - i] = "0123456789abcdef"[index >> 4 * i & 0xf];
		file(context, path, text);
	}
}

#endif
