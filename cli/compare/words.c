// SPDX-License-Identifier: MIT
/* Splitting a command into words. */
#include "compare/words.h"

#include <stdlib.h>
#include <string.h>

#include "common/fail.h"
#include "compare/record.h"

#define SPACE " \t\r\n"

struct splitter {
	const char *from;
	char *to;
	char special; /* the first unquoted character that a shell would have acted on */
};

static bool is_escape(const char *at, char quote)
{
	return *at == '\\' && at[1] && (!quote || (quote == '"' && strchr("\"\\$`\n", at[1])));
}

/* Returns the quote that was left open, or 0. */
static char copy_word(struct splitter *splitter)
{
	const char *at = splitter->from;
	char quote = 0;

	for (; *at && (quote || !strchr(SPACE, *at)); at++) {
		if (is_escape(at, quote)) {
			if (*++at != '\n')
				*splitter->to++ = *at;
		} else if (quote ? *at == quote : *at == '"' || *at == '\'') {
			quote = quote ? 0 : *at;
		} else {
			if (!quote && !splitter->special && strchr("|&;<>$`*", *at))
				splitter->special = *at;
			*splitter->to++ = *at;
		}
	}
	*splitter->to++ = '\0';
	splitter->from = at;
	return quote;
}

static bool skip_space(struct splitter *splitter)
{
	for (;; splitter->from += 2) {
		splitter->from += strspn(splitter->from, SPACE);
		if (strncmp(splitter->from, "\\\n", 2) != 0)
			return *splitter->from;
	}
}

static int split(const char *text, char **words, char *room)
{
	struct splitter splitter = { .from = text, .to = room };

	while (skip_space(&splitter)) {
		char quote;

		*words++ = splitter.to;
		quote = copy_word(&splitter);
		if (quote)
			return fail("a %c is not closed in the command: %s", quote, text);
	}
	if (splitter.special)
		return fail("%c needs a shell: add --shell, or put it in quotes to pass it on as "
			    "it stands, in: %s",
			    splitter.special, text);
	return 0;
}

char **command_words(const char *text, bool shell)
{
	static char sh[] = "/bin/sh", option[] = "-c";
	size_t length = strlen(text), most = length / 2 + 4;
	char **words = allocate(most * sizeof(*words) + length + 1, 1);

	if (!words)
		return NULL;
	if (!skip_space(&(struct splitter){ .from = text })) {
		fail("a command is empty; give each as one argument, such as 'gzip -9 -k file'");
	} else if (shell) {
		words[0] = sh;
		words[1] = option;
		words[2] = memcpy(words + most, text, length);
		return words;
	} else if (!split(text, words, (char *)(words + most))) {
		return words;
	}
	free(words);
	return NULL;
}
