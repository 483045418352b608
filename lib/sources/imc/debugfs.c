// SPDX-License-Identifier: MIT
/* An IMC port over debugfs, with the status from the firmware's export where there is one. */
#include "sources/imc/debugfs.h"

#include <endian.h>
#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "base/text.h"
#include "sources/imc/diagnose.h"

#define COMMAND_PREFIX "imc_cmd_"
#define MODE_PREFIX "imc_mode_"
#define EXPORT "sys/firmware/opal/exports/imc_nest_chip_%x"
#define UNITS "sys/firmware/devicetree/base/imc-counters"
#define SPEED_WORD 16
#define PATH_SIZE (sizeof(UNITS) + NAME_MAX + 16)

static bool read_bytes(const pmustat_host *host, const char *path, off_t offset, void *bytes,
		       size_t size)
{
	int fd = openat(host->root_fd, path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	bool whole = fd >= 0 && pread(fd, bytes, size, offset) == (ssize_t)size;

	pms_close(fd);
	return whole;
}

/* Exports are named by chip id. */
static bool read_exported(const struct pms_imc_debugfs *debugfs, size_t chip, uint32_t offset,
			  uint64_t *value)
{
	char path[PATH_SIZE];
	uint64_t word;

	snprintf(path, sizeof(path), EXPORT, debugfs->chips.id[chip]);
	if (debugfs->ids_are_nodes ||
	    !read_bytes(debugfs->host, path, (off_t)debugfs->block_offset + offset, &word,
			sizeof(word)))
		return false;
	*value = be64toh(word);
	return true;
}

/* A word that is no status shows that the block is elsewhere. */
static bool read_status(const struct pms_imc_debugfs *debugfs, size_t chip, uint64_t *value)
{
	return read_exported(debugfs, chip, PMUSTAT_IMC_WORD_STATUS, value) &&
	       *value <= PMUSTAT_IMC_PAUSED;
}

uint64_t pms_imc_period_ns(const struct pms_imc_debugfs *debugfs, size_t chip)
{
	static const uint32_t period_us[] = { 128, 256, 1000, 4000, 16000, 64000, 256000 };
	uint64_t status, speed;

	if (!read_status(debugfs, chip, &status) || !status ||
	    !read_exported(debugfs, chip, SPEED_WORD, &speed) || speed >= PMS_COUNT(period_us))
		return PMS_IMC_LONGEST_PERIOD_NS;
	return period_us[speed] * UINT64_C(1000);
}

static void word_path(const struct pms_imc_debugfs *debugfs, size_t chip,
		      enum pmustat_imc_word word, char *path)
{
	snprintf(path, PATH_SIZE, "%s/%s%u", debugfs->folder,
		 word == PMUSTAT_IMC_WORD_MODE ? MODE_PREFIX : COMMAND_PREFIX,
		 debugfs->chips.id[chip]);
}

static bool succeeded(struct pms_imc_debugfs *debugfs, int code, const char *action,
		      const char *path)
{
	if (code < 0 && !debugfs->fault.code)
		pms_imc_file_error(debugfs->host, code, action, path, &debugfs->fault);
	return code >= 0;
}

static bool read_word(void *context, size_t chip, enum pmustat_imc_word word, uint64_t *value)
{
	struct pms_imc_debugfs *debugfs = context;
	char path[PATH_SIZE];
	int ret;

	if (word == PMUSTAT_IMC_WORD_STATUS)
		return read_status(debugfs, chip, value);
	word_path(debugfs, chip, word, path);
	ret = pms_read_u64(debugfs->host->root_fd, path, value);
	return succeeded(debugfs, ret, ret == -EINVAL ? "read a number from" : "read", path);
}

/*
 * The kernel swaps the bytes. Writing at full width, as it prints, replaces a plain file's number
 * in one step, where truncating first would leave it empty if the process died in between.
 */
static bool write_word(void *context, size_t chip, enum pmustat_imc_word word, uint64_t value)
{
	struct pms_imc_debugfs *debugfs = context;
	char path[PATH_SIZE], text[24];
	int fd, ret;

	snprintf(text, sizeof(text), "0x%016" PRIx64 "\n", value);
	word_path(debugfs, chip, word, path);
	fd = openat(debugfs->host->root_fd, path, O_WRONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
	ret = fd < 0 || write(fd, text, strlen(text)) < 0 ? pms_errno() : 0;
	pms_close(fd);
	return succeeded(debugfs, ret, "write", path);
}

static void delay(void *context, uint32_t us)
{
	(void)context;
	usleep(us);
}

int pms_imc_chip_index(const struct pms_imc_chips *chips, uint64_t id)
{
	for (size_t i = 0; i < chips->count; i++)
		if (chips->id[i] == id)
			return i;
	return -1;
}

bool pms_imc_file_id(const char *name, unsigned int *id)
{
	uint64_t number;

	if (pms_starts_with(name, COMMAND_PREFIX))
		name += strlen(COMMAND_PREFIX);
	else if (pms_starts_with(name, MODE_PREFIX))
		name += strlen(MODE_PREFIX);
	else
		return false;
	if (pms_parse_u64(name, &number) < 0 || number > INT_MAX || (name[0] == '0' && name[1]))
		return false;
	*id = number;
	return true;
}

/* Either file makes a chip, so that one whose other file is missing is reported, not left out. */
static int add_chip(void *context, const char *name, unsigned char type)
{
	struct pms_imc_chips *chips = context;
	unsigned int id;
	size_t at;

	(void)type;
	if (!pms_imc_file_id(name, &id) || pms_imc_chip_index(chips, id) >= 0)
		return 0;
	if (chips->count == PMS_IMC_CHIP_LIMIT)
		return -E2BIG;
	for (at = chips->count++; at && chips->id[at - 1] > id; at--)
		chips->id[at] = chips->id[at - 1];
	chips->id[at] = id;
	return 0;
}

static int find_chips(struct pms_imc_debugfs *debugfs, const char *folder)
{
	int ret = pms_walk_dir(debugfs->host->root_fd, folder, add_chip, &debugfs->chips);

	debugfs->folder = folder;
	return ret == -ENOTDIR || (!ret && !debugfs->chips.count) ? -ENOENT : ret;
}

static int take_block_offset(void *context, const char *unit, unsigned char type)
{
	struct pms_imc_debugfs *debugfs = context;
	char path[PATH_SIZE];
	uint32_t cell;

	(void)type;
	snprintf(path, sizeof(path), UNITS "/%s/cb_offset", unit);
	if (!read_bytes(debugfs->host, path, 0, &cell, sizeof(cell)))
		return 0;
	debugfs->block_offset = be32toh(cell);
	return 1;
}

int pms_imc_debugfs_open(pmustat_host *host, struct pms_imc_debugfs *debugfs, pmustat_error *error)
{
	int ret;

	*debugfs = (struct pms_imc_debugfs){
		.host = host,
		.block_offset = PMUSTAT_IMC_BLOCK_OFFSET,
		.port = { debugfs, read_word, write_word, delay, PMUSTAT_IMC_TIMEOUT_US },
	};
	ret = find_chips(debugfs, PMS_IMC_DEBUGFS "/powerpc/imc");
	if (ret == -ENOENT) {
		debugfs->ids_are_nodes = true;
		ret = find_chips(debugfs, PMS_IMC_DEBUGFS "/imc");
	}
	if (ret == -E2BIG)
		return pms_fail(error, ret, "%s/%s lists more than the limit of %d chips",
				pms_imc_root(host), debugfs->folder, PMS_IMC_CHIP_LIMIT);
	if (ret < 0)
		return pms_imc_diagnose(host, ret, error);
	pms_walk_dir(host->root_fd, UNITS, take_block_offset, debugfs);
	return 0;
}

int pms_imc_state(struct pms_imc_debugfs *debugfs, size_t index, struct pmustat_imc_state *state,
		  pmustat_error *error)
{
	enum pmustat_imc_result result;

	debugfs->fault.code = 0;
	result = pmustat_imc_read(&debugfs->port, index, state);
	return result ? pms_imc_explain(debugfs, index, result, error) : 0;
}

int pms_imc_explain(const struct pms_imc_debugfs *debugfs, size_t index,
		    enum pmustat_imc_result result, pmustat_error *error)
{
	unsigned int id = debugfs->chips.id[index];
	int ret;

	if (result == PMUSTAT_IMC_IO_ERROR) {
		if (error)
			*error = debugfs->fault;
		return debugfs->fault.code;
	}
	if (result == PMUSTAT_IMC_NOT_STARTED)
		ret = pms_fail(error, -ENXIO, "the microcode of chip %u has not started", id);
	else if (result == PMUSTAT_IMC_TIMED_OUT)
		ret = pms_fail(error, -ETIMEDOUT,
			       "the microcode of chip %u did not acknowledge a command within %d s",
			       id, PMUSTAT_IMC_TIMEOUT_US / 1000000);
	else
		ret = pms_fail(error, -EIO, "chip %u did not keep the mode that was written", id);
	pms_remedy(error, PMS_IMC_FIRMWARE_REMEDY);
	return ret;
}
