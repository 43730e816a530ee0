/* What /proc tells of processes and threads. */
#ifndef COZ_PROC_H
#define COZ_PROC_H

#include "lib/base/system.h"

/* The number after `label` in /proc/PID/status, or -1. */
long process_status_field(pid_t pid, const char *label);
/* The state letter of a process or thread, or 0 if it is gone. */
char process_state(pid_t pid);

enum thread_state {
	THREAD_RUNS,
	THREAD_WAITS,
	THREAD_TRANSFERS, /* it waits in a call that a stop would cut short */
};

/* It needs the right to trace it. */
enum thread_state thread_state(pid_t tid);

bool thread_blocks_signal(pid_t tid, int number);

/* Fails unless it is a process with a thread that lives. */
MUST_CHECK struct error *process_check_id(pid_t pid);
/* "" if it is gone. The caller frees it. */
char *thread_name(pid_t tid);

/* Likewise: its arguments, with spaces between. */
char *process_command(pid_t pid);

/* Of its executable, or 0. */
uint64_t process_entry_point(pid_t pid);

enum { NO_SYSTEM_CALL = -1 };

struct blocked_call {
	long number;
	uint64_t arguments[6], sp, pc;
	bool is_blocked;
};

struct blocked_call thread_blocked_call(pid_t tid);
/* How often it has left the CPU of its own accord. */
long thread_sleeps(pid_t tid);
/* Whether that signal was sent to this very thread, and is yet to be taken. */
bool thread_has_pending(pid_t tid, int number);
/* Those that are pending, unblocked and handled, as a kernel signal set. */
uint64_t thread_signals_due(pid_t tid);

typedef VECTOR(pid_t) pid_list;

/* The caller frees these. */
pid_list threads_of(pid_t pid);
pid_list all_processes(void);
pid_list own_children(void);

/* The process, or another of its threads if the main one has ended and /proc shows little of it. */
pid_t living_thread(pid_t pid);

/* What a process or thread is called in its own PID namespace, or 0 if it is gone. */
pid_t innermost_id(pid_t id);
/* The namespace's inode, or 0. */
uint64_t pid_namespace_of(pid_t pid);

/* The nanoseconds that all cores together have worked since the machine started, and those for
 * which a hypervisor kept them from it. Zeros if /proc does not tell. */
struct machine_times {
	uint64_t busy, stolen;
};

struct machine_times machine_times_read(void);

#endif
