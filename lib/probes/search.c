// SPDX-License-Identifier: MIT
/* Finding a program or library by its name alone, where the shell or the loader would. */
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "base/files.h"
#include "base/text.h"
#include "probes/binary.h"

#define LONGEST_FILE (256 << 20)

/* Each step returns 1 if it found nothing. */
struct finder {
	const char *name;
	struct pms_binary **result;
	pmustat_error *error;
	int refusal; /* of the first file of that name, which the error describes */
	int pid;
};

char *pms_cut_file(char *text)
{
	char *colon = strchr(text, ':');

	if (!colon || colon[1] == ':')
		return NULL;
	*colon = '\0';
	return colon + 1;
}

/* Like the loader, pass over a library for another machine; but the shell would run a script. */
static int try_path(struct finder *finder, const char *path)
{
	struct stat status;
	int ret;

	if (stat(path, &status) < 0)
		return pms_transient(-errno)
			       ? pms_fail_system(finder->error, -errno, "cannot look at %s", path)
			       : 1;
	if (!S_ISREG(status.st_mode))
		return 1;
	ret = pms_binary_open(path, finder->result, finder->error);
	if (ret != -ENOEXEC || !strstr(finder->name, ".so"))
		return ret;
	finder->refusal = ret;
	return 1;
}

/* @origin is the program whose folder $ORIGIN stands for, or NULL. */
static int try_folders(struct finder *finder, const char *list, const char *origin)
{
	int ret = 1;

	for (size_t length; ret > 0 && list && *list; list += length + !!list[length]) {
		int skip = !origin				? 0
			   : pms_starts_with(list, "$ORIGIN")	? 7
			   : pms_starts_with(list, "${ORIGIN}") ? 9
								: 0;
		char path[PATH_MAX];

		length = strcspn(list, ":");
		if (snprintf(path, sizeof(path), "%.*s%.*s/%s",
			     skip ? (int)(strrchr(origin, '/') - origin) : !length,
			     skip ? origin : ".", (int)length - skip, list + skip,
			     finder->name) < (int)sizeof(path))
			ret = try_path(finder, path);
	}
	return ret;
}

/* map_files has the very file, though it be in a container or replaced since. */
static int try_mapping(void *context, const struct pms_mapping *mapping)
{
	struct finder *finder = context;
	struct stat mapped, named;
	char path[80];

	if (*finder->name == '/' ? !pms_is_mapped_from(mapping->path, finder->name)
				 : !pms_is_file_for(mapping->path, finder->name))
		return 1;
	snprintf(path, sizeof(path), "/proc/%d/map_files/%" PRIx64 "-%" PRIx64, finder->pid,
		 mapping->start, mapping->end);
	if (!stat(path, &mapped) && !stat(mapping->path, &named) &&
	    pms_is_same_file(&mapped, &named))
		return try_path(finder, mapping->path);
	return try_path(finder, path);
}

static int try_mappings(struct finder *finder)
{
	return finder->pid ? pms_visit_mappings(finder->pid, try_mapping, finder, finder->error)
			   : 1;
}

/* The loader's cache ends with the paths of all libraries. */
static int try_cache(struct finder *finder)
{
	static const char path[] = "/etc/ld.so.cache";
	char *text;
	size_t size;
	int ret = pms_read_file(AT_FDCWD, path, LONGEST_FILE, &text, &size);

	if (ret < 0)
		return pms_transient(ret)
			       ? pms_fail_system(finder->error, ret, "cannot read %s", path)
			       : 1;
	ret = 1;
	for (char *line = text, *end; ret > 0 && line < text + size; line = end + 1) {
		end = strchrnul(line, '\n');
		*end = '\0';
		if (pms_is_file_for(line, finder->name))
			ret = try_path(finder, strchr(line, '/'));
	}
	free(text);
	return ret;
}

static const char *run_path(const struct pms_binary *program, int64_t tag)
{
	GElf_Shdr header;
	Elf_Scn *section = program ? pms_binary_section(program, ".dynamic", 0, &header) : NULL;
	Elf_Data *data = section ? program->lib.elf_getdata(section, NULL) : NULL;
	GElf_Dyn entry;

	for (int i = 0; data && program->lib.gelf_getdyn(data, i, &entry); i++)
		if (entry.d_tag == tag)
			return program->lib.elf_strptr(program->elf, header.sh_link,
						       entry.d_un.d_val);
	return NULL;
}

static int try_path_variable(struct finder *finder)
{
	return try_folders(finder, getenv("PATH") ?: "/usr/local/bin:/usr/bin:/bin", NULL);
}

/* In the order of ld.so(8). */
static int try_loader(struct finder *finder, const char *command)
{
	struct pms_binary *program = NULL;
	struct finder own = { command, &program, finder->error, 0, 0 };
	int ret = !command		 ? 1
		  : strchr(command, '/') ? try_path(&own, command)
					 : try_path_variable(&own);
	char real[PATH_MAX];
	const char *origin = program ? realpath(program->path, real) : NULL;

	if (pms_transient(ret))
		return ret;
	ret = try_folders(finder, run_path(program, DT_RPATH), origin);
	if (ret > 0)
		ret = try_folders(finder, getenv("LD_LIBRARY_PATH"), origin);
	if (ret > 0)
		ret = try_folders(finder, run_path(program, DT_RUNPATH), origin);
	pms_binary_close(program);
	if (ret > 0)
		ret = try_cache(finder);
	return ret > 0 ? try_folders(finder, "/lib64:/usr/lib64:/lib:/usr/lib", NULL) : ret;
}

/* A process keeps the file that it mapped from a path, whatever is there now. */
static int find_by_path(const struct finder *finder)
{
	struct finder mapped = *finder;
	char real[PATH_MAX];
	int ret = 1;

	if (finder->pid && !pms_starts_with(finder->name, "/proc/")) {
		mapped.name = realpath(finder->name, real) ?: finder->name;
		ret = try_mappings(&mapped);
	}
	return ret > 0 ? pms_binary_open(finder->name, finder->result, finder->error) : ret;
}

int pms_binary_find(const char *name, const struct pms_search *search, struct pms_binary **result,
		    pmustat_error *error)
{
	struct finder finder = { name, result, error, 0, search->pid };
	int ret;

	if (strchr(name, '/'))
		return find_by_path(&finder);
	ret = try_mappings(&finder);
	if (ret > 0 && search->program && strchr(search->program, '/') &&
	    pms_is_file_for(search->program, name))
		ret = try_path(&finder, search->program);
	if (ret > 0)
		ret = strstr(name, ".so") ? try_loader(&finder, search->program)
					  : try_path_variable(&finder);
	if (ret <= 0 || finder.refusal)
		return ret <= 0 ? ret : finder.refusal;
	pms_error_set(error, -ENOENT, false, "cannot find the program or library '%s'", name);
	pms_remedy(error, "give its path, as in ./%s, or a library's whole name, as in libc.so.6",
		   name);
	return -ENOENT;
}
