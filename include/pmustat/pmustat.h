/* SPDX-License-Identifier: MIT */
/*
 * libpmustat: count performance events on Linux. Include this header alone.
 *
 * A host is what a machine offers, a plan is events and metrics grouped to fit it, a meter is a
 * plan opened on a target, and a snapshot is what a meter read. Each has one owner, and must
 * outlive what was made from it. A host and everything made from it belong to one thread at a
 * time; separate hosts are independent.
 *
 * Calls return 0 or -errno, and on failure fill the error that they were given, which may be NULL.
 * In an options struct, set size to its sizeof; zero is the default for every other field.
 * Destructors accept NULL. The library never prints, exits, installs a signal handler or leaves a
 * thread running.
 */
#ifndef PMUSTAT_PMUSTAT_H
#define PMUSTAT_PMUSTAT_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <pmustat/status.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#include <pmustat/api/command.h>
#include <pmustat/api/host.h>
#include <pmustat/api/imc.h>
#include <pmustat/api/meter.h>
#include <pmustat/api/metrics.h>
#include <pmustat/api/plan.h>
#include <pmustat/api/region.h>
#include <pmustat/api/snapshot.h>
#include <pmustat/api/tables.h>
#include <pmustat/api/types.h>

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#endif
