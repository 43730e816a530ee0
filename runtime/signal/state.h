/* The runtime's state, for the process and for each thread.
 *
 * Rules for all of the runtime: it links libc alone or nothing, starts no thread, keeps no
 * descriptor, never calls malloc, prints nothing and leaves errno as it was.
 * Code in this folder and in clock/ also runs in a signal handler, so it waits for no lock there
 * and calls only what tests/system/signal-safe.txt lists.
 */
#ifndef COZ_RUNTIME_STATE_H
#define COZ_RUNTIME_STATE_H

#include "runtime/clock/history.h"
#include "runtime/clock/ledger.h"
#include "runtime/host.h"

#include <linux/futex.h>
#include <stddef.h>
#include <time.h>
#include <unistd.h>

#define MICROSECONDS(n) ((n)*UINT64_C(1000))
#define MILLISECONDS(n) ((n)*UINT64_C(1000000))
#define SECONDS(n) ((n)*UINT64_C(1000000000))

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number)-1))
#define MEMORY_FAULTS (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS))
/* The kernel kills a thread that causes one of these while it blocks it. */
#define FAULTS (MEMORY_FAULTS | SIGNAL_BIT(SIGTRAP))

#define LOAD(object) atomic_load_explicit(&(object), memory_order_relaxed)
#define STORE(object, value) atomic_store_explicit(&(object), value, memory_order_relaxed)
/* For a total that only one thread writes. */
#define GROW(object, amount) STORE(object, LOAD(object) + (amount))

struct runtime {
	struct coz_shared *shared; /* NULL if it was never profiled; blank once it is released */
	const struct coz_plan *plan;
	struct coz_process *process;
	uint32_t slot; /* of that */
	int pid;
	enum coz_host host;
	bool is_load, is_attached;
	bool is_confined;	  /* by seccomp: a system call of ours could kill it */
	bool may_not_read_files;  /* likewise, but only the calls for that */
	atomic_bool holds_signal; /* the program's own COZ_SIGNAL, which it believes blocked */
	size_t signal_frame_size;
	_Atomic(struct thread *) threads; /* all that were ever made */
	_Atomic bool is_released;
	uint64_t signals; /* those whose handlers are ours, as a kernel signal set */
	/* Our own copy: code is written by these, and any process can write the shared one. */
	struct coz_loaded_module modules[COZ_MAX_PROCESS_MODULES];
	_Atomic uint32_t module_count;
	uint64_t image;
	uint32_t patch_generation, patched_modules; /* as of the last update of patches */
};

/* What a thread does from one wait or wake to the next; see steps.h. */
struct step {
	uintptr_t site;
	float median;	    /* of its length */
	uint32_t selection; /* the one that the rest describes */
	uint32_t samples;
	float seen, selected, spinning;
	float unspent;
};

enum { STEPS = 32 };

/* How the present step has gone so far. */
struct lap {
	uint64_t began, ran;
	uint64_t signals;     /* what those have added to `ran` */
	float taken_as_usual; /* the time that was credited before it turned out long */
	uint32_t unlearnt;    /* its samples, which are the newest in the history */
	bool is_long;
};

struct sampler {
	int timer; /* the kernel's id, or -1 */
	uint64_t interval;
	uint64_t cpu_at_timer, cpu_at_perf, cpu_at_return, system_at_timer;
	uint64_t unplaced; /* CPU time that no sample stands for yet */
	float kernel_share, fault_share;
	bool is_first, is_resting;
};

/* The time that a sample stands for. */
struct weight {
	uint64_t time;
	bool in_kernel;
};

struct kernel_counts {
	uint64_t blocks, preemptions, transfers;
};

/* Outlives its thread: the next one reuses it, and what it knows of steps. */
struct thread {
	/* Not 0 while this state is being changed: signal handlers keep out. */
	volatile uint32_t guard;
	uint32_t guards_taken, guard_last_seen;
	uint32_t operations;	   /* waits and wakes since the last sample */
	uint64_t first_operation;  /* when */
	bool hurried;		   /* too many of those to time each one */
	bool frantic;		   /* too many even to pause at, for another thread's forecast */
	bool in_call;		   /* inside a wrapped call that may block */
	bool is_extra;		   /* a baseline would have passed this call by */
	uint64_t haste_limit;	   /* see host_note_haste(); 0 if it is in no hurry */
	uint64_t believed_blocked; /* those of our signals that the program has blocked */

	struct account account;
	uint64_t wall_mark, cpu_mark;
	struct kernel_counts counts;
	uint64_t core_held;	/* as in coz_core, at its last event */
	uint64_t wait_cost;	/* the CPU time that a wait takes on average */
	uint32_t guessed_waits; /* `cpu_mark` rests on that figure for so many */
	volatile uint32_t signals;
	uint32_t faults_checked; /* see pointers.c; 0 in a new thread */
	int32_t calm_cost;	 /* of an event, in baselines */
	int32_t surplus;	 /* their cost beyond that, yet to be taken off the clock */
	uint64_t stolen;	 /* by a hypervisor; the next sample stands for it too */
	uint64_t signal_cost;	 /* as seen from inside pauses */
	uint64_t stop_cost;	 /* of one signal under a debugger, off the CPU */
	uint64_t spawn_cost;	 /* likewise, of starting a thread or a process */

