// SPDX-License-Identifier: MIT
/* The sequence and the memory driver, against a model of the microcode. */

#include "../core/check.h"
#include "model.h"

#define SECOND_US 1000000

static struct pmustat_imc_change changes[CHIPS];

static enum pmustat_imc_result set_mode(struct model *model, size_t count, uint64_t mode)
{
	enum pmustat_imc_result result;

	for (size_t i = 0; i < count; i++)
		changes[i] =
			(struct pmustat_imc_change){ .chip = i, .set_mode = true, .mode = mode };
	result = pmustat_imc_note(&model->port, changes, count);
	return result ? result : pmustat_imc_apply(&model->port, changes, count);
}

/* Once everything that is under way has happened. */
static void expect(struct model *model, size_t chip, uint64_t mode, uint64_t status)
{
	for (int i = 0; i < 3; i++)
		model_run(model, 10 * SECOND_US);
	assert_int_equal(model_get(model, chip, MODE), mode);
	assert_int_equal(model_get(model, chip, STATUS), status);
}

static void running_chip_is_paused_switched_and_resumed(UNUSED_STATE)
{
	struct model *model = model_reset(RESUME);

	assert_int_equal(set_mode(model, 2, PMUSTAT_IMC_PCIE), PMUSTAT_IMC_OK);
	assert_int_equal(pmustat_imc_undo(&model->port, changes, 2), PMUSTAT_IMC_OK);
	assert_string_equal(model->log, "0:c2 0:m3 0:c1 1:c2 1:m3 1:c1 "
					"1:c2 1:m0 1:c1 0:c2 0:m0 0:c1 ");
}

static void paused_chip_is_not_resumed(UNUSED_STATE)
{
	struct model *model = model_reset(PAUSE);

	assert_int_equal(set_mode(model, 1, PMUSTAT_IMC_POWERBUS), PMUSTAT_IMC_OK);
	assert_string_equal(model->log, "0:c2 0:m1 ");
}

static void chip_already_in_the_mode_is_not_disturbed(UNUSED_STATE)
{
	struct model *model = model_reset(RESUME);

	assert_int_equal(set_mode(model, CHIPS, PMUSTAT_IMC_PRODUCTION), PMUSTAT_IMC_OK);
	assert_string_equal(model->log, "");
}

static void restart_command_is_never_repeated(UNUSED_STATE)
{
	struct model *model = model_reset(RESUME);

	model_put(model, 0, COMMAND, RESTART);
	assert_int_equal(set_mode(model, 1, PMUSTAT_IMC_CAPP), PMUSTAT_IMC_OK);
	assert_string_equal(model->log, "0:c2 0:m4 0:c1 ");
}

static void late_acknowledgement_is_waited_for(UNUSED_STATE)
{
	struct model *model = model_reset(RESUME);

	model->chip[0].latency_us[PAUSE] = model->chip[0].latency_us[RESUME] = SECOND_US * 3 / 2;
	assert_int_equal(set_mode(model, 1, PMUSTAT_IMC_MEMORY), PMUSTAT_IMC_OK);
	assert_int_equal(model_get(model, 0, STATUS), RESUME);
	expect(model, 0, 2, RESUME);
}

static void missing_acknowledgement_times_out_with_the_mode_unwritten(UNUSED_STATE)
{
	struct model *model = model_reset(RESUME);

	model->chip[0].latency_us[PAUSE] = NEVER;
	model->port.timeout_us = 50000;
	assert_int_equal(set_mode(model, CHIPS, PMUSTAT_IMC_MEMORY), PMUSTAT_IMC_TIMED_OUT);
	assert_in_range(model->now_us, 50000, 51000);
	assert_string_equal(model->log, "0:c2 0:c1 ");
}

static void acknowledgement_after_the_time_out_leaves_the_chip_running(UNUSED_STATE)
{
	for (int clears = 0; clears < 2; clears++) {
		struct model *model = model_reset(RESUME);

		model->chip[0].clears_command = clears;
		model->chip[0].latency_us[PAUSE] = UINT64_C(3) * SECOND_US;
		assert_int_equal(set_mode(model, 1, PMUSTAT_IMC_NPU1), PMUSTAT_IMC_TIMED_OUT);
		expect(model, 0, 0, RESUME);
	}
}

static void old_status_is_not_taken_for_an_acknowledgement(UNUSED_STATE)
{
	struct model *model = model_reset(PAUSE);

	model->chip[0].latency_us[RESUME] = 5000;
	model_put(model, 0, COMMAND, RESUME);
	model_run(model, 1);
	assert_int_equal(set_mode(model, 1, PMUSTAT_IMC_NPU2), PMUSTAT_IMC_OK);
	expect(model, 0, 6, RESUME);
}

static void microcode_that_never_started_stops_every_chip_from_changing(UNUSED_STATE)
{
	struct model *model = model_reset(PAUSE);

	model_put(model, 2, STATUS, 0);
	assert_int_equal(set_mode(model, CHIPS, PMUSTAT_IMC_POWERBUS), PMUSTAT_IMC_NOT_STARTED);
	assert_int_equal(changes[2].result, PMUSTAT_IMC_NOT_STARTED);
	assert_string_equal(model->log, "");
}

static void failure_on_the_second_chip_undoes_the_first(UNUSED_STATE)
{
	struct model *model = model_reset(RESUME);

	model->chip[1].drops_mode = true;
	assert_int_equal(set_mode(model, CHIPS, PMUSTAT_IMC_POWERBUS), PMUSTAT_IMC_REJECTED);
	assert_int_equal(changes[1].result, PMUSTAT_IMC_REJECTED);
	assert_string_equal(model->log, "0:c2 0:m1 0:c1 1:c2 1:m1 1:c1 0:c2 0:m0 0:c1 ");
}

