// SPDX-License-Identifier: MIT
/* Commands through the library, on the real kernel. The argument is the workload `family`. */
#include <errno.h>
#include <fcntl.h>
#include <pmustat/pmustat.h>
#include <pthread.h>
#include <sched.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static char *family;

/* The ways to start a command, for the tests that are run with each. */
static pmustat_spawner *spawner;
static bool share_memory;

static pmustat_command *hold(struct pmustat_command_options options)
{
	pmustat_command *command = NULL;

	options.size = sizeof(options);
	options.spawner = spawner;
	options.share_memory = share_memory;
	pmustat_command_new(&options, &command, NULL);
	return command;
}

static void *hold_with_the_other(void *barrier)
{
	pthread_barrier_wait(barrier);
	return hold((struct pmustat_command_options){ .argv = (char *[]){ family, NULL } });
}

static void commands_of_two_threads_run_in_either_order(void **state)
{
	struct pmustat_outcome outcome;
	pthread_barrier_t barrier;

	(void)state;
	pthread_barrier_init(&barrier, NULL, 2);
	for (int round = 0; round < 300; round++) {
		pthread_t thread[2];
		void *command[2];

		for (int i = 0; i < 2; i++)
			pthread_create(&thread[i], NULL, hold_with_the_other, &barrier);
		for (int i = 0; i < 2; i++)
			pthread_join(thread[i], &command[i]);
		for (int i = 0; i < 2; i++) {
			assert_non_null(command[i]);
			assert_int_equal(pmustat_command_run(command[i], NULL), 0);
			assert_int_equal(pmustat_command_wait(command[i], true, &outcome, NULL), 0);
			pmustat_command_free(command[i]);
		}
	}
}

static void a_reaped_command_keeps_its_pid_and_takes_no_signal(void **state)
{
	char *argv[] = { family, NULL };
	pmustat_command *command = hold((struct pmustat_command_options){ .argv = argv });
	int pid = pmustat_command_pid(command);
	struct pmustat_outcome outcome;

	(void)state;
	assert_int_equal(pmustat_command_run(command, NULL), 0);
	assert_int_equal(pmustat_command_wait(command, true, &outcome, NULL), 0);
	assert_int_equal(pmustat_command_pid(command), pid);
	errno = 0;
	pmustat_command_kill(command, SIGCONT);
	assert_int_equal(errno, 0);
	pmustat_command_free(command);
}

static pmustat_plan *faults_plan(pmustat_host **host)
{
	pmustat_plan *plan = NULL;

	assert_int_equal(pmustat_host_open(NULL, host, NULL), 0);
	assert_int_equal(pmustat_plan_new(*host, NULL, &plan, NULL), 0);
	assert_int_equal(pmustat_plan_add_events(plan, "page-faults", NULL), 0);
	return plan;
}

/* With a wait that blocks, and a meter that is not serviced meanwhile. */
static pmustat_value faults_of(struct pmustat_command_options options)
{
	struct pmustat_meter_options target = { .size = sizeof(target),
						.target = PMUSTAT_TARGET_COMMAND,
						.command = hold(options),
						.thorough = true };
	struct pmustat_outcome outcome;
	pmustat_meter *meter = NULL;
	pmustat_host *host = NULL;
	pmustat_plan *plan = faults_plan(&host);
	pmustat_value value;

	assert_int_equal(pmustat_meter_open(plan, &target, &meter, NULL), 0);
	assert_int_equal(pmustat_command_run(target.command, NULL), 0);
	assert_int_equal(pmustat_command_wait(target.command, true, &outcome, NULL), 0);
	assert_int_equal(pmustat_read(meter, &value, 1), 0);
	pmustat_command_free(target.command);
	assert_int_equal(pmustat_meter_service(meter, NULL), 0);
	pmustat_close(meter);
	pmustat_plan_free(plan);
	pmustat_host_close(host);
	return value;
}

static void a_blocking_wait_keeps_up_with_the_records(void **state)
{
	const char *argv[] = { "sh", "-c", "for i in $(seq 1000); do $0; done", family, NULL };

	(void)state;
	assert_int_equal(
		faults_of((struct pmustat_command_options){ .argv = (char **)argv }).status,
		PMUSTAT_EXACT);
}

