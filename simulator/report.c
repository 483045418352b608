// SPDX-License-Identifier: GPL-2.0-or-later
/* Writing a record. The file is open for appending, so records never mix. */
#include "simulator.h"

#include <pub_tool_libcfile.h>
#include <pub_tool_libcproc.h>

void sim_report(enum sim_record_kind kind, const struct sim_counts *counts, const HChar *text)
{
	struct {
		struct sim_record head;
		HChar text[SIM_TEXT_SIZE];
	} record = { .head = { .kind = kind, .pid = VG_(getpid)(), .ppid = VG_(getppid)() } };
	Int size;

	if (counts)
		VG_(memcpy)(record.head.count, counts->count, sizeof(counts->count));
	VG_(strncpy)(record.text, text, sizeof(record.text) - 1);
	record.head.text_size = (VG_(strlen)(record.text) + 8) & ~7U;
	size = (Int)(sizeof(record.head) + record.head.text_size);
	/* Without its SIM_END, the reader knows that this process's counts are not whole. */
	if (VG_(write)(sim_options.report_fd, &record, size) != size) {
		VG_(printf)("pmustat-simulator: cannot write the counts\n");
		VG_(exit)(125);
	}
}

void sim_report_error(const HChar *format, ...)
{
	HChar text[SIM_TEXT_SIZE];
	va_list arguments;

	va_start(arguments, format);
	VG_(vsnprintf)(text, sizeof(text), format, arguments);
	va_end(arguments);
	sim_report(SIM_ERROR, NULL, text);
}