static void chip_that_cannot_be_undone_is_reported_and_spares_the_rest(UNUSED_STATE)
{
	struct model *model = model_reset(RESUME);

	model->chip[1].latency_us[RESUME] = NEVER;
	assert_int_equal(set_mode(model, CHIPS, PMUSTAT_IMC_POWERBUS), PMUSTAT_IMC_TIMED_OUT);
	assert_int_equal(changes[0].undo_result, PMUSTAT_IMC_OK);
	assert_int_equal(changes[1].undo_result, PMUSTAT_IMC_TIMED_OUT);
	expect(model, 0, 0, RESUME);
	expect(model, 1, 0, PAUSE);
}

static void randomise(struct model *model, size_t chip, uint64_t *seed)
{
	struct microcode *code = &model->chip[chip];
	uint64_t command = RESUME + random_below(seed, 2);

	code->clears_command = random_below(seed, 2);
	code->latency_us[PAUSE] = random_below(seed, 3000);
	code->latency_us[RESUME] = random_below(seed, 3000);
	model_put(model, chip, STATUS, command);
	model_put(model, chip, COMMAND, code->clears_command ? NOTHING : command);
	model_put(model, chip, MODE, random_below(seed, 7));
}

/* One write fails, or, as in a crash, so do all later ones until somebody calls the undo. */
static void change_is_all_or_nothing_whichever_write_fails(UNUSED_STATE)
{
	uint64_t seed = 7;

	for (int round = 0; round < 300; round++) {
		struct model *model = model_reset(PAUSE);
		uint64_t mode[CHIPS], status[CHIPS], wanted = random_below(&seed, 7);
		bool crash = random_below(&seed, 2), failed;

		for (size_t chip = 0; chip < CHIPS; chip++) {
			randomise(model, chip, &seed);
			mode[chip] = model_get(model, chip, MODE);
			status[chip] = model_get(model, chip, STATUS);
		}
		model->failing_writes = (crash ? UINT64_MAX : 1) << random_below(&seed, 10);
		failed = set_mode(model, CHIPS, wanted) != PMUSTAT_IMC_OK;
		model->failing_writes = 0;
		if (failed && crash)
			assert_int_equal(pmustat_imc_undo(&model->port, changes, CHIPS),
					 PMUSTAT_IMC_OK);
		for (size_t chip = 0; chip < CHIPS; chip++)
			expect(model, chip, failed ? mode[chip] : wanted, status[chip]);
	}
}

/* The firmware suite runs this on a big-endian CPU too. */
static void memory_holds_big_endian_words_and_nothing_else_changes(UNUSED_STATE)
{
	static unsigned char expected[AREA_SIZE];
	struct model *model = model_reset(RESUME);
	struct pmustat_imc_change change = { .set_mode = true,
					     .mode = 0x0102030405060708,
					     .set_run = true,
					     .run = PMUSTAT_IMC_PAUSED };

	expected[0x3fc07] = expected[0x3fc0f] = 2;
	for (int i = 0; i < 8; i++)
		expected[0x3fc20 + i] = i + 1;
	assert_int_equal(pmustat_imc_note(&model->driver, &change, 1), PMUSTAT_IMC_OK);
	assert_int_equal(pmustat_imc_apply(&model->driver, &change, 1), PMUSTAT_IMC_OK);
	assert_memory_equal(model->chip[0].area, expected, AREA_SIZE);
}

static void block_may_lie_elsewhere_but_only_aligned_and_inside_the_area(UNUSED_STATE)
{
	static const size_t bad[] = { 0x104, AREA_SIZE - 32, AREA_SIZE, SIZE_MAX - 7 };
	struct model *model = model_reset(RESUME);
	struct pmustat_imc_state found;
	struct pmustat_imc_port port;

	model->memory.block_offset = AREA_SIZE - 40;
	model->chip[1].area[AREA_SIZE - 1] = 5;
	assert_int_equal(pmustat_imc_memory_port(&model->memory, &port), PMUSTAT_IMC_OK);
	assert_int_equal(pmustat_imc_read(&port, 1, &found), PMUSTAT_IMC_OK);
	assert_string_equal(pmustat_imc_mode_name(found.mode), "npu1");
	assert_int_equal(pmustat_imc_read(&port, CHIPS, &found), PMUSTAT_IMC_IO_ERROR);
	for (size_t i = 0; i < LENGTH(bad); i++) {
		model->memory.block_offset = bad[i];
		assert_int_equal(pmustat_imc_memory_port(&model->memory, &port),
				 PMUSTAT_IMC_INVALID);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(running_chip_is_paused_switched_and_resumed),
		cmocka_unit_test(paused_chip_is_not_resumed),
		cmocka_unit_test(chip_already_in_the_mode_is_not_disturbed),
		cmocka_unit_test(restart_command_is_never_repeated),
		cmocka_unit_test(late_acknowledgement_is_waited_for),
		cmocka_unit_test(missing_acknowledgement_times_out_with_the_mode_unwritten),
		cmocka_unit_test(acknowledgement_after_the_time_out_leaves_the_chip_running),
		cmocka_unit_test(old_status_is_not_taken_for_an_acknowledgement),
		cmocka_unit_test(microcode_that_never_started_stops_every_chip_from_changing),
		cmocka_unit_test(failure_on_the_second_chip_undoes_the_first),
		cmocka_unit_test(chip_that_cannot_be_undone_is_reported_and_spares_the_rest),
		cmocka_unit_test(change_is_all_or_nothing_whichever_write_fails),
		cmocka_unit_test(memory_holds_big_endian_words_and_nothing_else_changes),
		cmocka_unit_test(block_may_lie_elsewhere_but_only_aligned_and_inside_the_area),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
