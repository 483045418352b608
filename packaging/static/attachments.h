/* SPDX-License-Identifier: MIT */
/* The files in the zip archive that follows the program in its file. */
#ifndef PACKAGING_STATIC_ATTACHMENTS_H
#define PACKAGING_STATIC_ATTACHMENTS_H

#include <stddef.h>

/* 0 if there is no such file, as after strip(1). */
size_t attachment_size(const char *name);

/* Fill @to, which has room for attachment_size(). Returns 0, -ENOMEM or -EBADMSG. */
int attachment_read(const char *name, void *to);

#endif
