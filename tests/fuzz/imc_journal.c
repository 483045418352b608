// SPDX-License-Identifier: MIT
/* Whatever the IMC journal's parser accepts must survive being written and read again. */
#include <stdlib.h>
#include <string.h>

#include "sources/imc/journal.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const struct pms_imc_chips chips = { { 0, 1, 8, 2147483647 }, 4 };
	char *text = strndup((const char *)data, size), written[PMS_IMC_JOURNAL_SIZE];
	struct pms_imc_journal journal, again;

	if (text && !pms_imc_journal_parse(text, &chips, &journal)) {
		pms_imc_journal_format(&journal, &chips, written);
		if (pms_imc_journal_parse(written, &chips, &again) ||
		    memcmp(&journal, &again, sizeof(journal)) != 0)
			abort();
	}
	free(text);
	return 0;
}
