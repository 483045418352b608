/* SPDX-License-Identifier: MIT */
/* Words that one side writes and another reads, in memory that they share. */
#ifndef LIB_BASE_ATOMIC_H
#define LIB_BASE_ATOMIC_H

#if __SIZEOF_LONG__ == 8
#define pms_load(word) __atomic_load_n(word, __ATOMIC_ACQUIRE)
#define pms_publish(word, value) __atomic_store_n(word, value, __ATOMIC_RELEASE)
#else
/* A 32-bit CPU may have no 64-bit atomics, so a word is read until two readings agree. */
#define pms_load(word)                                            \
	__extension__({                                           \
		const volatile __typeof__(*(word)) *at_ = (word); \
		__typeof__(*at_ + 0) seen_ = *at_, again_;        \
                                                                  \
		while ((again_ = *at_) != seen_)                  \
			seen_ = again_;                           \
		__atomic_thread_fence(__ATOMIC_ACQUIRE);          \
		seen_;                                            \
	})
#define pms_publish(word, value) \
	(__atomic_thread_fence(__ATOMIC_RELEASE), *(volatile __typeof__(*(word)) *)(word) = (value))
#endif

#endif
