/* SPDX-License-Identifier: MIT */
/* The letters after an event or a group, such as ":uk". */
#ifndef LIB_EVENTS_MODIFIERS_H
#define LIB_EVENTS_MODIFIERS_H

#include "events/event.h"

bool pms_are_modifiers(const char *text);

/* Fail on the first letter that is unknown or not supported. @offset is that of @text. */
int pms_modifiers_check(const char *text, int offset, pmustat_error *error);

/* Apply an event's own modifiers together with its group's; both have been checked. */
void pms_modifiers_apply(struct pms_event *event, const char *own, const char *group);

#endif