static void a_child_that_outlives_the_command_is_partial(void **state)
{
	const char *argv[] = { family, "fork", "{", "await", "0", "}", NULL };
	int gate[2];

	(void)state;
	assert_int_equal(pipe2(gate, O_CLOEXEC), 0);
	assert_int_equal(
		faults_of((struct pmustat_command_options){ .argv = (char **)argv,
							    .stdio = (int[]){ gate[0], -1, -1 } })
			.status,
		PMUSTAT_PARTIAL);
	close(gate[0]);
	close(gate[1]);
}

static void or_is_waited_for(void **state)
{
	const char *argv[] = { family, "fork", "{", "survive", "touch", "3000", "}", NULL };
	pmustat_value value = faults_of(
		(struct pmustat_command_options){ .argv = (char **)argv, .wait_children = true });

	(void)state;
	assert_int_equal(value.status, PMUSTAT_EXACT);
	assert_in_range(value.count, 3000, 3300);
}

static void a_forked_child_may_read_a_meter_of_another_process(void **state)
{
	const int id = getppid();
	struct pmustat_meter_options target = { .size = sizeof(target),
						.target = PMUSTAT_TARGET_PROCESSES,
						.ids = &id,
						.id_count = 1 };
	pmustat_host *host = NULL;
	pmustat_plan *plan = faults_plan(&host);
	pmustat_meter *meter = NULL;
	pmustat_value value;
	int pid, status;

	(void)state;
	assert_int_equal(pmustat_meter_open(plan, &target, &meter, NULL), 0);
	pid = fork();
	if (!pid)
		_exit(pmustat_read(meter, &value, 1) || !pmustat_status_has_number(value.status));
	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_int_equal(status, 0);
	pmustat_close(meter);
	pmustat_plan_free(plan);
	pmustat_host_close(host);
}

static struct pmustat_outcome finish(pmustat_command *command)
{
	struct pmustat_outcome outcome;

	assert_int_equal(pmustat_command_run(command, NULL), 0);
	assert_int_equal(pmustat_command_wait(command, true, &outcome, NULL), 0);
	pmustat_command_free(command);
	return outcome;
}

static pmustat_command *hold_words(const char **argv)
{
	return hold((struct pmustat_command_options){ .argv = (char **)argv });
}

static void two_may_be_held_at_once(void **state)
{
	const char *three[] = { "sh", "-c", "exit 3", NULL },
		   *four[] = { "sh", "-c", "exit 4", NULL };
	pmustat_command *first = hold_words(three), *second = hold_words(four);

	(void)state;
	assert_int_equal(finish(second).status, 4);
	assert_int_equal(finish(first).status, 3);
}

static void one_that_fails_does_not_affect_the_next(void **state)
{
	const char *missing[] = { "/no/such/program", NULL },
		   *three[] = { "sh", "-c", "exit 3", NULL };

	(void)state;
	for (int round = 0; round < 20; round++) {
		pmustat_command *command = hold_words(missing);

		assert_int_equal(pmustat_command_run(command, NULL), -ENOENT);
		pmustat_command_free(command);
		assert_int_equal(finish(hold_words(three)).status, 3);

		command = hold_words(missing);
		pmustat_command_kill(command, SIGKILL);
		assert_int_equal(finish(command).signal, SIGKILL);
		assert_int_equal(finish(hold_words(three)).status, 3);

		pmustat_command_free(hold_words(missing));
		assert_int_equal(finish(hold_words(three)).status, 3);
	}
}

static void words_of_any_number_arrive(void **state)
{
	static const char *argv[40000] = { "sh", "-c", "exit $(($# / 1000))" };

	(void)state;
	for (size_t count = 3; count < 39100; count++) {
		argv[count] = "";
		argv[count + 1] = NULL;
		if (count % 13000 == 10)
			assert_int_equal(finish(hold_words(argv)).status, count / 1000);
	}
}

