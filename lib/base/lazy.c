// SPDX-License-Identifier: MIT
/* Loading a library on first use. */
#include "base/lazy.h"

#include <dlfcn.h>
#include <string.h>

int pms_lazy_load(const char *soname, const char *package, const char *names, void *calls,
		  pmustat_error *error)
{
	void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL), *call = library;
	char *next = calls;

	for (; call && *names; names += strlen(names) + 1) {
		call = dlsym(library, names);
		next = mempcpy(next, &call, sizeof(call));
	}
	if (call)
		return 0;
	pms_error_set(error, -ELIBACC, false, "cannot load %s", dlerror());
	pms_remedy(error, "install the package %s", package);
	return -ELIBACC;
}
