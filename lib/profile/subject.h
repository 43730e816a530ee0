/* What can be sped up. Strings are names (table.h). */
#ifndef COZ_SUBJECT_H
#define COZ_SUBJECT_H

#include "lib/base/memory.h"

#include <stdbool.h>
#include <stdint.h>

/* Threads that start in the same function of the same program, under the same name. */
struct thread_kind {
	const char *program; /* the last part of its path */
	const char *entry;   /* "main", "fork", or the function that they start in */
	const char *name;    /* what the program calls them, less any number; or NULL */
	bool is_load;	     /* they belong to the load generator */
	bool is_pool;	     /* a dependency started them, and gives them their work */
	const char *service; /* NULL unless the run had several */
	bool is_goroutine;   /* their count is then that of the threads which ran them at once */
	const struct subject *subject;
	uint32_t index;
};

/* The entries of a JVM's own threads. */
#define COLLECTOR_ENTRY "GC"
#define COMPILER_ENTRY "JIT compiler"

enum activity {
	ACTIVITY_RUNNING,
	ACTIVITY_HOLDING,  /* running, with a lock that other threads wait for */
	ACTIVITY_WAITING,  /* asleep, or waiting for a disk or an outside service */
	ACTIVITY_SPINNING, /* from here on, no speedup shortens it */
	ACTIVITY_IDLE,	   /* waiting for another thread, or for new work */
	ACTIVITIES
};

static inline bool activity_can_be_sped_up(enum activity activity)
{
	return activity < ACTIVITY_SPINNING;
}

static inline bool activity_uses_cpu(enum activity activity)
{
	return activity != ACTIVITY_WAITING && activity != ACTIVITY_IDLE;
}

/* What one kind of thread does from one wait or wake to the next. Time saved anywhere within a
 * stage is worth about the same. */
struct stage {
	const struct thread_kind *thread;
	enum activity activity;
	const char *step;  /* names the call that began it, or that took the lock; or NULL */
	const char *place; /* that call's line or function, or NULL */
	const struct thread_kind *waker; /* of an idle stage, if it is known */
	const struct subject *subject;
	uint32_t index;
};

enum subject_kind {
	SUBJECT_LINE,
	SUBJECT_FUNCTION, /* with all that it calls */
	SUBJECT_PATH,	  /* a line or function in one kind of thread, perhaps below one caller */
	SUBJECT_THREAD,
	SUBJECT_STAGE,
	SUBJECT_SET, /* lines and functions that are sped up together */
	SUBJECT_KINDS
};

/* The index of a subject that is in no profile. */
#define NO_SUBJECT UINT32_MAX

enum { MOST_MEMBERS = 64 };

typedef VECTOR(const struct subject *) subject_list;

struct subject {
	enum subject_kind kind;
	const char *location;
	const char *function; /* NULL if unknown */
	const char *file;     /* these two are the parts of `location` */
	int line;	      /* 0 if it has none */
	/* Its terms. A sample is the subject's if it meets each that is not NULL. */
	const struct subject *code; /* a line or function on the stack; either is its own */
	const struct thread_kind *thread;
	const struct stage *stage;
	const struct subject *caller; /* the path that this one continues */
	subject_list members;	      /* of a set, which has no other terms */
	uint32_t index;
};

static inline bool subject_is_code(const struct subject *subject)
{
	return subject->code == subject;
}

bool subject_has_member(const struct subject *set, const struct subject *member);

/* The path of `code` in a kind of thread. It is in no profile yet. */
struct subject subject_path(const struct subject *code, const struct thread_kind *thread,
			    const struct subject *caller);

const char *activity_name(enum activity activity);
/* ACTIVITIES if there is none of that name. */
enum activity activity_named(const char *name);

const char *subject_kind_name(enum subject_kind kind);
/* SUBJECT_KINDS if there is none of that name. */
enum subject_kind subject_kind_named(const char *name);

#endif