static void one_that_never_starts_leaves_no_child(void **state)
{
	const char *missing[] = { "no such program", NULL }, *argv[] = { family, NULL };
	struct pmustat_outcome outcome;

	(void)state;
	for (int way = 0; way < 4; way++) {
		pmustat_command *command = hold_words(way ? argv : missing);
		int pid = pmustat_command_pid(command);

		if (way > 1)
			pmustat_command_kill(command, SIGKILL);
		if (way % 2 == 0)
			assert_int_equal(pmustat_command_run(command, NULL), way ? 0 : -ENOENT);
		if (way > 1) {
			assert_int_equal(pmustat_command_wait(command, true, &outcome, NULL), 0);
			assert_int_equal(outcome.signal, SIGKILL);
		}
		pmustat_command_free(command);
		assert_int_equal(kill(pid, 0), -1);
	}
	assert_int_equal(finish(hold_words(argv)).status, 0);
}

static void a_held_command_takes_signals(void **state)
{
	const char *argv[] = { family, NULL };
	pmustat_command *command = hold_words(argv);
	struct pmustat_outcome outcome;

	(void)state;
	pmustat_command_kill(command, SIGTERM);
	assert_int_equal(pmustat_command_wait(command, true, &outcome, NULL), 0);
	assert_int_equal(outcome.signal, SIGTERM);
	pmustat_command_free(command);
}

static void kill_self(void *context)
{
	(void)context;
	kill(getpid(), SIGKILL);
}

static void one_that_is_killed_before_its_exec_says_so(void **state)
{
	struct pmustat_meter_options target = { .size = sizeof(target),
						.target = PMUSTAT_TARGET_COMMAND,
						.command = hold((struct pmustat_command_options){
							.argv = (char *[]){ family, NULL },
							.prepare = kill_self }) };
	pmustat_host *host = NULL;
	pmustat_plan *plan = faults_plan(&host);
	struct pmustat_outcome outcome;
	pmustat_meter *meter = NULL;
	pmustat_value value;

	(void)state;
	assert_int_equal(pmustat_meter_open(plan, &target, &meter, NULL), 0);
	assert_int_equal(pmustat_command_run(target.command, NULL), 0);
	assert_int_equal(pmustat_command_wait(target.command, true, &outcome, NULL), 0);
	assert_int_equal(pmustat_read(meter, &value, 1), 0);
	assert_int_equal(value.status, PMUSTAT_NOT_COUNTED);
	assert_non_null(strstr(value.reason, "killed"));
	pmustat_close(meter);
	pmustat_command_free(target.command);
	pmustat_plan_free(plan);
	pmustat_host_close(host);
}

static void a_caller_with_no_stdio_hears_of_a_failure(void **state)
{
	const char *missing[] = { "/no/such/program", NULL };
	int pid = fork(), status;

	(void)state;
	if (!pid) {
		int null = open("/dev/null", O_RDWR);
		struct pmustat_command_options options = { .argv = (char **)missing,
							   .stdio = (int[]){ null, null, null } };

		for (int fd = 0; fd < 3; fd++)
			close(fd);
		_exit(pmustat_spawner_new(&spawner, NULL) ||
		      pmustat_command_run(hold(options), NULL) != -ENOENT);
	}
	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_int_equal(status, 0);
}

/* The next command writes to the same rings. */
static void lost_records_spoil_only_their_own_command(void **state)
{
	const char *busy[] = { "sh", "-c", "for i in $(seq 1000); do $0; done", family, NULL };
	const char *argv[] = { family, "touch", "1000", NULL };
	struct pmustat_meter_options target = { .size = sizeof(target),
						.target = PMUSTAT_TARGET_COMMAND };
	pmustat_host *host = NULL;
	pmustat_plan *plan = faults_plan(&host);

	(void)state;
	for (int round = 0; round < 3; round++) {
		struct pmustat_outcome outcome;
		pmustat_meter *meter = NULL;
		pmustat_value value;
		siginfo_t child;
		cpu_set_t one;

		target.command = hold_words(round ? argv : busy);
		CPU_ZERO(&one);
		CPU_SET(sched_getcpu(), &one);
		sched_setaffinity(pmustat_command_pid(target.command), sizeof(one), &one);
		assert_int_equal(pmustat_meter_open(plan, &target, &meter, NULL), 0);
		assert_int_equal(pmustat_command_run(target.command, NULL), 0);
		waitid(P_PID, pmustat_command_pid(target.command), &child, WEXITED | WNOWAIT);
		assert_int_equal(pmustat_command_wait(target.command, true, &outcome, NULL), 0);
		assert_int_equal(pmustat_read(meter, &value, 1), 0);
		assert_int_equal(value.status, round ? PMUSTAT_EXACT : PMUSTAT_PARTIAL);
		if (round)
			assert_in_range(value.count, 1000, 1200);
		pmustat_close(meter);
		pmustat_command_free(target.command);
	}
	pmustat_plan_free(plan);
	pmustat_host_close(host);
}

