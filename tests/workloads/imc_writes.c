// SPDX-License-Identifier: MIT
/*
 * imc_writes N COMMAND...: print each write that COMMAND makes to an IMC control or journal, as
 * "@ FILE NUMBER", "@ journal" or "@ draft", and kill it straight after the Nth (0 for never).
 */
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define SYSCALL_STOP (SIGTRAP | 0x80)

/* PTRACE_GET_SYSCALL_INFO, and its answer at the entry of a call. glibc 2.28 has neither. */
#define GET_SYSCALL_INFO 0x420e
#define SYSCALL_ENTRY 1

struct call {
	uint8_t op;
	uint32_t arch;
	uint64_t instruction_pointer, stack_pointer, nr, args[6];
};

static void peek_text(pid_t pid, unsigned long address, char *text, size_t size)
{
	char path[64];
	int fd;

	snprintf(path, sizeof(path), "/proc/%d/mem", pid);
	fd = open(path, O_RDONLY);
	memset(text, 0, size);
	if (fd < 0 || pread(fd, text, size - 1, address) < 0)
		exit(99);
	close(fd);
}

static bool report_write(pid_t pid, int fd, unsigned long address)
{
	char link[64], path[PATH_MAX] = "", text[32];
	const char *name;

	snprintf(link, sizeof(link), "/proc/%d/fd/%d", pid, fd);
	if (readlink(link, path, sizeof(path) - 1) < 0)
		return false;
	name = basename(path);
	if (!strcmp(name, "imc.journal.new"))
		return dprintf(STDOUT_FILENO, "@ draft\n") > 0;
	if (strncmp(name, "imc_", 4) != 0)
		return false;
	peek_text(pid, address, text, sizeof(text));
	return dprintf(STDOUT_FILENO, "@ %s %llu\n", name, strtoull(text, NULL, 0)) > 0;
}

/* Whether the process is entering a call that counts. */
static bool report(pid_t pid)
{
	struct call call;
	char path[64];

	if (ptrace(GET_SYSCALL_INFO, pid, sizeof(call), &call) < 0 || call.op != SYSCALL_ENTRY)
		return false;
	if (call.nr == SYS_write)
		return report_write(pid, call.args[0], call.args[1]);
	if (call.nr != SYS_renameat && call.nr != SYS_unlinkat)
		return false;
	peek_text(pid, call.args[1], path, sizeof(path));
	return strstr(path, "imc.journal") && dprintf(STDOUT_FILENO, "@ journal\n") > 0;
}

int main(int argc, char **argv)
{
	long left = argc > 2 ? strtol(argv[1], NULL, 10) : -1, pending = 0;
	pid_t pid = left < 0 ? -1 : fork();
	bool last = false;
	int status;

	if (!pid) {
		ptrace(PTRACE_TRACEME, 0, 0L, 0L);
		execvp(argv[2], argv + 2);
		_exit(99);
	}
	if (pid < 0 || waitpid(pid, &status, 0) < 0 ||
	    ptrace(PTRACE_SETOPTIONS, pid, 0L, (long)PTRACE_O_TRACESYSGOOD) < 0)
		return 99;
	while (WIFSTOPPED(status)) {
		ptrace(PTRACE_SYSCALL, pid, 0L, pending);
		if (waitpid(pid, &status, 0) < 0)
			return 99;
		pending = WSTOPSIG(status) == SYSCALL_STOP ? 0 : WSTOPSIG(status);
		if (last)
			kill(pid, SIGKILL);
		else if (WIFSTOPPED(status) && !pending && report(pid))
			last = !--left;
	}
	return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
