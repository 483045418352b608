// SPDX-License-Identifier: MIT
// A small hypervisor: the occupancy core on the x86 driver, read while its ids change hands.
#include "rdt_model.h"
#include "rig.h"

#include <pthread.h>
#include <sched.h>

#define GUESTS 12
#define READERS 3
#define ROUNDS 3000

static struct pmustat_occupancy *const occupancy = &rig.occupancy;
static pthread_mutex_t locks[RIG_PACKAGES] = { PTHREAD_MUTEX_INITIALIZER,
					       PTHREAD_MUTEX_INITIALIZER };
static struct model_l3 caches[RIG_PACKAGES];
static uint32_t families[GUESTS + 1]; /* for each guest, a mask of those in its subtree */
static _Atomic uint64_t clock_ns;
static _Atomic unsigned int numbers, wrong, readers_done;

/* Each thread has a CPU on each package. */
static _Thread_local struct model_cpu cpus[RIG_PACKAGES];
static _Thread_local struct pmustat_rdt drivers[RIG_PACKAGES];
static _Thread_local unsigned int reads;

static void boot_cpus(void)
{
	for (uint32_t package = 0; package < RIG_PACKAGES; package++) {
		cpus[package].l3 = &caches[package];
		wrong += !model_probe(&drivers[package], &cpus[package]);
	}
}

static int read_id(void *context, uint32_t package, uint32_t id, uint32_t channel, uint64_t *value)
{
	(void)context;
	(void)channel;
	if (++reads % 1024 == 0)
		sched_yield();
	return pmustat_rdt_occupancy(&drivers[package], id, value);
}

static uint64_t now_ns(void *context)
{
	(void)context;
	return clock_ns;
}

static void lock(void *context, uint32_t package)
{
	(void)context;
	pthread_mutex_lock(&locks[package]);
}

static void unlock(void *context, uint32_t package)
{
	(void)context;
	pthread_mutex_unlock(&locks[package]);
}

/* Each guest's lines have four bits of the sum to themselves, so a foreign id shows at once. */
static uint64_t lines_of(uint32_t guest)
{
	return UINT64_C(1) << 4 * guest;
}

static void check(uint32_t top, const struct pmustat_occupancy_reading *reading)
{
	if (!pmustat_status_has_number(reading->status))
		return;
	numbers++;
	for (uint32_t guest = 1; guest <= GUESTS; guest++)
		wrong += !(families[top] >> guest & 1) &&
			 reading->value / MODEL_UNIT_BYTES & 15 * lines_of(guest);
}

static void *read_subtrees(void *argument)
{
	struct pmustat_occupancy_reading readings[GUESTS + 2];
	struct pmustat_occupancy_sample samples[MODEL_IDS];
	uint64_t seed = (uintptr_t)argument;

	boot_cpus();
	for (int round = 0; round < ROUNDS || clock_ns < (uint64_t)ROUNDS * FILL_NS; round++) {
		uint32_t package = random_below(&seed, RIG_PACKAGES);
		uint32_t top = random_below(&seed, GUESTS + 1);

		pmustat_occupancy_read(occupancy, package, top, 0, &readings[top]);
		check(top, &readings[top]);
		pmustat_occupancy_report(occupancy, package, 0, samples, readings);
		check(top, &readings[top]);
		wrong += pmustat_occupancy_schedule(occupancy, package, top) >= MODEL_IDS;
	}
	readers_done++;
	return NULL;
}

static void run_guests(uint32_t package, uint32_t *tags)
{
	for (uint32_t guest = 1; guest <= GUESTS; guest++) {
		uint32_t id = pmustat_occupancy_schedule(occupancy, package, guest);

		assert_true(pmustat_rdt_set_id(&drivers[package], id));
		if (tags[guest] != NO_ID)
			caches[package].counters[tags[guest]][1] -= lines_of(guest);
		tags[guest] = (uint32_t)cpus[package].association;
		caches[package].counters[tags[guest]][1] += lines_of(guest);
	}
}

static void readers_never_see_lines_from_outside_a_subtree(UNUSED_STATE)
{
	static const struct pmustat_occupancy_ops ops = {
		read_id, now_ns, lock, unlock, NULL, NULL
	};
	uint32_t tags[RIG_PACKAGES][GUESTS + 1], handovers = 0;
	pthread_t readers[READERS];
	uint64_t seed = 1;

	rig_reset_on(GUESTS + 2, MODEL_IDS, &ops);
	model_l3_init(&caches[0]);
	model_l3_init(&caches[1]);
	boot_cpus();
	for (uint32_t guest = 1; guest <= GUESTS; guest++) {
		assert_int_equal(rig_watch(guest / 3, false), guest);
		tags[0][guest] = tags[1][guest] = NO_ID;
		for (uint32_t at = guest; at != NONE; at = rig.monitors[at].parent)
			families[at] |= 1U << guest;
	}
	for (uintptr_t i = 0; i < READERS; i++)
		assert_int_equal(pthread_create(&readers[i], NULL, read_subtrees, (void *)i), 0);

	while (readers_done < READERS) {
		uint32_t visitor = rig_watch(random_below(&seed, GUESTS + 1), false);

		clock_ns += FILL_NS;
		for (uint32_t package = 0; package < RIG_PACKAGES; package++) {
			pmustat_occupancy_schedule(occupancy, package, visitor);
			run_guests(package, tags[package]);
			handovers += pmustat_occupancy_rotate(occupancy, package);
		}
		pmustat_occupancy_remove(occupancy, visitor);
	}
	for (int i = 0; i < READERS; i++)
		pthread_join(readers[i], NULL);
	assert_int_equal(wrong, 0);
	assert_true(numbers > 0 && handovers > ROUNDS / 4);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(readers_never_see_lines_from_outside_a_subtree),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
