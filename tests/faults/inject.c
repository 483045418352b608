// SPDX-License-Identifier: MIT
/* Fails one allocation or system call of the process that it is loaded into with LD_PRELOAD. */
/*
 * FAULT is "memory N" or "call N" to fail the Nth, or "drought N" to fail every allocation from
 * the Nth on. Lines go to the descriptor FAULT_LOG: "failed NAME [PATH]", and at exit
 * "left BLOCKS DESCRIPTORS". Children are left alone, as are the calls made by the libraries that
 * FAULT_SPARE lists, such as "libbpf libjson-c".
 *
 * The wrappers have their C names only in the object file, so one prototype serves for them all.
 */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

typedef long function(long, long, long, long, long, long, long);
enum kind {
	NONE,
	MEMORY,
	CALL
};

void *libc_malloc(size_t size) __asm__("__libc_malloc");
void *libc_calloc(size_t count, size_t size) __asm__("__libc_calloc");
void *libc_realloc(void *block, size_t size) __asm__("__libc_realloc");
void *libc_memalign(size_t alignment, size_t size) __asm__("__libc_memalign");
void libc_free(void *block) __asm__("__libc_free");

static struct {
	_Atomic enum kind kind;
	bool lasting;
	_Atomic long countdown, blocks;
	long descriptors, log, pid;
	const char *spare;
	function *syscall;
} fault;

static void note(const char *what, const char *name, const char *detail)
{
	char line[512];
	int length = snprintf(line, sizeof(line), "%s %s %.400s\n", what, name, detail);

	fault.syscall(SYS_write, fault.log, (long)line, length, 0, 0, 0);
}

static bool is_spared(void *caller)
{
	struct dl_find_object found;
	const char *name;

	if (!fault.spare || _dl_find_object(caller, &found))
		return false;
	name = basename(found.dlfo_link_map->l_name);
	return *name && memmem(fault.spare, strlen(fault.spare), name, strcspn(name, "."));
}

static bool fails(enum kind kind, void *caller, const char *name, const char *detail, int code)
{
	long left;

	if (kind != fault.kind || fault.syscall(SYS_getpid, 0, 0, 0, 0, 0, 0) != fault.pid)
		return false;
	if (is_spared(caller) || (left = --fault.countdown) > 0)
		return false;
	if (!left)
		note("failed", name, detail ? detail : "");
	if (!fault.lasting)
		fault.kind = NONE;
	errno = code;
	return true;
}

static long count_descriptors(void)
{
	long count = 0;

	for (long fd = 0; fd < 128; fd++)
		count += fault.syscall(SYS_fcntl, fd, F_GETFD, 0, 0, 0, 0) >= 0;
	return count;
}

__attribute__((constructor)) static void arm(void)
{
	const char *order = getenv("FAULT"), *log = getenv("FAULT_LOG");

	if (!order || !log)
		abort();
	unsetenv("LD_PRELOAD");
	fault.syscall = dlsym(RTLD_NEXT, "syscall");
	fault.pid = fault.syscall(SYS_getpid, 0, 0, 0, 0, 0, 0);
	fault.spare = getenv("FAULT_SPARE");
	fault.log = strtol(log, NULL, 10);
	fault.syscall(SYS_fcntl, fault.log, F_SETFD, FD_CLOEXEC, 0, 0, 0);
	fault.descriptors = count_descriptors();
	fault.blocks = 0;
	fault.countdown = strtol(order + strcspn(order, " "), NULL, 10);
	fault.lasting = *order == 'd';
	fault.kind = *order == 'c' ? CALL : MEMORY;
}

__attribute__((destructor)) static void report(void)
{
	char blocks[24], descriptors[24];

	snprintf(blocks, sizeof(blocks), "%ld", fault.blocks);
	snprintf(descriptors, sizeof(descriptors), "%ld", count_descriptors() - fault.descriptors);
	note("left", blocks, descriptors);
}

#define NO_MEMORY() fails(MEMORY, __builtin_return_address(0), __func__, NULL, ENOMEM)

static void *counted(void *block)
{
	fault.blocks += block != NULL;
	return block;
}

void *malloc(size_t size)
{
	return NO_MEMORY() ? NULL : counted(libc_malloc(size));
}

void *calloc(size_t nmemb, size_t size)
{
	return NO_MEMORY() ? NULL : counted(libc_calloc(nmemb, size));
}

void *aligned_alloc(size_t alignment, size_t size)
{
	return NO_MEMORY() ? NULL : counted(libc_memalign(alignment, size));
}

void *realloc(void *ptr, size_t size)
{
	if (size && NO_MEMORY())
		return NULL;
	fault.blocks -= ptr != NULL;
	ptr = libc_realloc(ptr, size);
	return counted(ptr);
}

