// SPDX-License-Identifier: MIT
/* Making, finding and dividing up the memory that regions are recorded in. */
#include "sources/regions/store.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/files.h"
#include "sources/regions/events.h"
#include "sources/regions/signs.h"

#define CHUNK_SIZE (1U << PMS_CHUNK_BITS)
#define SHARED_SIZE (128U << 20)
/* No two threads write to one cache line. */
#define ALIGNMENT 64U
#define VERSION 1
/* A program may have another release of the library than pmustat, or another word size. */
#define LAYOUT \
	((uint32_t)(VERSION << 24 | sizeof(struct pms_stored_part) << 12 | sizeof(struct pms_slot)))

static size_t aligned(size_t size)
{
	return (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);
}

static int map_file(struct pms_store *store, int fd, size_t size)
{
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);

	if (memory == MAP_FAILED)
		return pms_errno();
	/* A core dump would fill in every page. */
	madvise(memory, size, MADV_DONTDUMP);
	for (size_t i = 0; i < size / CHUNK_SIZE; i++)
		store->chunk[i] = memory + i * CHUNK_SIZE;
	store->header = (struct pms_store_header *)memory;
	store->size = size;
	store->shared = true;
	return 0;
}

static int create_file(struct pms_store *store, int *fd)
{
	size_t size = SHARED_SIZE;
	struct rlimit limit;

	if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < size)
		size = limit.rlim_cur / CHUNK_SIZE * CHUNK_SIZE;
	if (!size)
		return -EFBIG;
	*fd = memfd_create("pmustat-regions", MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (*fd < 0 || ftruncate(*fd, (off_t)size) < 0 ||
	    fcntl(*fd, F_ADD_SEALS, F_SEAL_SHRINK | F_SEAL_GROW) < 0)
		return pms_errno();
	return map_file(store, *fd, size);
}

static int map_chunk(struct pms_store *store, size_t index)
{
	void *memory =
		mmap(NULL, CHUNK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED)
		return pms_errno();
	store->chunk[index] = memory;
	return 0;
}

int pms_store_create(struct pms_store *store, uint32_t kept_slots, int *fd, pmustat_error *error)
{
	int ret = fd ? create_file(store, fd) : map_chunk(store, 0);

	if (ret < 0)
		return pms_fail_system(error, ret, "cannot set aside memory for the regions");
	store->size = store->size ?: (size_t)PMS_CHUNKS * CHUNK_SIZE;
	store->header = (struct pms_store_header *)store->chunk[0];
	*store->header = (struct pms_store_header){ .layout = LAYOUT,
						    .used = aligned(sizeof(*store->header)),
						    .kept_slots = kept_slots };
	return 0;
}

void pms_store_set_columns(struct pms_store *store, size_t columns)
{
	store->columns = columns;
	store->tally_words = 1 + columns * PMS_CELL_WORDS;
	store->fault_words = PMS_FAULT_KINDS + columns;
	store->node_size = sizeof(struct pms_node) +
			   (3 * store->tally_words + 2 * store->fault_words) * sizeof(uint64_t);
}

static bool has_inode(const struct stat *file, const struct pms_address *address)
{
	return (file->st_ino & address->inode_mask) == address->inode;
}

/* The address may have outlived its pmustat, so the file must prove to be the same. */
static bool map_if_same(struct pms_store *store, int fd, const struct pms_address *address)
{
	struct stat file;

	if (fstat(fd, &file) < 0 || !has_inode(&file, address) || !file.st_size ||
	    file.st_size > SHARED_SIZE || fcntl(fd, F_GET_SEALS) <= 0)
		return false;
	if (!map_file(store, fd, file.st_size))
		return true;
	/* With no room for all of it, there may still be enough to say so. */
	if (!map_file(store, fd, sizeof(*store->header)))
		pms_store_lose(store, PMS_LOST_ROOM);
	return false;
}

static bool map_address(struct pms_store *store, const struct pms_address *address)
{
	bool found = map_if_same(store, (int)address->fd, address);
	struct stat file;
	char path[64];
	int fd;

	if (store->header)
		return found;
	snprintf(path, sizeof(path), "/proc/%ld/fd/%ld", address->pid, address->fd);
	fd = !stat(path, &file) && has_inode(&file, address) ? open(path, O_RDWR | O_CLOEXEC) : -1;
	found = fd >= 0 && map_if_same(store, fd, address);
	pms_close(fd);
	return found;
}

bool pms_store_attach(struct pms_store *store)
{
	struct pms_address address;
	bool found = pms_address_in_variable(&address) && map_address(store, &address);

	if (!store->header)
		found = pms_address_in_limit(&address) && map_address(store, &address);
	if (!store->header) {
		pms_announce_idle(PMS_IDLE_NAME);
		return false;
	}
	if (found && store->header->layout != LAYOUT) {
		pms_store_lose(store, PMS_LOST_VERSION);
		return false;
	}
	if (found)
		pms_store_set_columns(store, store->header->columns);
	return found;
}

void pms_store_close(struct pms_store *store)
{
	if (store->shared)
		munmap(store->header, store->size);
	for (size_t i = 0; !store->shared && i < PMS_CHUNKS && store->chunk[i]; i++)
		munmap(store->chunk[i], CHUNK_SIZE);
}

uint32_t pms_store_alloc(struct pms_store *store, size_t size)
{
	uint32_t used = pms_load(&store->header->used), start;

	size = aligned(size);
	do {
		start = used % CHUNK_SIZE + size > CHUNK_SIZE ? (used | (CHUNK_SIZE - 1)) + 1
							      : used;
		if (size > CHUNK_SIZE || start + size > store->size ||
		    (!store->chunk[start / CHUNK_SIZE] && map_chunk(store, start / CHUNK_SIZE) < 0))
			return 0;
	} while (!__atomic_compare_exchange_n(&store->header->used, &used, start + size, false,
					      __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE));
	return start;
}

size_t pms_store_room_at(const struct pms_store *store, uint32_t offset)
{
	bool valid = offset && !(offset % ALIGNMENT) && offset < store->size &&
		     store->chunk[offset / CHUNK_SIZE];

	return valid ? CHUNK_SIZE - offset % CHUNK_SIZE : 0;
}

void pms_store_push(uint32_t *newest, uint32_t *previous, uint32_t offset)
{
	*previous = pms_load(newest);
	while (!__atomic_compare_exchange_n(newest, previous, offset, false, __ATOMIC_ACQ_REL,
					    __ATOMIC_ACQUIRE))
		;
}

void pms_store_lose(struct pms_store *store, enum pms_loss loss)
{
	pms_publish(&store->header->loss, loss);
}
