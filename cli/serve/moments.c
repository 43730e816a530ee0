/* Helps GDB to get the runtime into a running process, and out again. */
#include "cli/serve/server.h"

#include "lib/attach/libc_threads.h"
#include "lib/attach/reach.h"
#include "lib/base/clock.h"
#include "lib/base/random.h"
#include "lib/linux/proc.h"
#include "lib/symbols/program.h"
#include "runtime/abi.h"

#include <inttypes.h>

enum { MOST_WAYS_OUT = 16 };

struct numbered_thread {
	struct stopped_thread state;
	const char *number; /* GDB's */
	pid_t tid;	    /* 0 on a remote target */
	bool is_usable;
	struct moment_verdict verdict;
};

typedef VECTOR(struct numbered_thread) thread_list;

static void thread_list_clear(thread_list *threads)
{
	EACH (thread, threads)
		CLEAR(&thread->state.frames);
	CLEAR(threads);
}

/* PID: gives "profiled" if it has our runtime. Else "started" if GDB started it, "within-reach" if
 * we could trace it ourselves, or "attached"; and then which runtime it needs, "library" or "bare".
 */
struct error *tell_status(struct server *server, char *const *words, size_t count)
{
	struct session *session = server->session;

	(void)count;
	if (segment_is_mapped_by(session_processes(session)->segment, pid_in(words[0]))) {
		add_data(&server->data, "profiled");
		return NULL;
	}

	struct error *refusal = target_check_access(pid_in(words[0]));

	add_data(&server->data, process_status_field(pid_in(words[0]), "PPid") == plugin_process() ?
					"started" :
				refusal ? "attached" :
					  "within-reach");
	add_data(&server->data,
		 program_host_of(pid_in(words[0])) == COZ_HOST_GLIBC ? "library" : "bare");
	error_free(refusal);
	return program_check_process(pid_in(words[0]));
}

/* PID: loads the runtime, while GDB has let go of the process for a moment. */
struct error *take_over(struct server *server, char *const *words, size_t count)
{
	struct error *error = session_attach(server->session, pid_in(words[0]));

	(void)count;
	server->awaits_debugger = !error;
	server->awaits_sigstop = pid_in(words[0]);
	return error;
}

/* #N 0xADDRESS in FUNCTION (...), with a mark after an address that was signed. */
static struct stack_frame read_frame(const char *line)
{
	const char *address = line + strcspn(line, " ");
	char *rest;
	const uint64_t pc = strtoull(address, &rest, 16);
	const char *in = rest + (starts_with(rest, " [PAC]") ? strlen(" [PAC]") : 0);
	const char *name = starts_with(in, " in ") ? in + strlen(" in ") : "?";

	return (struct stack_frame){
		pc, *name == '?' ?
			    NULL :
			    name_of_part(name, (strstr(name, " (") ?: strchr(name, '\0')) - name)
	};
}

/* ARCHITECTURE SYSTEM-CALL SECOND-ARGUMENT SP */
static void read_registers(char *text, struct stopped_thread *thread)
{
	const struct architecture *architecture = architecture_named(strsep(&text, " "));

	if (!architecture || !text)
		return;
	thread->call = architecture->kind_of_call(strtol(text, &text, 10));
	thread->second_argument = strtoull(text, &text, 10);
	thread->sp = strtoull(text, &text, 10);
}

/* For each thread a heading, a line of registers and a backtrace, in any order. */
static thread_list read_threads(char *text)
{
	thread_list threads = { 0 };
	struct numbered_thread *thread = NULL;

	for (char *line; (line = strsep(&text, "\n"));) {
		if (starts_with(line, "Thread ")) {
			const char *number = name_of_part(line + strlen("Thread "),
							  strcspn(line + strlen("Thread "), " "));

			thread = NULL;
			EACH (known, &threads)
				if (known->number == number)
					thread = known;
			thread = thread ?:
					  PUSH(&threads,
					       (struct numbered_thread){ .number = number });
			if (strstr(line, "LWP "))
				thread->tid = pid_in(strstr(line, "LWP ") + strlen("LWP "));
		} else if (thread && starts_with(line, "=")) {
			read_registers(line + 1, &thread->state);
		} else if (thread && starts_with(line, "#")) {
			PUSH(&thread->state.frames, read_frame(line));
		}
	}
	return threads;
}

