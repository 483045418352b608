/* SPDX-License-Identifier: MIT */
/* Handing capabilities from setcap on to a verb's program, which an exec would otherwise lose. */
#ifndef CLI_CAPABILITIES_H
#define CLI_CAPABILITIES_H

/*
 * Execute @name in @folder with this program's file capabilities. Returns if it has none, or if
 * anyone but root could have put @name there. The program must run no command of the user's.
 */
void exec_with_capabilities(const char *folder, const char *name, char **argv);

/* The variables that a program with capabilities may take from a user who has none. */
char **harmless_environment(void);

#endif
