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

/*
 * Why the kernel would accept the event's modifiers and give a count that is not what they ask for;
 * or NULL. @with_idle is whether the target includes idle CPUs.
 */
const char *pms_modifiers_refusal(pmustat_host *host, const struct pms_event *event,
				  bool with_idle);

/* Whether guests are left out because the host cannot count them, not by the user's choice. */
bool pms_misses_guests(const struct pms_event *event);

#endif
