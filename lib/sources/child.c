// SPDX-License-Identifier: MIT
/*
 * A command's process, from its fork to its exec. It may share its memory, so it writes only to
 * its stack. Its strings are not const: reading a constant maps 64 KiB of the program, which
 * the kernel counts in the peak of the command.
 */
#include "sources/child.h"

#include <alloca.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>

#include "base/clock.h"
#include "base/compat.h"
#include "base/files.h"
#include "sources/regions/signs.h"

/* For the buffers and calls here, and for the caller's prepare(). */
#define FIXED_STACK (32 << 10)

struct exec {
	char *const *argv, *const *envp;
	char **own; /* where the command's own words start in argv, after a wrapper's; or NULL */
	const char *path;
};

/* A wrapper may be less strict than the kernel about what it runs. Returns 0 or an errno. */
static int check_program(const char *file)
{
	int fd = access(file, X_OK) < 0 ? -1 : open(file, O_RDONLY | O_CLOEXEC);
	char magic[4] = "";
	int code = fd < 0 ? errno : read(fd, magic, sizeof(magic)) < 0 ? EACCES : 0;

	pms_close(fd);
	return code ?: !memcmp(magic, "\177ELF", 4) || !memcmp(magic, "#!", 2) ? 0 : ENOEXEC;
}

/* Returns the errno. */
static int exec_file(char *file, const struct exec *exec)
{
	int code = exec->own ? check_program(file) : 0;

	if (exec->own)
		*exec->own = file;
	return code ?: execve(exec->own ? exec->argv[0] : file, exec->argv, exec->envp) ? errno : 0;
}

/* execvp() would hand a file that is not a program to the shell. */
static int exec_in_path(char *name, const struct exec *exec)
{
	size_t length = strlen(name);
	int code = ENOENT, failure;

	if (strchr(name, '/') || !length)
		return exec_file(name, exec);
	for (const char *path = exec->path;; path++) {
		size_t folder = strchrnul(path, ':') - path;
		char file[4096];

		if (folder + length + 2 <= sizeof(file)) {
			char *end = mempcpy(file, path, folder);

			if (folder)
				*end++ = '/';
			memcpy(end, name, length + 1);
			failure = exec_file(file, exec);
			if (failure != ENOENT && failure != ENOTDIR && failure != EACCES)
				return failure;
			if (failure == EACCES && !access(file, F_OK))
				code = EACCES;
		}
		path += folder;
		if (!*path)
			return code;
	}
}

/* valgrind, which sets this variable, cannot run such a child. */
bool pms_child_may_share_memory(void)
{
	static char variable[] = "LD_PRELOAD";

	return !getenv(variable);
}

size_t pms_child_count(char *const *words)
{
	size_t count = 0;

	while (words && words[count])
		count++;
	return count;
}

size_t pms_child_stack_size(size_t argc)
{
	size_t words = argc + PIPE_BUF + pms_child_count(environ);

	return FIXED_STACK + words * sizeof(char *) / 16 * 16;
}

size_t pms_child_text_size(const char *const *words)
{
	size_t size = 0;

	while (*words)
		size += strlen(*words++) + 1;
	return size;
}

char **pms_child_split(char *text, size_t count, char **word)
{
	for (; count--; text += strlen(text) + 1)
		*word++ = text;
	return word;
}

/* Returns the errno. */
static int exec_wrapped(struct exec exec, char *words, size_t size)
{
	size_t count = 0, argc = pms_child_count(exec.argv);
	char **all, *name = exec.argv[0];

	if (!size)
		return exec_in_path(name, &exec);
	for (size_t at = 0; at < size; at++)
		count += !words[at];
	all = alloca((count + argc + 1) * sizeof(*all));
	exec.own = memcpy(pms_child_split(words, count, all), exec.argv, (argc + 1) * sizeof(*all));
	exec.argv = all;
	return exec_in_path(name, &exec);
}

/* Fill @envp from the environment, in which the file's setting replaces any other of that name. */
static int take_shared_file(struct pms_shared_file *shared, char **envp)
{
	int fd = open(shared->path, O_RDWR | O_CLOEXEC);
	size_t name_length = strcspn(shared->setting, "=") + 1;
	struct rlimit limit;

	if (shared->limit && !getrlimit(PMS_STORE_LIMIT, &limit)) {
		limit.rlim_cur = shared->limit;
		setrlimit(PMS_STORE_LIMIT, &limit);
	}
	*envp++ = shared->setting;
	for (char **setting = environ; setting && *setting; setting++)
		if (strncmp(*setting, shared->setting, name_length) != 0)
			*envp++ = *setting;
	*envp = NULL;
	return fd < 0 || dup2(fd, shared->fd) < 0 ? errno : 0;
}

static bool tell(int fd, const struct pms_child_report *report)
{
	return write(fd, report, sizeof(*report)) > 0;
}

/* Until the release the parent runs too, and a library may have wrapped any call but syscall(). */
int pms_child_main(const struct pmustat_command_options *options, int go_fd, int report_fd)
{
	static char variable[] = "PATH";
	struct exec exec = { .argv = options->argv, .envp = environ };
	struct pms_child_report report = { 0 };
	struct rusage usage;
	struct pms_shared_file shared;
	char words[PIPE_BUF];
	const struct iovec parts[] = { { &shared, sizeof(shared) }, { words, sizeof(words) } };
	ssize_t size =
		TEMP_FAILURE_RETRY(syscall(SYS_readv, go_fd, parts, 2)) - (ssize_t)sizeof(shared);

	/* The end of the file means that the parent has died or changed its mind. */
	if (size < 1)
		return PMS_CHILD_FAILED;
	exec.path = getenv(variable) ?: "/usr/local/bin:/usr/bin:/bin";
	for (int i = 0; options->stdio && i < 3; i++)
		if (options->stdio[i] >= 0 &&
		    (options->stdio[i] == i ? fcntl(i, F_SETFD, 0) : dup2(options->stdio[i], i)) <
			    0)
			report.code = errno;
	if (shared.fd && !report.code) {
		char **envp = alloca((pms_child_count(environ) + 2) * sizeof(*envp));

		report.code = take_shared_file(&shared, envp);
		exec.envp = envp;
	}
	if (options->prepare)
		options->prepare(options->context);
	if (!report.code) {
		getrusage(RUSAGE_SELF, &usage);
		pms_usage_add(&report.usage, &usage);
		report.time_ns = pms_now_ns();
		report.code =
			tell(report_fd, &report) ? exec_wrapped(exec, words, size - 1) : errno;
	}
	tell(report_fd, &report);
	return PMS_CHILD_FAILED;
}
