// SPDX-License-Identifier: MIT
/* The lease as a program uses it, on a tree of plain files with one running chip. */
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "../core/check.h"
#include "host/host.h"

#define FOLDER "sys/kernel/debug/imc"

static char root[] = "/tmp/pmustat-imc-XXXXXX";
static pmustat_host *host;

static void create(const char *path, char digit)
{
	int fd = openat(host->root_fd, path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);

	assert_int_equal(write(fd, &digit, 1), 1);
	close(fd);
}

static int make_tree(UNUSED_STATE)
{
	static const char *const folders[] = { "sys", "sys/kernel", "sys/kernel/debug", FOLDER };
	struct pmustat_host_options options = { sizeof(options), .sysroot = mkdtemp(root) };

	assert_non_null(options.sysroot);
	assert_int_equal(pmustat_host_open(&options, &host, NULL), 0);
	for (size_t i = 0; i < LENGTH(folders); i++)
		assert_int_equal(mkdirat(host->root_fd, folders[i], 0700), 0);
	create(FOLDER "/imc_cmd_0", '1');
	create(FOLDER "/imc_mode_0", '0');
	return 0;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *where)
{
	(void)status;
	(void)type;
	(void)where;
	return remove(path);
}

static int remove_tree(UNUSED_STATE)
{
	pmustat_host_close(host);
	return nftw(root, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

static void expect_running_in(uint64_t mode)
{
	uint64_t word = UINT64_MAX;

	assert_int_equal(pms_read_u64(host->root_fd, FOLDER "/imc_cmd_0", &word), 0);
	assert_int_equal(word, 1);
	assert_int_equal(pms_read_u64(host->root_fd, FOLDER "/imc_mode_0", &word), 0);
	assert_int_equal(word, mode);
}

static void one_process_cannot_fight_itself(UNUSED_STATE)
{
	pmustat_imc_lease *lease, *second = NULL;
	pmustat_imc *imc;

	assert_int_equal(pmustat_imc_lease_take(host, "memory", &lease, NULL), 0);
	assert_int_equal(pmustat_imc_open(host, NULL, &imc, NULL), 0);
	assert_int_equal(pmustat_imc_restore(imc, NULL), -EBUSY);
	pmustat_imc_close(imc);
	assert_int_equal(pmustat_imc_lease_take(host, "pcie", &second, NULL), -EBUSY);
	assert_null(second);
	expect_running_in(2);
	assert_int_equal(pmustat_imc_lease_return(lease, NULL), 0);
	expect_running_in(0);
}

static void forked_child_does_not_keep_a_returned_lease(UNUSED_STATE)
{
	pmustat_imc_lease *lease;
	int ends[2];
	pid_t child;
	char byte;

	assert_int_equal(pipe(ends), 0);
	assert_int_equal(pmustat_imc_lease_take(host, "1", &lease, NULL), 0);
	child = fork();
	close(ends[!child]);
	if (!child)
		_exit(read(ends[0], &byte, 1));
	assert_int_equal(pmustat_imc_lease_return(lease, NULL), 0);
	assert_int_equal(pmustat_imc_lease_take(host, "1", &lease, NULL), 0);
	assert_int_equal(pmustat_imc_lease_return(lease, NULL), 0);
	close(ends[1]);
	assert_int_equal(waitpid(child, NULL, 0), child);
}

static void bad_modes_and_null_objects_change_nothing(UNUSED_STATE)
{
	pmustat_imc_lease *lease = NULL;
	pmustat_imc *imc;

	assert_int_equal(pmustat_imc_lease_take(host, NULL, &lease, NULL), -EINVAL);
	assert_int_equal(pmustat_imc_lease_return(lease, NULL), 0);
	assert_int_equal(pmustat_imc_open(host, NULL, &imc, NULL), 0);
	assert_int_equal(pmustat_imc_set(imc, 7, NULL), -EINVAL);
	pmustat_imc_close(imc);
	pmustat_imc_close(NULL);
	expect_running_in(0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_process_cannot_fight_itself),
		cmocka_unit_test(forked_child_does_not_keep_a_returned_lease),
		cmocka_unit_test(bad_modes_and_null_objects_change_nothing),
	};

	return cmocka_run_group_tests(tests, make_tree, remove_tree);
}
