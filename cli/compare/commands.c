// SPDX-License-Identifier: MIT
/* Putting parameters' values into commands, their names and their hooks. */
#include "compare/commands.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/fail.h"
#include "common/number.h"
#include "compare/record.h"
#include "compare/words.h"

const char *const hook_options[HOOKS] = { "--setup", "--prepare", "--conclude", "--cleanup" };

static int too_many(void)
{
	return fail("compare takes at most %d commands, with every value of the parameters; put "
		    "each command in quotes",
		    MOST_COMMANDS);
}

static struct parameter *add_parameter(struct command_templates *templates, const char *name)
{
	for (size_t i = 0; i < templates->parameter_count; i++)
		if (!strcmp(templates->parameter[i].name, name))
			return fail("the parameter '%s' is given twice", name), NULL;
	if (templates->parameter_count == MOST_PARAMETERS)
		return fail("compare takes at most %d parameters", MOST_PARAMETERS), NULL;
	templates->parameter[templates->parameter_count].name = name;
	return &templates->parameter[templates->parameter_count++];
}

static int add_value(struct parameter *parameter, const char *value)
{
	return parameter->count == MOST_COMMANDS
		       ? too_many()
		       : set_text(&parameter->value[parameter->count++], value);
}

int templates_add_list(struct command_templates *templates, const char *name, const char *values)
{
	struct parameter *parameter = add_parameter(templates, name);
	char *value = parameter ? allocate(strlen(values) + 1, 1) : NULL, *end = value;
	int status = value ? 0 : EXIT_OWN;

	for (const char *at = values; !status; at++) {
		if (*at && *at != ',') {
			at += at[0] == '\\' && (at[1] == ',' || at[1] == '\\');
			*end++ = *at;
			continue;
		}
		*end = '\0';
		end = value;
		status = add_value(parameter, value);
		if (!*at)
			break;
	}
	free(value);
	return status;
}

/* Raises *@decimals to as many as the number is written with. */
static bool read_number(const char *text, double *number, int *decimals)
{
	const char *point = strchr(text, '.');
	int digits = point ? (int)strspn(point + 1, "0123456789") : 0;
	char *end;

	*number = strtod(text, &end);
	*decimals = digits > *decimals ? digits : *decimals;
	return end != text && !end[strspn(end, " \t\r\n")] && !strpbrk(text, "eExX") &&
	       fabs(*number) < 1e15 && digits < 10;
}

int templates_add_scan(struct command_templates *templates, const char *name, const char *first,
		       const char *last, const char *step)
{
	struct parameter *parameter = add_parameter(templates, name);
	int decimals = 0, status = parameter ? 0 : EXIT_OWN;
	double from, to, by;

	if (!read_number(first, &from, &decimals) || !read_number(last, &to, &decimals) ||
	    !read_number(step, &by, &decimals) || from > to || by <= 0)
		return fail(
			"--parameter-scan takes a name, a lowest and a highest number, and -D a "
			"step above 0; not '%s' to '%s' by '%s'",
			first, last, step);
	/* A sum that is off by less than half of the last decimal is off only by rounding. */
	for (int i = 0; !status && from + i * by <= to + pow(10, -decimals) / 2; i++) {
		char value[NUMBER_SIZE];

		format_fixed(value, from + i * by, decimals);
		status = add_value(parameter, value);
	}
	return status;
}

/* The first parameter changes fastest. */
static const char *value_in(const struct command_templates *templates, size_t which,
			    size_t combination)
{
	for (size_t i = 0; i < which; i++)
		combination /= templates->parameter[i].count;
	return templates->parameter[which].value[combination % templates->parameter[which].count];
}

/* The parameter whose {NAME} starts @text, or parameter_count. */
static size_t parameter_at(const struct command_templates *templates, const char *text)
{
	for (size_t i = 0; *text == '{' && i < templates->parameter_count; i++) {
		size_t length = strlen(templates->parameter[i].name);

		if (!strncmp(text + 1, templates->parameter[i].name, length) &&
		    text[length + 1] == '}')
			return i;
	}
	return templates->parameter_count;
}

