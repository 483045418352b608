// SPDX-License-Identifier: MIT
/* Commands through the library, on the real kernel. The argument is the workload `family`. */
#include <errno.h>
#include <fcntl.h>
#include <pmustat/pmustat.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

static char *family;

static pmustat_command *hold(struct pmustat_command_options options)
{
	pmustat_command *command = NULL;

	options.size = sizeof(options);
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
	pmustat_command *command =
		hold((struct pmustat_command_options){ .argv = (char *[]){ family, NULL } });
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

int main(int argc, char **argv)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(commands_of_two_threads_run_in_either_order),
		cmocka_unit_test(a_reaped_command_keeps_its_pid_and_takes_no_signal),
		cmocka_unit_test(a_blocking_wait_keeps_up_with_the_records),
		cmocka_unit_test(a_child_that_outlives_the_command_is_partial),
		cmocka_unit_test(or_is_waited_for),
		cmocka_unit_test(a_forked_child_may_read_a_meter_of_another_process),
	};

	family = argv[argc - 1];
	return cmocka_run_group_tests(tests, NULL, NULL);
}