/* After a counted command, the next one's process is made. The helper is listed before it. */
static void kill_the_next_child(void)
{
	const char *argv[] = {
		"sh", "-c",
		"while :; do set -- $(cat /proc/$PPID/task/*/children); shift; for pid; do "
		"[ $(cat /proc/$pid/comm) = spawner ] && kill -9 $pid && "
		"until grep -q zombie /proc/$pid/status; do :; done && exit; done; done",
		NULL
	};
	pmustat_spawner *kept = spawner;

	spawner = NULL;
	assert_int_equal(finish(hold_words(argv)).status, 0);
	spawner = kept;
}

static void the_peak_leaves_out_what_the_caller_has_gained(void **state)
{
	const size_t size = 256 << 20;
	const char *argv[] = { family, NULL };
	void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);

	(void)state;
	assert_ptr_not_equal(memory, MAP_FAILED);
	assert_in_range(finish(hold_words(argv)).peak_bytes, 1, size / 2);
	faults_of((struct pmustat_command_options){ .argv = (char **)argv });
	kill_the_next_child();
	assert_in_range(finish(hold_words(argv)).peak_bytes, 1, size / 2);
	munmap(memory, size);
}

static void commands_still_start_once_the_helper_is_killed(void **state)
{
	const char *argv[] = { "sh", "-c", "exit 3", NULL };
	const char *killer[] = {
		"sh", "-c",
		"for pid in $(cat /proc/$PPID/task/*/children); do "
		"[ $(cat /proc/$pid/comm) = spawner ] && kill -9 $pid && exit 7; done",
		NULL
	};

	(void)state;
	assert_int_equal(finish(hold_words(killer)).status, 7);
	for (int round = 0; round < 3; round++)
		assert_int_equal(finish(hold_words(argv)).status, 3);
}

int main(int argc, char **argv)
{
	const struct CMUnitTest each_way[] = {
		cmocka_unit_test(a_reaped_command_keeps_its_pid_and_takes_no_signal),
		cmocka_unit_test(a_child_that_outlives_the_command_is_partial),
		cmocka_unit_test(or_is_waited_for),
		cmocka_unit_test(two_may_be_held_at_once),
		cmocka_unit_test(one_that_fails_does_not_affect_the_next),
		cmocka_unit_test(words_of_any_number_arrive),
		cmocka_unit_test(one_that_never_starts_leaves_no_child),
		cmocka_unit_test(a_held_command_takes_signals),
		cmocka_unit_test(one_that_is_killed_before_its_exec_says_so),
	};
	const struct CMUnitTest forked[] = {
		cmocka_unit_test(commands_of_two_threads_run_in_either_order),
		cmocka_unit_test(a_blocking_wait_keeps_up_with_the_records),
		cmocka_unit_test(a_forked_child_may_read_a_meter_of_another_process),
	};
	const struct CMUnitTest spawned[] = {
		cmocka_unit_test(a_caller_with_no_stdio_hears_of_a_failure),
		cmocka_unit_test(lost_records_spoil_only_their_own_command),
		cmocka_unit_test(the_peak_leaves_out_what_the_caller_has_gained),
		cmocka_unit_test(commands_still_start_once_the_helper_is_killed),
	};
	int failures;

	family = argv[argc - 1];
	failures = cmocka_run_group_tests(forked, NULL, NULL);
	failures += cmocka_run_group_tests(each_way, NULL, NULL);
	share_memory = true;
	failures += cmocka_run_group_tests(each_way, NULL, NULL);
	share_memory = false;
	failures += pmustat_spawner_new(&spawner, NULL) < 0;
	failures += cmocka_run_group_tests(each_way, NULL, NULL);
	failures += cmocka_run_group_tests(spawned, NULL, NULL);
	pmustat_spawner_free(spawner);
	return failures || waitpid(-1, NULL, __WCLONE | WNOHANG) != -1;
}