static struct error *add_ticket(struct server *server, pid_t local_pid)
{
	char ticket[2 * COZ_TICKET_PART + 1] = "";
	const char *library = NULL;
	AUTO_FREE char *own = NULL;

	TRY(local_pid ? session_reach(server->session, local_pid, &library) :
			find_own_library(COZ_RUNTIME_FILE, &own));
	random_secret(ticket, sizeof ticket - 1);
	add_data(&server->data, "%s",
		 local_pid ? session_processes(server->session)->segment->ticket : ticket);
	add_data(&server->data, "%s", library ?: own);
	return NULL;
}

static uint64_t entry_point(const char *auxiliary)
{
	const char *row = strstr(auxiliary, "AT_ENTRY");

	return row && strstr(row, "0x") ? strtoull(strstr(row, "0x"), NULL, 16) : 0;
}

static struct error *add_ways_out(struct server *server, const mapping_list *maps,
				  const thread_list *threads, uint64_t entry)
{
	size_t count = 0;

	add_data(&server->data, "run");
	EACH (thread, threads) {
		const struct stack_frame *frames = thread->state.frames.items;
		bool is_starting = false;

		/* The loader has not handed over to the program yet. */
		for (size_t i = thread->state.frames.count; i-- && !is_starting;) {
			const char *path = maps_at(maps, frames[i].pc)->path;

			if (*path && *path != '[' && !path_is_loader(path))
				break;
			is_starting = path_is_loader(path);
		}

		const uint64_t way_out = is_starting ? entry : thread->verdict.way_out;

		if (!way_out || count++ >= MOST_WAYS_OUT)
			continue;
		add_data(&server->data, "%s", thread->number);
		add_data(&server->data, "0x%" PRIx64, way_out);
	}
	if (threads->count == 0)
		return error_advise(
			error_new("every thread is running"),
			"Stop one with `interrupt`, so that coz can load its runtime with it.");
	return count ? NULL :
		       error_advise(
			       moment_never_came(),
			       "GDB also cannot use a thread that is on a coroutine's stack. `coz attach` can.");
}

/* In a non-stop script, GDB learns of these stops only in the middle of our call. */
static bool has_unreported_stops(pid_t pid, size_t reported)
{
	AUTO_FREE pid_list threads = threads_of(pid);

	EACH (tid, &threads)
		if (process_state(*tid) != 't')
			return false;
	return threads.count > reported;
}

static bool is_listed(const char *word, char *const *list, size_t count)
{
	while (count--)
		if (strcmp(list[count], word) == 0)
			return true;
	return false;
}

static struct error *leave_out_raw_threads(struct target *target, void *context)
{
	thread_list *threads = context;

	libc_threads_read(target);
	EACH (thread, threads)
		thread->is_usable &= !thread->tid || is_libc_thread(target, thread->tid);
	return NULL;
}

/* The words that describe a process's threads. PID is 0 if it is remote, and the numbers of the
 * threads that GDB may use come last. */
enum { PID, MAPS, THREADS, STURDY };

static void mark_usable(thread_list *threads, const mapping_list *maps, char *const *words,
			size_t count)
{
	EACH (thread, threads)
		thread->is_usable = is_listed(thread->number, words + STURDY, count - STURDY) &&
				    moment_has_own_stack(maps, &thread->state);
	if (pid_in(words[PID]))
		error_free(target_visit(pid_in(words[PID]), leave_out_raw_threads, threads));
}

