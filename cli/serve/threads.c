/* `coz threads`: the threads that GDB has found, each with the runtime's totals. */
#include "cli/serve/server.h"

#include "lib/base/clock.h"
#include "lib/report/terminal.h"

enum { NAME_WIDTH = 16 };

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

static void print_row(struct server *server, const char *number, bool is_current, pid_t tid)
{
	struct session *session = server->session;
	const struct terminal terminal = { .out = text_stream(&server->reply) };
	AUTO_FREE char *name = thread_name(tid);
	const long slot = find_slot(session, tid);

	fprintf(terminal.out, "%c %-5s %8d  ", is_current ? '*' : ' ', number, tid);
	terminal_cell(&terminal, name, NAME_WIDTH);
	if (slot < 0) {
		fputs("  not profiled\n", terminal.out);
		return;
	}

	const struct coz_thread *totals =
		&session_processes(session)->segment->shared->threads[slot];

	fprintf(terminal.out, " %9s %9s %9s\n", count_format(totals->samples).text,
		duration_format((double)totals->paused).text,
		duration_format((double)session_threads(session)->by_slot.items[slot].blocked)
			.text);
}

/* For each thread: "*" if it is selected, GDB's number, and the kernel's. */
struct error *list_threads(struct server *server, char *const *words, size_t count)
{
	struct session *session = server->session;

	if (count == 0)
		return error_advise(error_new("the program is not running"),
				    "`coz run` starts it.");
	processes_update(session_processes(session));
	if (session_state(session) == SESSION_IDLE)
		threads_update(session_threads(session), clock_now(), true, false);
	fprintf(text_stream(&server->reply), "  %-5s %8s  %-*s %9s %9s %9s\n", "ID", "LWP",
		NAME_WIDTH, "NAME", "SAMPLES", "PAUSED", "BLOCKED");
	for (size_t at = 0; at + 2 < count; at += 3)
		print_row(server, words[at + 1], *words[at], pid_in(words[at + 2]));
	return NULL;
}
