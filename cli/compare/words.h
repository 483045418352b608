/* SPDX-License-Identifier: MIT */
/* A command's text as arguments, with no shell. */
#ifndef CLI_COMPARE_WORDS_H
#define CLI_COMPARE_WORDS_H

#include <stdbool.h>

/*
 * Split @text at white space, honouring quotes and backslashes as sh does, and expanding nothing.
 * With @shell, the words that hand it to sh instead. Returns one block to free, which ends with
 * NULL; or NULL after a message.
 */
char **command_words(const char *text, bool shell);

#endif
