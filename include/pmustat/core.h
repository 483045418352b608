/* SPDX-License-Identifier: MIT */
/* The freestanding rules that Linux and firmware share: no libc, heap, floats or globals. */
#ifndef PMUSTAT_CORE_H
#define PMUSTAT_CORE_H

#include <pmustat/core/allocator.h>
#include <pmustat/core/caps.h>
#include <pmustat/core/count.h>
#include <pmustat/core/imc.h>
#include <pmustat/status.h>

#endif
