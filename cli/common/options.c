// SPDX-License-Identifier: MIT
/* Options, through getopt_long(). */
#include "common/options.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "common/fail.h"

#define MOST_OPTIONS 112
/* In getopt_long()'s terms, an option is its letter, or else FIRST_CODE + its position. */
#define FIRST_CODE 256

struct parser {
	struct entry {
		const struct verb_option *option;
		void *state;
	} entry[MOST_OPTIONS];
	int count;
	const struct verb_option *overrides; /* or NULL */
	struct option names[MOST_OPTIONS + 1], *next_name;
	char letters[128], *next_letter;
};

int texts_add(struct texts *texts, const char *text)
{
	const char **grown = reallocarray(texts->text, texts->count + 1, sizeof(*grown));

	if (!grown)
		return fail("out of memory");
	grown[texts->count++] = text;
	texts->text = grown;
	return 0;
}

int parse_number(const char *option, const char *text, uint64_t least, uint64_t most,
		 uint64_t *value)
{
	const char *start = text + strspn(text, " \t");
	uint64_t number;
	char *end;

	errno = 0;
	number = strtoull(start, &end, 10);
	if (!isdigit((unsigned char)*start) || errno || end[strspn(end, " \t\r\n")] ||
	    number < least || number > most)
		return fail("%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'",
			    option, least, most, text);
	*value = number;
	return 0;
}

int set_number(const char *option, uint64_t least, uint64_t most, unsigned int add,
	       unsigned int *field)
{
	uint64_t number = 0;

	if (parse_number(option, optarg, least, most, &number))
		return EXIT_OWN;
	*field = number + add;
	return 0;
}

static int bad_option(const char *verb, int code, char **argv)
{
	const char *word = argv[optind - 1];

	if (code == ':')
		return fail("%s needs a value; see `pmustat %s --help`", word, verb);
	if (optopt > 0 && optopt < FIRST_CODE && strncmp(word, "--", 2) != 0)
		return fail("%s does not support -%c; see `pmustat %s --help`", verb, optopt, verb);
	return fail("%s does not support %s; see `pmustat %s --help`", verb, word, verb);
}

int refuse_operands(const char *verb, int argc, char **argv)
{
	if (optind >= argc)
		return 0;
	return fail("%s takes only options, not '%s'; see `pmustat %s --help`", verb, argv[optind],
		    verb);
}

static int take(const struct verb_option *option, void *state)
{
	void *field = option->kind == OPTION_CALLS ? NULL : (char *)state + option->field;
	char name[sizeof(option->name) + 2] = { '-', option->letter };

	if (!option->letter)
		stpcpy(stpcpy(name, "--"), option->name);
	switch (option->kind) {
	case OPTION_SETS:
		*(bool *)field = option->value;
		return 0;
	case OPTION_COUNTS:
		++*(unsigned int *)field;
		return 0;
	case OPTION_TEXT:
		*(const char **)field = optarg;
		return 0;
	case OPTION_TEXTS:
		return texts_add(field, optarg);
	case OPTION_NUMBER:
		return parse_number(name, optarg, option->value, option->most, field);
	case OPTION_UNSIGNED:
		return set_number(name, option->value, option->most, 0, field);
	case OPTION_CALLS:
		return option->take(state, option->value);
	default:
		return 0;
	}
}

static bool is_negation(const char *word, const char *name)
{
	return !strncmp(word, "no-", 3) && !strcmp(word + 3, name);
}

/* Returns false if the option cannot be undone. */
static bool undo(const struct verb_option *option, void *state)
{
	void *field = option->kind == OPTION_CALLS ? NULL : (char *)state + option->field;

	if (option->kind == OPTION_SETS)
		*(bool *)field = !option->value;
	else if (option->kind == OPTION_TEXT)
		*(const char **)field = NULL;
	else if (option->kind == OPTION_COUNTS)
		*(unsigned int *)field = 0;
	else
		return option->kind == OPTION_IGNORED;
	return true;
}

/* "no-" may be put before an option, or taken from it, to undo it. */
static bool take_opposite(const struct parser *parser, const char *word)
{
	for (int i = 0; !strncmp(word, "--", 2) && i < parser->count; i++) {
		const struct verb_option *option = parser->entry[i].option;

		if (*option->name &&
		    (is_negation(word + 2, option->name) || is_negation(option->name, word + 2)))
			return undo(option, parser->entry[i].state);
	}
	return false;
}

static bool is_overridden(const struct parser *parser, const struct verb_option *option)
{
	for (const struct verb_option *own = parser->overrides;
	     own && own != option && own->kind != OPTION_TABLE; own++)
		if (*own->name == *option->name && !strcmp(own->name, option->name))
			return true;
	return false;
}

static void add_table(struct parser *parser, const struct verb_option *option, void *state)
{
	for (; *option->name || option->letter || option->kind; option++) {
		if (option->kind == OPTION_TABLE) {
			add_table(parser, option->table, (char *)state + option->field);
			continue;
		}
		if (is_overridden(parser, option))
			continue;
		assert(parser->count < MOST_OPTIONS);
		if (*option->name)
			*parser->next_name++ =
				(struct option){ option->name, option->has_arg, NULL,
						 option->letter ?: FIRST_CODE + parser->count };
		if (option->letter)
			*parser->next_letter++ = option->letter;
		if (option->letter && option->has_arg)
			*parser->next_letter++ = ':';
		parser->entry[parser->count++] = (struct entry){ option, state };
	}
}

static int parse(const char *verb, const struct verb_option *table, void *state, bool like_perf,
		 bool overrides, int argc, char **argv)
{
	struct parser parser = { .next_name = parser.names, .overrides = overrides ? table : NULL };
	int code, status = 0;

	/* The colon keeps getopt_long() from printing. */
	parser.next_letter = stpcpy(parser.letters, like_perf ? "+:" : ":");
	add_table(&parser, table, state);
	while (!status &&
	       (code = getopt_long(argc, argv, parser.letters, parser.names, NULL)) != -1) {
		int at = code < FIRST_CODE ? 0 : code - FIRST_CODE;

		while (code < FIRST_CODE && at < parser.count &&
		       parser.entry[at].option->letter != code)
			at++;
		if (at < parser.count)
			status = take(parser.entry[at].option, parser.entry[at].state);
		else if (!like_perf || code != '?' || optopt ||
			 !take_opposite(&parser, argv[optind - 1]))
			status = bad_option(verb, code, argv);
	}
	return status;
}

int parse_options(const char *verb, const struct verb_option *table, void *state, int argc,
		  char **argv)
{
	return parse(verb, table, state, false, false, argc, argv);
}

int parse_stat_options(const struct verb_option *table, void *state, bool overrides, int argc,
		       char **argv)
{
	return parse("stat", table, state, true, overrides, argc, argv);
}
