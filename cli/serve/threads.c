/* `coz threads`: the threads that GDB has found, each with the runtime's totals. */
#include "cli/serve/server.h"

#include "lib/attach/libc_threads.h"
#include "lib/base/clock.h"
#include "lib/report/terminal.h"

#include <inttypes.h>

enum { TARGET_WIDTH = 36, NAME_WIDTH = 16 };

struct listing {
	struct server *server;
	char *const *words;
	size_t count;
};

/* The slot that has its totals, or -1. */
static long find_slot(struct session *session, pid_t tid)
{
	const struct coz_shared *shared = session_processes(session)->segment->shared;
	const struct process *process = processes_find(session_processes(session),
						       (pid_t)process_status_field(tid, "Tgid"));
	const pid_t own_tid = process ? innermost_id(tid) : 0;

	for (size_t i = 0; own_tid && i < session_threads(session)->by_slot.count; i++)
		if (shared->thread_owners[i] == process->slot + 1 &&
		    shared->threads[i].tid == own_tid)
			return (long)i;
	return -1;
}

/* As GDB names it. */
static char *target_id(const struct target *target, pid_t tid)
{
	const uint64_t handle = target ? libc_thread_handle(target, tid) : 0;

	return handle ? text_format("Thread 0x%" PRIx64 " (LWP %d)", handle, tid) :
			text_format("LWP %d", tid);
}

static void print_row(struct server *server, const struct target *target, const char *number,
		      bool is_current, pid_t tid)
{
	struct session *session = server->session;
	const struct terminal terminal = { .out = text_stream(&server->reply) };
	AUTO_FREE char *name = thread_name(tid), *id = target_id(target, tid);
	const long slot = find_slot(session, tid);

	fprintf(terminal.out, "%c %-4s %-*s", is_current ? '*' : ' ', number, TARGET_WIDTH, id);
	terminal_cell(&terminal, name, NAME_WIDTH);
	if (slot < 0) {
		fputs(target && !is_libc_thread(target, tid) ? " left alone: made by clone(2)\n" :
							       " not profiled\n",
		      terminal.out);
		return;
	}

	const struct coz_thread *totals =
		&session_processes(session)->segment->shared->threads[slot];

	fprintf(terminal.out, " %7s %8s %8s\n", count_format(totals->samples).text,
		duration_format((double)totals->paused).text,
		duration_format((double)session_threads(session)->by_slot.items[slot].blocked)
			.text);
}

/* `target` may be NULL. */
static struct error *print_rows(struct target *target, void *context)
{
	const struct listing *listing = context;
	char *const *words = listing->words;

	if (target)
		libc_threads_read(target);
	for (size_t at = 0; at + 2 < listing->count; at += 3)
		print_row(listing->server, target, words[at + 1], *words[at],
			  pid_in(words[at + 2]));
	return NULL;
}

/* For each thread: "*" if it is selected, GDB's number, and the kernel's. */
struct error *list_threads(struct server *server, char *const *words, size_t count)
{
	struct session *session = server->session;

	if (count < 3)
		return error_advise(error_new("the program is not running"),
				    "`coz run` starts it.");
	processes_update(session_processes(session));
	if (session_state(session) == SESSION_IDLE)
		threads_update(session_threads(session), clock_now(), true, false);
	fprintf(text_stream(&server->reply), "  %-4s %-*s%-*s %7s %8s %8s\n", "ID", TARGET_WIDTH,
		"TARGET ID", NAME_WIDTH, "NAME", "SAMPLES", "PAUSED", "BLOCKED");

	struct listing listing = { server, words, count };
	struct error *unread = target_visit((pid_t)process_status_field(pid_in(words[2]), "Tgid"),
					    print_rows, &listing);

	if (!unread)
		return NULL;
	error_free(unread);
	return print_rows(NULL, &listing);
}
