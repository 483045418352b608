/* SPDX-License-Identifier: MIT */
/* An index that the running program's own file carries, packed. */
#ifndef LIB_TABLES_ATTACHED_H
#define LIB_TABLES_ATTACHED_H

#include <stddef.h>

/* At least its size; 0 if there is none. */
size_t pms_attached_room(void);

/* Put at least these bytes in their place in @index. Returns 0, -ENOMEM or -EBADMSG. */
int pms_attached_unpack(void *index, size_t offset, size_t size);

#endif
