/* SPDX-License-Identifier: MIT */
/* The verbs. Each takes its own name as argv[0], and returns the exit status. */
#ifndef CLI_VERBS_H
#define CLI_VERBS_H

int verb_stat(int argc, char **argv);
int verb_list(int argc, char **argv);
int verb_info(int argc, char **argv);
int verb_imc(int argc, char **argv);
int verb_tables(int argc, char **argv);
int verb_perf(int argc, char **argv);
int verb_program(int argc, char **argv); /* top, serve or compare */

#endif
