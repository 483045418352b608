/* SPDX-License-Identifier: MIT */
/* libpmustat for C++11 and later: a meter that closes itself, and the scope guard of markers.h. */
#ifndef PMUSTAT_PMUSTAT_HPP
#define PMUSTAT_PMUSTAT_HPP

#include <cstring>
#include <memory>
#include <pmustat/markers.h>
#include <pmustat/pmustat.h>
#include <stdexcept>
#include <string>
#include <vector>

namespace pmustat
{
/* what() is the library's message, and its remedy if it has one. */
class error : public std::runtime_error
{
      public:
	error(int code, const std::string &message) : std::runtime_error(message), code_(code)
	{
	}
	/* A negative errno. */
	int code() const noexcept
	{
		return code_;
	}

      private:
	int code_;
};

enum class target {
	thread, /* the calling one */
	process,
};

/* Counts from its construction. It can be moved, but not copied. Failures throw pmustat::error. */
class meter
{
      public:
	explicit meter(const std::string &events, target of = target::thread)
	    : meter_(nullptr, pmustat_close)
	{
		auto open = of == target::process ? pmustat_open_process : pmustat_open;
		pmustat_meter *opened;
		pmustat_error why;

		if (open(events.c_str(), &opened, &why) < 0)
			throw error(why.code, std::string(why.message) + (*why.remedy ? "; " : "") +
						      why.remedy);
		meter_.reset(opened);
		values_.resize(pmustat_plan_event_count(pmustat_meter_plan(opened)));
		start();
	}

	/* Begin again from zero. */
	void start()
	{
		check(pmustat_start(get()));
	}

	/* A value for each event, since the start. The next read overwrites them. */
	const std::vector<pmustat_value> &read()
	{
		check(pmustat_read(get(), values_.data(), values_.size()));
		return values_;
	}

	const pmustat_event_info &event(std::size_t column) const
	{
		if (column >= values_.size())
			throw std::out_of_range("pmustat::meter has no such event");
		return *pmustat_plan_event(pmustat_meter_plan(get()), column);
	}

	pmustat_meter *get() const noexcept
	{
		return meter_.get();
	}

      private:
	static void check(int ret)
	{
		if (ret < 0)
			throw error(ret, std::string("cannot read the counters: ") +
						 std::strerror(-ret));
	}

	std::unique_ptr<pmustat_meter, void (*)(pmustat_meter *)> meter_;
	std::vector<pmustat_value> values_;
};
} // namespace pmustat

#endif
