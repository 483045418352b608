// SPDX-License-Identifier: MIT
/* Two functions that do nothing: one begins with what the kernel steps, one with what it emulates.
 */
#include <fcntl.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include "sources/function/function.h"

#define LABEL(name) ".globl " #name "\n.hidden " #name "\n" #name ":\n"

#ifdef __x86_64__
#define STEPPED "mov %eax, %eax\n"
#define EMULATED "nop\n"
#else
#define STEPPED "mov x9, x9\n"
#define EMULATED "adr x9, .\n"
#endif

/* clang-format off */
__asm__(".pushsection .text\n.balign 16\n"
	LABEL(pms_stepped) STEPPED LABEL(pms_stepped_end) "ret\n"
	LABEL(pms_emulated) EMULATED LABEL(pms_emulated_end) "ret\n"
	".popsection");
/* clang-format on */

__attribute__((visibility("hidden"))) void pms_stepped(void), pms_stepped_end(void),
	pms_emulated(void), pms_emulated_end(void);

struct own_file {
	const char *path;
	uintptr_t base; /* where its offset 0 would be */
};

static int find_own_file(struct dl_phdr_info *info, size_t size, void *context)
{
	struct own_file *file = context;

	(void)size;
	for (const ElfW(Phdr) *segment = info->dlpi_phdr;
	     segment < info->dlpi_phdr + info->dlpi_phnum; segment++) {
		uintptr_t start = info->dlpi_addr + segment->p_vaddr;

		if (segment->p_type != PT_LOAD ||
		    (uintptr_t)pms_stepped - start >= segment->p_filesz)
			continue;
		*file = (struct own_file){ *info->dlpi_name ? info->dlpi_name : "/proc/self/exe",
					   start - segment->p_offset };
		return 1;
	}
	return 0;
}

/* A sanitizer would look for a signature in front of the function. */
__attribute__((no_sanitize("undefined"))) static void call(uintptr_t address)
{
	((void (*)(void))address)(); /* NOLINT(performance-no-int-to-ptr) */
}

static struct own_file own_file(void)
{
	struct own_file file = { "", 0 };

	dl_iterate_phdr(find_own_file, &file);
	return file;
}

int pms_stubs_locate(struct pms_point point[2 * PMS_STUBS])
{
	void (*const code[])(void) = { pms_stepped, pms_stepped_end, pms_emulated,
				       pms_emulated_end };
	const struct own_file file = own_file();
	int fd = open(file.path, O_RDONLY | O_CLOEXEC);

	for (unsigned int i = 0; i < 2 * PMS_STUBS; i++)
		point[i] =
			(struct pms_point){ .fd = fd,
					    .offset = (uintptr_t)code[i] - file.base,
					    .probe = { i % 2 ? PMS_CALLS_RETURN : PMS_CALLS_ENTER,
						       i / 2 } };
	return fd < 0 ? pms_errno() : fd;
}

/* The stubs are aligned so that they lie in one page. */
int pms_stubs_call(int fd, int times)
{
	const uintptr_t base = own_file().base, size = getpagesize();
	const uintptr_t start = ((uintptr_t)pms_stepped - base) / size * size;
	char *page = mmap(NULL, size, PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, (off_t)start);
	const uintptr_t moved = (uintptr_t)page - start - base;

	if (page == MAP_FAILED)
		return pms_errno();
	while (times--) {
		call((uintptr_t)pms_stepped + moved);
		call((uintptr_t)pms_emulated + moved);
	}
	munmap(page, size);
	return 0;
}
