// SPDX-License-Identifier: MIT
/*
 * pmustat's counts among Google Benchmark's counters.
 *
 *	c++ -O2 google_benchmark.cpp $(pkg-config --cflags --libs pmustat benchmark)
 */
#include <benchmark/benchmark.h>
#include <pmustat/pmustat.hpp>

/* Add each count, for one iteration. The label names those that are not exact. */
static void add_counters(benchmark::State &state, pmustat::meter &meter)
{
	const auto &values = meter.read();
	std::string label;

	for (std::size_t i = 0; i < values.size(); i++) {
		std::string name = meter.event(i).name;

		if (pmustat_status_has_number(values[i].status))
			state.counters[name] =
				benchmark::Counter(static_cast<double>(values[i].count),
						   benchmark::Counter::kAvgIterations);
		if (values[i].status != PMUSTAT_EXACT)
			label += name + ": " + pmustat_status_name(values[i].status) + " ";
	}
	state.SetLabel(label);
}

static void fill(benchmark::State &state)
{
	pmustat::meter meter("instructions,cycles,page-faults");

	for (auto _ : state) {
		std::vector<char> memory(state.range(0), 1);

		benchmark::DoNotOptimize(memory.data());
	}
	add_counters(state, meter);
}
BENCHMARK(fill)->Arg(1 << 12)->Arg(1 << 26);

BENCHMARK_MAIN();
