// SPDX-License-Identifier: MIT
/* The microcode model. It handles memory a byte at a time, so it is big-endian on every host. */
#include "model.h"

#include <stdio.h>
#include <string.h>

#include "../core/check.h"

uint64_t model_get(const struct model *model, size_t chip, size_t word)
{
	uint64_t value = 0;

	for (size_t i = 0; i < 8; i++)
		value = value << 8 | model->chip[chip].area[BLOCK + word + i];
	return value;
}

void model_put(struct model *model, size_t chip, size_t word, uint64_t value)
{
	for (size_t i = 8; i--; value >>= 8)
		model->chip[chip].area[BLOCK + word + i] = value;
}

/* It takes one command at a time, and carries that out even if the word changes meanwhile. */
static void step(struct model *model, size_t chip)
{
	struct microcode *code = &model->chip[chip];
	uint64_t command = model_get(model, chip, COMMAND), status = model_get(model, chip, STATUS);

	if (code->taken && model->now_us >= code->due_us) {
		status = code->taken == PAUSE ? PAUSE : RESUME;
		model_put(model, chip, STATUS, status);
		code->taken = NOTHING;
	}
	if (!status || code->taken || !command || code->latency_us[command] == NEVER)
		return;
	if (code->clears_command)
		model_put(model, chip, COMMAND, NOTHING);
	if (command != status) {
		code->taken = command;
		code->due_us = model->now_us + code->latency_us[command];
	}
}

void model_run(struct model *model, uint32_t us)
{
	model->now_us += us;
	for (size_t chip = 0; chip < CHIPS; chip++)
		step(model, chip);
}

static void delay(void *context, uint32_t us)
{
	model_run(context, us);
}

static bool checked_write(void *context, size_t chip, enum pmustat_imc_word word, uint64_t value)
{
	struct model *model = ((struct pmustat_imc_memory *)context)->context;
	size_t used = strlen(model->log);

	if (model->failing_writes >> model->writes++ & 1)
		return false;
	snprintf(model->log + used, sizeof(model->log) - used, "%zu:%c%u ", chip,
		 (int)word == MODE ? 'm' : 'c', (unsigned int)value);
	if ((int)word == MODE) {
		/* The one documented rule: paused, and not about to resume. */
		assert_int_equal(model_get(model, chip, STATUS), PAUSE);
		assert_int_not_equal(model->chip[chip].taken, RESUME);
		if (model->chip[chip].drops_mode)
			return true;
	} else {
		assert_int_equal(word, COMMAND);
		assert_in_range(value, NOTHING, PAUSE);
	}
	return model->driver.write(context, chip, word, value);
}

struct model *model_reset(uint64_t command)
{
	static struct model model;

	memset(&model, 0, sizeof(model));
	for (size_t chip = 0; chip < CHIPS; chip++) {
		model.areas[chip] = model.chip[chip].area;
		model_put(&model, chip, STATUS, command);
		model_put(&model, chip, COMMAND, command);
	}
	model.memory = (struct pmustat_imc_memory){ .areas = model.areas,
						    .chip_count = CHIPS,
						    .area_size = AREA_SIZE,
						    .delay = delay,
						    .context = &model };
	assert_int_equal(pmustat_imc_memory_port(&model.memory, &model.driver), PMUSTAT_IMC_OK);
	model.port = model.driver;
	model.port.write = checked_write;
	return &model;
}
