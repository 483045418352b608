// SPDX-License-Identifier: MIT
/* Only the static file carries an index. It links packaging/static/tables.c in place of this. */
#include "tables/attached.h"

#include <errno.h>

size_t pms_attached_room(void)
{
	return 0;
}

int pms_attached_unpack(void *index, size_t offset, size_t size)
{
	(void)index, (void)offset, (void)size;
	return -EBADMSG;
}