/* As a name, it ends with the parameters that it does not use, so that no two are the same. */
static int substitute(char **result, const struct command_templates *templates, const char *text,
		      size_t combination, bool as_name)
{
	bool used[MOST_PARAMETERS] = { false };
	size_t length;
	FILE *stream = open_memstream(result, &length);

	if (!stream)
		return fail("out of memory");
	for (; *text; text++) {
		size_t which = parameter_at(templates, text);

		if (which == templates->parameter_count) {
			fputc(*text, stream);
			continue;
		}
		used[which] = true;
		fputs(value_in(templates, which, combination), stream);
		text += strlen(templates->parameter[which].name) + 1;
	}
	for (size_t i = 0; as_name && i < templates->parameter_count; i++)
		if (!used[i])
			fprintf(stream, " (%s = %s)", templates->parameter[i].name,
				value_in(templates, i, combination));
	return ferror(stream) | fclose(stream) || !*result ? fail("out of memory") : 0;
}

static int make_line(struct command_line *line, const struct command_templates *templates,
		     const char *text, size_t combination)
{
	if (substitute(&line->text, templates, text, combination, false))
		return EXIT_OWN;
	line->words = command_words(line->text, templates->shell);
	return line->words ? 0 : EXIT_OWN;
}

/* One text serves all; otherwise there is one for each command as given, or for each that is run.
 */
static const char *pick(const struct texts *texts, size_t index)
{
	return texts->count ? texts->text[index % texts->count] : NULL;
}

static int make_command(struct command *command, const struct command_templates *templates,
			size_t index, size_t count)
{
	size_t combination = index / templates->commands.count;
	const char *text = pick(&templates->commands, index),
		   *name = pick(&templates->names, index);

	for (enum hook hook = 0; hook < HOOKS; hook++)
		if (templates->hook[hook].count &&
		    make_line(&command->hook[hook], templates, pick(&templates->hook[hook], index),
			      combination))
			return EXIT_OWN;
	return make_line(&command->line, templates, text, combination)
		       ?: substitute(&command->name, templates, name ?: text, combination,
				     templates->names.count != count);
}

static int check_count(const char *option, size_t given, bool one_will_do, size_t commands,
		       size_t count)
{
	if (given == commands || given == count || given <= one_will_do)
		return 0;
	return fail("%s is given %zu time%s for %zu commands; give it %sonce for each", option,
		    given, given == 1 ? "" : "s", commands, one_will_do ? "once, or " : "");
}

int commands_expand(struct commands *commands, const struct command_templates *templates)
{
	size_t given = templates->commands.count, count = given;
	int status;

	for (size_t i = 0; i < templates->parameter_count && count <= MOST_COMMANDS; i++)
		count *= templates->parameter[i].count;
	if (count > MOST_COMMANDS)
		return too_many();
	status = check_count("-n", templates->names.count, false, given, count);
	for (enum hook hook = 0; !status && hook < HOOKS; hook++)
		status = check_count(hook_options[hook], templates->hook[hook].count, true, given,
				     count);
	for (size_t i = 0; !status && i < count; i++)
		status = make_command(&commands->command[commands->count++], templates, i, count);
	return status;
}

void templates_free(struct command_templates *templates)
{
	for (size_t i = 0; i < templates->parameter_count; i++)
		for (size_t j = 0; j < templates->parameter[i].count; j++)
			free(templates->parameter[i].value[j]);
	for (enum hook hook = 0; hook < HOOKS; hook++)
		free(templates->hook[hook].text);
	free(templates->commands.text);
	free(templates->names.text);
}

static void line_free(struct command_line *line)
{
	free(line->text);
	free(line->words);
}

void commands_free(struct commands *commands)
{
	for (struct command *command = commands->command;
	     command < commands->command + commands->count; command++) {
		free(command->name);
		line_free(&command->line);
		for (enum hook hook = 0; hook < HOOKS; hook++)
			line_free(&command->hook[hook]);
	}
}
