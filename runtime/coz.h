/* Progress points for coz(1). SPDX-License-Identifier: MIT
 *
 * These macros do nothing unless the program runs under the profiler, and need
 * no library. They are optional: a breakpoint or `coz run -p` makes a point too.
 *
 *   COZ_PROGRESS              count one unit of work here
 *   COZ_PROGRESS_NAMED(name)  the same, under a name
 *   COZ_BEGIN(name)           a request starts ...
 *   COZ_END(name)             ... and ends: measures latency
 *   COZ_BEGIN_KEYED(name, key)
 *   COZ_END_KEYED(name, key)  the same, paired by an integer or a pointer,
 *                             across threads and processes
 *   COZ_PRE_BLOCK             before a wait that the profiler cannot see
 *   COZ_POST_BLOCK(skip)      after it; skip is 1 if another thread ended it
 *   COZ_CATCH_UP              before waking a thread in such a wait
 *
 * Each use keeps the first name that it is given.
 */
#ifndef COZ_H
#define COZ_H

#include <dlfcn.h>
#include <stddef.h>

#ifdef __cplusplus
#define COZ_CAST_(type, value) reinterpret_cast<type>(value)
#define COZ_NULL_ __null
#define COZ_KEY_(value) size_t(value)
#else
#define COZ_CAST_(type, value) (__extension__(type)(value))
#define COZ_NULL_ NULL
#define COZ_KEY_(value) ((size_t)(value))
#endif

#define COZ_COUNTER_TYPE_THROUGHPUT 1
#define COZ_COUNTER_TYPE_BEGIN 2
#define COZ_COUNTER_TYPE_END 3

typedef struct {
	size_t count;
	size_t backoff;
} coz_counter_t;

/* A look-up that is made once, whether or not it succeeds. */
struct coz_symbol_ {
	void *address;
	int known;
};

static __inline__ void *coz_find_(struct coz_symbol_ *symbol, const char *name)
{
	if (!__atomic_load_n(&symbol->known, __ATOMIC_ACQUIRE)) {
		/* A null handle is RTLD_DEFAULT, which would need _GNU_SOURCE. */
		__atomic_store_n(&symbol->address, dlsym(COZ_NULL_, name), __ATOMIC_RELAXED);
		__atomic_store_n(&symbol->known, 1, __ATOMIC_RELEASE);
	}
	return __atomic_load_n(&symbol->address, __ATOMIC_RELAXED);
}

/* One use of a macro in one thread, so that threads count apart. */
struct coz_site_ {
	coz_counter_t *counter;
	int known;
};

static __inline__ coz_counter_t *coz_counter_at_(struct coz_site_ *site, int kind, const char *name)
{
	typedef coz_counter_t *(*get_counter)(int, const char *);
	static struct coz_symbol_ getter;
	void *found;

	if (!site->known) {
		found = coz_find_(&getter, "_coz_get_counter");
		if (found)
			site->counter = COZ_CAST_(get_counter, found)(kind, name);
		site->known = 1;
	}
	return site->counter;
}

static __inline__ void coz_visit_(struct coz_site_ *site, int kind, const char *name)
{
	typedef void (*time_visit)(coz_counter_t *);
	static struct coz_symbol_ timer;
	void *found = COZ_NULL_;

	if (!coz_counter_at_(site, kind, name))
		return;
	if (kind != COZ_COUNTER_TYPE_THROUGHPUT)
		found = coz_find_(&timer, "_coz_time_visit");
	if (found)
		COZ_CAST_(time_visit, found)(site->counter);
	else
		__atomic_fetch_add(&site->counter->count, 1, __ATOMIC_RELAXED);
}

static __inline__ void coz_keyed_visit_(struct coz_site_ *site, int kind, const char *name,
					size_t key)
{
	typedef void (*time_visit)(coz_counter_t *, size_t);
	static struct coz_symbol_ timer;
	void *found = coz_find_(&timer, "_coz_time_keyed_visit");

	if (found && coz_counter_at_(site, kind, name))
		COZ_CAST_(time_visit, found)(site->counter, key);
	else
		coz_visit_(site, kind, name);
}

#define COZ_VISIT_(kind, name)                            \
	do {                                              \
		static __thread struct coz_site_ coz_at_; \
		coz_visit_(&coz_at_, kind, name);         \
	} while (0)

#define COZ_CALL_(name, parameters, arguments)                               \
	do {                                                                 \
		static struct coz_symbol_ coz_entry_;                        \
		void *coz_found_ = coz_find_(&coz_entry_, name);             \
		if (coz_found_)                                              \
			COZ_CAST_(void(*) parameters, coz_found_) arguments; \
	} while (0)

#define COZ_QUOTE_(text) #text
#define COZ_LINE_(number) COZ_QUOTE_(number)

/* The `if (1) {}` form lets a point stand with or without a semicolon. */
#define COZ_POINT_(kind, name)          \
	if (1) {                        \
		COZ_VISIT_(kind, name); \
	}

#define COZ_KEYED_POINT_(kind, name, key)                              \
	if (1) {                                                       \
		static __thread struct coz_site_ coz_at_;              \
		coz_keyed_visit_(&coz_at_, kind, name, COZ_KEY_(key)); \
	}

#define COZ_PROGRESS_NAMED(name) COZ_POINT_(COZ_COUNTER_TYPE_THROUGHPUT, name)
#define COZ_PROGRESS COZ_PROGRESS_NAMED(__FILE__ ":" COZ_LINE_(__LINE__))
#define COZ_BEGIN(name) COZ_POINT_(COZ_COUNTER_TYPE_BEGIN, name)
#define COZ_END(name) COZ_POINT_(COZ_COUNTER_TYPE_END, name)
#define COZ_BEGIN_KEYED(name, key) COZ_KEYED_POINT_(COZ_COUNTER_TYPE_BEGIN, name, key)
#define COZ_END_KEYED(name, key) COZ_KEYED_POINT_(COZ_COUNTER_TYPE_END, name, key)

#define COZ_PRE_BLOCK COZ_CALL_("_coz_pre_block", (void), ())
#define COZ_POST_BLOCK(skip) COZ_CALL_("_coz_post_block", (int), (skip))
#define COZ_CATCH_UP COZ_CALL_("_coz_add_delays", (void), ())

#endif