/* PID MAPS THREADS STURDY...: gives the threads that a call cannot harm. */
struct error *list_usable(struct server *server, char *const *words, size_t count)
{
	AUTO_FREE mapping_list maps = maps_parse(words[MAPS]);
	AUTO(thread_list_clear) thread_list threads = read_threads(words[THREADS]);

	mark_usable(&threads, &maps, words, count);
	EACH (thread, &threads)
		if (thread->is_usable)
			add_data(&server->data, "%s", thread->number);
	return NULL;
}

/* MALLOC AUXV PID MAPS THREADS STURDY...: gives either
 *   call THREAD alone|among-others TICKET LIBRARY, or
 *   run, and then pairs of a thread and an address at which it will be fit. */
struct error *choose_moment(struct server *server, char *const *request, size_t length)
{
	enum { MALLOC, AUXV, REST };
	char *const *words = request + REST;
	const size_t count = length - REST;
	AUTO_FREE mapping_list maps = maps_parse(words[MAPS]);
	AUTO(thread_list_clear) thread_list threads = read_threads(words[THREADS]);
	const uint64_t allocator = strtoull(request[MALLOC], NULL, 10);
	const struct numbered_thread *best = NULL;
	bool is_alone = true;

	TRY(moment_require_loader(&maps));
	if (has_unreported_stops(pid_in(words[PID]), threads.count))
		return error_advise(
			error_new("GDB has not yet seen every thread stop"),
			"A script that attaches in non-stop mode gives it no chance. Leave non-stop off, or type the command at the prompt.");
	if (threads.count && count == STURDY)
		return error_advise(
			error_new(
				"every thread blocks SIGSEGV or SIGTRAP, whose handler a call by GDB would remove"),
			"Detach, and use `coz attach` from the shell.");
	mark_usable(&threads, &maps, words, count);
	EACH (thread, &threads) {
		thread->verdict = moment_judge(&maps, allocator, &thread->state);
		is_alone &= !thread->verdict.may_hold_lock;
		if (!thread->is_usable)
			thread->verdict = (struct moment_verdict){ 0 };
		if (thread->verdict.fitness > (best ? best->verdict.fitness : MOMENT_UNSAFE))
			best = thread;
	}
	if (!best || !maps_find(&maps, path_is_libc, false))
		return add_ways_out(server, &maps, &threads, entry_point(request[AUXV]));
	add_data(&server->data, "call");
	add_data(&server->data, "%s", best->number);
	add_data(&server->data, is_alone ? "alone" : "among-others");
	return add_ticket(server, pid_in(words[PID]));
}

/* MILLISECONDS [PID]: interrupts GDB as Ctrl-C would, once that process has run for so long, unless
 * another request comes first. */
struct error *set_alarm(struct server *server, char *const *words, size_t count)
{
	const uint64_t time = strtoull(words[0], NULL, 10) * MILLISECOND, now = clock_now();

	server->alarm = (struct alarm){ time, now, now, count > 1 ? pid_in(words[1]) : 0 };
	return NULL;
}

/* OUTCOME */
struct error *explain_outcome(struct server *server, char *const *words, size_t count)
{
	(void)server;
	(void)count;
	reach_end();
	return moment_explain_outcome((int)strtol(words[0], NULL, 10));
}

/* GDB has released its own process; this is for the children. */
struct error *release_rest(struct server *server, char *const *words, size_t count)
{
	(void)words;
	(void)count;
	server->awaits_debugger = false;
	say(&server->reply, session_release(server->session));
	server->leaves = clock_now() + 5 * SECOND;
	return NULL;
}

/* GDB has ways of leaving that run no hook. */
void tend_attached(struct server *server)
{
	struct session *session = server->session;
	struct patcher *patcher = &session_counting(session)->patcher;

	if (session_state(session) != SESSION_IDLE || session_processes(session)->list.count == 0 ||
	    server->awaits_debugger || find_traced(server))
		return;
	patcher_disable_all(patcher);
	error_free(session_release(session));
}
