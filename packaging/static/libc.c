// SPDX-License-Identifier: MIT
/*
 * What a static glibc would take from the machine. The linker sends each call of NAME to
 * __wrap_NAME, even a call from within glibc.
 */
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "attachments.h"
#include "base/text.h"

#define UTF8_FILE "C.utf8/LC_CTYPE"

/* build.py lists the functions that the product looks up by name. The last has no name. */
extern const struct linked {
	const char *name;
	void *address;
} linked_functions[];

/* From link.ld. */
extern void (*const late_init_start[])(void), (*const late_init_end[])(void);

static void run_constructors(void)
{
	for (size_t i = 0; late_init_start + i != late_init_end; i++)
		late_init_start[i]();
}

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names */
__typeof__(dlopen) __wrap_dlopen, __wrap___libc_dlopen_mode;
__typeof__(dlsym) __wrap_dlsym;
__typeof__(dlclose) __wrap_dlclose;
__typeof__(dlerror) __wrap_dlerror;
int __wrap___open_nocancel(const char *path, int flags, mode_t mode);
int __real___open_nocancel(const char *path, int flags, mode_t mode);

/* Every library is this program. */
void *__wrap_dlopen(const char *name, int flags)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	(void)name, (void)flags;
	pthread_once(&once, run_constructors);
	return (void *)linked_functions;
}

void *__wrap_dlsym(void *library, const char *name)
{
	const struct linked *function = linked_functions;

	(void)library;
	while (function->name && strcmp(function->name, name) != 0)
		function++;
	return function->address;
}

int __wrap_dlclose(void *library)
{
	(void)library;
	return 0;
}

char *__wrap_dlerror(void)
{
	static char text[] = "a library into the static file";

	return text;
}

/*
 * The machine's modules for NSS and iconv belong to another glibc. Without them, names are still
 * looked up in /etc and the DNS, and UTF-8 still works.
 */
void *__wrap___libc_dlopen_mode(const char *name, int flags)
{
	(void)name, (void)flags;
	return NULL;
}

static int open_attachment(const char *name)
{
	size_t size = attachment_size(name);
	int fd = size ? memfd_create(name, MFD_CLOEXEC) : -1, ret = -ENOENT;
	void *room = fd < 0 || ftruncate(fd, (off_t)size)
			     ? MAP_FAILED
			     : mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (room != MAP_FAILED) {
		ret = attachment_read(name, room);
		munmap(room, size);
	}
	if (!ret)
		return fd;
	if (fd >= 0)
		close(fd);
	errno = -ret;
	return -1;
}

/* glibc opens locales with this. One that the machine lacks would leave every name in ASCII. */
int __wrap___open_nocancel(const char *path, int flags, mode_t mode)
{
	int fd = __real___open_nocancel(path, flags, mode);

	return fd < 0 && pms_ends_with(path, "/" UTF8_FILE) ? open_attachment(UTF8_FILE) : fd;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
