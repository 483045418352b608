// SPDX-License-Identifier: MIT
/* The table of sources. */
#include "sources/source.h"

/* Within a stage they are opened in this order and read in the reverse, so the cheapest go last. */
#define SOURCES(X)                                                                          \
	X(pms_uprobes_source)	  /* puts probes in the target's files */                   \
	X(pms_probed_source)	  /* marks probes in the wrong file, once tasks are read */ \
	X(pms_cgroup_rows_source) /* the live tree of cgroups */                            \
	X(pms_command_source)	  /* marks what a command's values leave out */             \
	X(pms_attached_source)	  /* the same for running tasks, and sees them exit */      \
	X(pms_imc_source)	  /* marks the values of POWER's nest events */             \
	X(pms_arc_source)	  /* marks what an ARC core cannot get right */             \
	X(pms_regions_source)	  /* the regions that a command marks */                    \
	X(pms_sensor_source)	  /* hwmon's sensors */                                     \
	X(pms_gpu_source)	  /* what DRM drivers say of their clients */               \
	X(pms_ticks_source)	  /* user and system time of CPUs and running tasks */      \
	X(pms_constant_source)	  /* facts of the machine */                                \
	X(pms_resctrl_source)	  /* cache occupancy and memory bandwidth */                \
	X(pms_waits_source)	  /* cgroups' waits; the next finds those at rest */        \
	X(pms_cgroup_source)	  /* perf events in cgroups */                              \
	X(pms_programs_source)	  /* perf events by program, process or new thread */       \
	X(pms_function_source)	  /* perf events inside functions */                        \
	X(pms_perf_source)	  /* perf events on tasks and CPUs */                       \
	X(pms_shortfall_source)	  /* probes and filters that may miss some */               \
	X(pms_behalf_source)	  /* tracepoints that fire in another task */               \
	X(pms_simulator_source)	  /* a command on a simulated CPU */                        \
	X(pms_tool_source)	  /* elapsed time, and what a command's rusage holds */

#define DECLARE(name) extern const struct pms_source name;
#define ADDRESS(name) &(name),

SOURCES(DECLARE)

const struct pms_source *const pms_sources[] = { SOURCES(ADDRESS) NULL };
