// SPDX-License-Identifier: MIT
/* Keeping the journal, and the lock on changes. */
#include "sources/imc/store.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/clock.h"
#include "sources/imc/diagnose.h"

#define DRAFT PMS_IMC_JOURNAL ".new"
#define LOCK PMS_IMC_FOLDER "/imc.lock"
#define OPEN_FLAGS (O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK)

#define PATIENCE_NS (30 * UINT64_C(1000000000))
#define RETRY_US 2000

/* Bytes of the lock file. The locks belong to a descriptor, so two hosts in one process compete. */
enum {
	TURN_BYTE,
	LEASE_BYTE
};

int pms_imc_load(const struct pms_imc_debugfs *debugfs, struct pms_imc_journal *journal,
		 pmustat_error *error)
{
	const pmustat_host *host = debugfs->host;
	char text[PMS_IMC_JOURNAL_SIZE];
	int ret = pms_read_text(host->root_fd, PMS_IMC_JOURNAL, text, sizeof(text));
	int line = ret < 0 ? 1 : pms_imc_journal_parse(text, &debugfs->chips, journal);

	if (!line)
		return 0;
	memset(journal, 0, sizeof(*journal));
	if (ret == -ENOENT)
		return 0;
	if (ret < 0 && ret != -EFBIG)
		return pms_imc_file_error(host, ret, "read", PMS_IMC_JOURNAL, error);
	ret = pms_fail(error, -EBADMSG, "the undo journal %s/%s is damaged at line %d",
		       pms_imc_root(host), PMS_IMC_JOURNAL, line);
	pms_remedy(error, "remove it, then run `pmustat imc set production`");
	return ret;
}

/* There is no fsync: the chips forget their state at a reboot, just as /run does. */
static int replace(int root_fd, const char *text)
{
	int fd = openat(root_fd, DRAFT, O_WRONLY | O_CREAT | O_TRUNC | OPEN_FLAGS, 0644);
	int ret = 0;

	if (fd < 0)
		return pms_errno();
	errno = ENOSPC; /* for a short write */
	if (write(fd, text, strlen(text)) != (ssize_t)strlen(text) ||
	    renameat(root_fd, DRAFT, root_fd, PMS_IMC_JOURNAL) < 0) {
		ret = pms_errno();
		unlinkat(root_fd, DRAFT, 0);
	}
	close(fd);
	return ret;
}

int pms_imc_save(const struct pms_imc_debugfs *debugfs, const struct pms_imc_journal *journal,
		 pmustat_error *error)
{
	const pmustat_host *host = debugfs->host;
	char text[PMS_IMC_JOURNAL_SIZE];
	int ret = 0;

	if (pms_imc_journal_format(journal, &debugfs->chips, text))
		ret = replace(host->root_fd, text);
	else if (unlinkat(host->root_fd, PMS_IMC_JOURNAL, 0) < 0 && errno != ENOENT)
		ret = pms_errno();
	if (ret < 0)
		return pms_imc_file_error(host, ret, "write the undo journal", PMS_IMC_JOURNAL,
					  error);
	return 0;
}

static int take(int fd, off_t byte)
{
	struct flock range = { .l_type = F_WRLCK, .l_start = byte, .l_len = 1 };

	return fcntl(fd, F_OFD_SETLK, &range) < 0 ? pms_errno() : 0;
}

static bool is_taken(int fd, off_t byte)
{
	struct flock range = { .l_type = F_WRLCK, .l_start = byte, .l_len = 1 };

	return !fcntl(fd, F_OFD_GETLK, &range) && range.l_type != F_UNLCK;
}

static int wait_for_lock(int fd)
{
	uint64_t deadline_ns = pms_now_ns() + PATIENCE_NS;
	int ret;

	while ((ret = take(fd, TURN_BYTE)) == -EAGAIN) {
		if (is_taken(fd, LEASE_BYTE) || pms_now_ns() > deadline_ns)
			return -EBUSY;
		usleep(RETRY_US);
	}
	return ret;
}

int pms_imc_lock(const pmustat_host *host, pmustat_error *error)
{
	static const char *const folders[] = { "run", PMS_IMC_FOLDER };
	int fd, ret;

	for (size_t i = 0; i < PMS_COUNT(folders); i++)
		if (mkdirat(host->root_fd, folders[i], 0755) < 0 && errno != EEXIST)
			return pms_imc_file_error(host, pms_errno(), "make the journal's directory",
						  folders[i], error);
	/* Whoever could read the file could lock it, and so shut root out. */
	fd = openat(host->root_fd, LOCK, O_RDWR | O_CREAT | OPEN_FLAGS, 0600);
	ret = fd < 0 ? pms_errno() : wait_for_lock(fd);
	if (!ret)
		return fd;
	pms_close(fd);
	return pms_imc_file_error(host, ret, "lock", LOCK, error);
}

int pms_imc_lock_for_long(const pmustat_host *host, int fd, pmustat_error *error)
{
	int ret = take(fd, LEASE_BYTE);

	return ret < 0 ? pms_imc_file_error(host, ret, "lock", LOCK, error) : 0;
}

void pms_imc_unlock(int fd)
{
	struct flock all = { .l_type = F_UNLCK };

	if (fd < 0)
		return;
	/* Closing is not enough if a forked child shares the descriptor. */
	fcntl(fd, F_OFD_SETLK, &all);
	close(fd);
}

bool pms_imc_is_locked(const pmustat_host *host)
{
	int fd = openat(host->root_fd, LOCK, O_RDONLY | OPEN_FLAGS);
	bool locked = fd >= 0 && is_taken(fd, TURN_BYTE);

	pms_close(fd);
	return locked;
}