	uintptr_t origin; /* its start routine, or a COZ_ORIGIN */
	uint32_t waker;	  /* as in coz_sample */
	struct step *step;
	struct lap lap;
	struct step steps[STEPS];
	struct step rare_steps; /* stands for all that have had too few samples */
	uint32_t recalled;	/* the selection that `history` was last held against */

	uint64_t poll_blocked, poll_began; /* a poll whose waker is still unknown */
	uint64_t idle_noted;		   /* when `idleness` was last brought up to date */
	float idleness;			   /* its recent share of time without outside work */
	uint64_t unrecorded[COZ_SAMPLE_KINDS];
	uint64_t yielded;     /* when it last came back from sched_yield */
	uint64_t block_began; /* COZ_PRE_BLOCK */

	_Atomic int tid;	   /* 0 between threads */
	atomic_bool awaits_signal; /* it is in sigwait for COZ_SIGNAL */
	struct sampler sampler;
	struct coz_thread *slot;
	uintptr_t stack_top;
	size_t stack_size; /* a lower bound; 0 if unknown */
	stack_t signal_stack;
	stack_t believed_stack; /* the one that the program has set, or zeros */
	struct thread *next, *next_free;
	struct thread *parent; /* only under a debugger */
	uint64_t spawned;
	struct host_thread host;

	coz_place frames[COZ_MAX_FRAMES];
	struct history history, long_history; /* apart, so that rare steps are not forgotten */
};

extern struct runtime runtime __attribute__((visibility("hidden")));

static inline uint64_t smaller(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static inline uint64_t larger(uint64_t a, uint64_t b)
{
	return a > b ? a : b;
}

/* a - b, or 0 if that would be negative. */
static inline uint64_t excess(uint64_t a, uint64_t b)
{
	return a > b ? a - b : 0;
}

static inline uintptr_t page_start(uintptr_t address)
{
	return address & -(uintptr_t)getpagesize();
}

static inline uint64_t hash_mix(uint64_t hash, uint64_t value)
{
	hash = (hash ^ value) * UINT64_C(0x9e3779b97f4a7c15);
	return hash ^ hash >> 29;
}

static inline uint64_t hash_bytes(uint64_t hash, const void *bytes, size_t size)
{
	const uint8_t *byte = bytes;

	for (size_t i = 0; i < size; i++)
		hash = hash_mix(hash, byte[i]);
	return hash;
}

static inline uint64_t nanoseconds(const struct timespec *time)
{
	return SECONDS(time->tv_sec) + time->tv_nsec;
}

static inline struct timespec timespec_of(uint64_t time)
{
	return (struct timespec){ (time_t)(time / SECONDS(1)), (long)(time % SECONDS(1)) };
}

static inline bool controller_lives(void)
{
	return (LOAD(runtime.plan->controller) & FUTEX_TID_MASK) && !runtime.is_confined;
}

/* Whether an experiment makes threads pause, or lose time. */
static inline bool is_pausing(void)
{
	return LOAD(runtime.plan->speedup) || LOAD(runtime.plan->dilation);
}

static inline bool is_sampling(void)
{
	return LOAD(runtime.plan->sampling) && !LOAD(runtime.plan->resting);
}

/* The kernel's encoding of a thread's CPU clock. */
static inline clockid_t thread_clock(const struct thread *thread)
{
	return (clockid_t)(~(unsigned)LOAD(thread->tid) << 3 | 6);
}

static inline uint32_t loaded_count(void)
{
	return smaller(runtime.module_count, COZ_MAX_PROCESS_MODULES);
}

static inline uint32_t slot_number(const struct thread *thread)
{
	return thread->slot - runtime.shared->threads;
}

static inline void trouble(enum coz_trouble which)
{
	runtime.shared->troubles[which]++;
}

static inline struct coz_counter *counter_in_lane(uint32_t index)
{
	return (struct coz_counter *)((char *)runtime.shared->counters + host_lane()) + index;
}

static inline void guard_take(struct thread *thread)
{
	thread->guard = ++thread->guards_taken * 2 + 1;
	atomic_signal_fence(memory_order_seq_cst);
}

static inline void guard_drop(struct thread *thread)
{
	atomic_signal_fence(memory_order_seq_cst);
	thread->guard = 0;
}

/* The thread, unless its events should just be passed by. */
static inline struct thread *if_timed(struct thread *thread)
{
	return thread && !thread->guard && is_sampling() && controller_lives() ? thread : NULL;
}

/* The child of a vfork shares our memory, but is not profiled. */
static inline bool is_profiled_process(void)
{
	return runtime.pid && SYSCALL(getpid, 0) == runtime.pid;
}

uint64_t wall_time(void);
/* Reads a clock through the kernel; 0 on failure. */
uint64_t kernel_clock(clockid_t clock);
struct coz_core *this_core(void);
void raise_limit(_Atomic uint32_t *limit, uint32_t least);

/* Give it the kernel's own clock, which a preloaded library cannot fake. */
void wall_time_use(int (*vdso_clock_gettime)(clockid_t, struct timespec *));

#endif
