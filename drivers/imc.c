// SPDX-License-Identifier: MIT
/* An IMC port over the big-endian control blocks in memory. */
#include <pmustat/drivers/imc.h>

#define WORD_SIZE sizeof(uint64_t)
#define BLOCK_SIZE (PMUSTAT_IMC_WORD_MODE + WORD_SIZE)

static size_t block_offset(const struct pmustat_imc_memory *memory)
{
	return memory->block_offset ? memory->block_offset : PMUSTAT_IMC_BLOCK_OFFSET;
}

static volatile uint64_t *locate(const struct pmustat_imc_memory *memory, size_t chip,
				 enum pmustat_imc_word word)
{
	return (volatile uint64_t *)((char *)memory->areas[chip] + block_offset(memory) + word);
}

static uint64_t big_endian(uint64_t value)
{
	return __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? value : __builtin_bswap64(value);
}

/* The fences keep the pause, its acknowledgement and the mode in order for the microcode. */
static bool load(void *context, size_t chip, enum pmustat_imc_word word, uint64_t *value)
{
	const struct pmustat_imc_memory *memory = context;

	if (chip >= memory->chip_count)
		return false;
	*value = big_endian(*locate(memory, chip, word));
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	return true;
}

static bool store(void *context, size_t chip, enum pmustat_imc_word word, uint64_t value)
{
	const struct pmustat_imc_memory *memory = context;

	if (chip >= memory->chip_count)
		return false;
	*locate(memory, chip, word) = big_endian(value);
	__atomic_thread_fence(__ATOMIC_SEQ_CST);
	return true;
}

static void delay(void *context, uint32_t us)
{
	const struct pmustat_imc_memory *memory = context;

	memory->delay(memory->context, us);
}

enum pmustat_imc_result pmustat_imc_memory_port(struct pmustat_imc_memory *memory,
						struct pmustat_imc_port *port)
{
	size_t offset = block_offset(memory);

	if (!memory->delay || memory->area_size < BLOCK_SIZE ||
	    offset > memory->area_size - BLOCK_SIZE)
		return PMUSTAT_IMC_INVALID;
	for (size_t chip = 0; chip < memory->chip_count; chip++)
		if (!memory->areas[chip] || ((uintptr_t)memory->areas[chip] + offset) % WORD_SIZE)
			return PMUSTAT_IMC_INVALID;
	port->context = memory;
	port->read = load;
	port->write = store;
	port->delay = delay;
	port->timeout_us = memory->timeout_us;
	return PMUSTAT_IMC_OK;
}