/* Otherwise the C library would be the caller, and no library that uses it could be spared. */
char *strdup(const char *s)
{
	char *copy = NO_MEMORY() ? NULL : counted(libc_malloc(strlen(s) + 1));

	return copy ? memcpy(copy, s, strlen(s) + 1) : NULL;
}

void free(void *ptr)
{
	fault.blocks -= ptr != NULL;
	libc_free(ptr);
}

/* @failure is what a failed call returns; @path is the argument that names a file, or 0. */
#define WRAP_AS(name, code, failure, path)                                                       \
	function wrap_##name __asm__(#name);                                                     \
	long wrap_##name(long a, long b, long c, long d, long e, long f, long g)                 \
	{                                                                                        \
		static function *real;                                                           \
                                                                                                 \
		if (!real)                                                                       \
			real = dlsym(RTLD_NEXT, #name);                                          \
		if (fails(CALL, __builtin_return_address(0), #name, (const char *)(path), code)) \
			return failure;                                                          \
		return real(a, b, c, d, e, f, g);                                                \
	}
#define WRAP(name, code, path) WRAP_AS(name, code, -1, path)

/* Linux releases the descriptor even when close() fails. */
WRAP_AS(close, EIO, (real(a, b, c, d, e, f, g), errno = EIO, -1), 0)
WRAP_AS(fdopendir, ENOMEM, 0, 0)
WRAP_AS(fopen64, EMFILE, 0, a)
WRAP_AS(opendir, EMFILE, 0, a)
WRAP_AS(pthread_create, EAGAIN, EAGAIN, 0)
WRAP_AS(readdir64, EIO, 0, 0)
WRAP_AS(realpath, ENOMEM, 0, a)
WRAP(_Fork, EAGAIN, 0)
WRAP(access, ENOMEM, a)
WRAP(chmod, EIO, a)
WRAP(epoll_create1, EMFILE, 0)
WRAP(epoll_ctl, ENOMEM, 0)
WRAP(epoll_wait, EINTR, 0)
WRAP(faccessat, ENOMEM, b)
WRAP(fchmod, EIO, 0)
WRAP(fcntl64, EMFILE, 0)
WRAP(flock, ENOLCK, 0)
WRAP(fork, EAGAIN, 0)
WRAP(fsconfig, ENOMEM, 0)
WRAP(fsmount, EMFILE, 0)
WRAP(fsopen, EMFILE, a)
WRAP(fstat64, ENOMEM, 0)
WRAP(fstatat64, ENOMEM, b)
WRAP(fstatfs64, ENOMEM, 0)
WRAP(fsync, EIO, 0)
WRAP(ftruncate64, EIO, 0)
WRAP(inotify_add_watch, ENOSPC, b)
WRAP(inotify_init1, EMFILE, 0)
WRAP(ioctl, ENOMEM, 0)
WRAP(memfd_create, EMFILE, a)
WRAP(mkdir, ENOSPC, a)
WRAP(mkdirat, ENOSPC, b)
WRAP(mkostemp64, EMFILE, a)
WRAP(mmap64, ENOMEM, 0)
WRAP(open64, EMFILE, a)
WRAP(openat64, EMFILE, b)
WRAP(pidfd_open, EMFILE, 0)
WRAP(pipe, EMFILE, 0)
WRAP(pipe2, EMFILE, 0)
WRAP(poll, ENOMEM, 0)
WRAP(ppoll, ENOMEM, 0)
WRAP(prctl, ENOMEM, 0)
WRAP(pread64, EIO, 0)
WRAP(read, EIO, 0)
WRAP(readlink, ENOMEM, a)
WRAP(readlinkat, ENOMEM, b)
WRAP(readv, EIO, 0)
WRAP(rename, ENOSPC, b)
WRAP(renameat, ENOSPC, d)
WRAP(scandir64, EMFILE, a)
WRAP(scandirat64, EMFILE, b)
WRAP(sched_getaffinity, ENOMEM, 0)
WRAP(sched_setaffinity, ENOMEM, 0)
WRAP(sendmsg, ENOMEM, 0)
WRAP(setrlimit64, EPERM, 0)
WRAP(signalfd, EMFILE, 0)
WRAP(sigprocmask, EPERM, 0)
WRAP(socketpair, EMFILE, 0)
WRAP(splice, ENOMEM, 0)
WRAP(stat64, ENOMEM, a)
WRAP(statfs64, ENOMEM, a)
WRAP(syscall, ENOMEM, a == SYS_perf_event_open ? "perf_event_open" : "")
WRAP(tee, ENOMEM, 0)
WRAP(timer_create, EAGAIN, 0)
WRAP(timerfd_create, EMFILE, 0)
WRAP(timerfd_settime, ENOMEM, 0)
WRAP(unlink, EIO, a)
WRAP(unlinkat, EIO, b)
WRAP(wait4, ECHILD, 0)
WRAP(write, ENOSPC, 0)
WRAP(writev, ENOSPC, 0)
