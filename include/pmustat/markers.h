/* SPDX-License-Identifier: MIT */
/*
 * Markers name regions of code, in C or C++. They do nothing until the program runs under
 * `pmustat --regions`, and -DPMUSTAT_NO_MARKERS compiles them out. See pmustat_markers(3).
 */
#ifndef PMUSTAT_MARKERS_H
#define PMUSTAT_MARKERS_H

#ifdef PMUSTAT_NO_MARKERS

#define PMUSTAT_BEGIN(name) ((void)sizeof(name))
#define PMUSTAT_END(name) ((void)sizeof(name))
#define PMUSTAT_SCOPE(name) ((void)sizeof(name))

#else

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* What the macros use. The flag is 0 once the library has found that nothing is listening. */
extern int pmustat_markers_on;
void pmustat_marker_begin(const char *name);
void pmustat_marker_end(const char *name);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif

#define PMUSTAT_MARKERS_ON_ \
	__builtin_expect(__atomic_load_n(&pmustat_markers_on, __ATOMIC_RELAXED), 0)

/* @name is evaluated only while markers are on. It is copied, and may be changed afterwards. */
#define PMUSTAT_BEGIN(name) (PMUSTAT_MARKERS_ON_ ? pmustat_marker_begin(name) : (void)0)
#define PMUSTAT_END(name) (PMUSTAT_MARKERS_ON_ ? pmustat_marker_end(name) : (void)0)

#define PMUSTAT_JOIN_(a, b) a##b
#define PMUSTAT_UNIQUE_(number) PMUSTAT_JOIN_(pmustat_scope_, number)

/* A region from here to the end of the block, however it is left. @name must last that long. */
#ifdef __cplusplus

namespace pmustat
{
class scope
{
      public:
	explicit scope(const char *name) : name_(name)
	{
		PMUSTAT_BEGIN(name_);
	}
	~scope()
	{
		PMUSTAT_END(name_);
	}
	scope(const scope &) = delete;
	scope &operator=(const scope &) = delete;

      private:
	const char *name_;
};
} // namespace pmustat

#define PMUSTAT_SCOPE(name) const ::pmustat::scope PMUSTAT_UNIQUE_(__COUNTER__)(name)

#else

static inline const char *pmustat_scope_begin_(const char *name)
{
	PMUSTAT_BEGIN(name);
	return name;
}

static inline void pmustat_scope_end_(const char *const *name)
{
	PMUSTAT_END(*name);
}

#define PMUSTAT_SCOPE(name)                                                                     \
	__attribute__((cleanup(pmustat_scope_end_), unused)) const char *const PMUSTAT_UNIQUE_( \
		__COUNTER__) = pmustat_scope_begin_(name)

#endif
#endif
#endif
