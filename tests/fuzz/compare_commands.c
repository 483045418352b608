// SPDX-License-Identifier: MIT
/* Lines: a command, a list of values, and the first, last and step of a scan. */
// fuzz-arguments: cli/compare/commands.c cli/compare/words.c cli/compare/record.c
#include "compare/commands.h"
#include "input.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size), *rest = text;
	const char *command = next_line(&rest), *list = next_line(&rest);
	const char *first = next_line(&rest), *last = next_line(&rest), *step = next_line(&rest);
	struct command_templates templates = { .commands = { &command, 1 } };
	struct commands commands = { 0 };

	if (!templates_add_list(&templates, "a", list) &&
	    (!*first || !templates_add_scan(&templates, "b", first, last, step)) &&
	    !commands_expand(&commands, &templates))
		for (size_t i = 0; i < commands.count; i++)
			if (!commands.command[i].name || !commands.command[i].line.words[0])
				abort();
	commands_free(&commands);
	templates.commands = (struct texts){ 0 };
	templates_free(&templates);
	free(text);
	return 0;
}
