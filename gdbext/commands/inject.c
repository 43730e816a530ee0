#include "gdbext/commands/inject.h"

#include "gdbext/commands/begin.h"
#include "gdbext/commands/steps.h"
#include "gdbext/commands/track.h"
#include "gdbext/gdb/hooks.h"
#include "gdbext/gdb/script.h"
#include "gdbext/gdb/undo.h"
#include "gdbext/state/architecture.h"
#include "gdbext/state/calls.h"
#include "gdbext/state/helper.h"
#include "gdbext/state/injected.h"
#include "gdbext/state/remote.h"
#include "gdbext/state/settings.h"
#include "runtime/abi.h"

#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>

/* In milliseconds. Over a serial line GDB alone takes seconds to read the list of libraries. */
enum { PATIENCE = 4000, REMOTE_PATIENCE = 30000, PATIENCE_WITH_A_CALL = 60000 };
enum { SHORTEST_ALARM = 1000 };
enum { SCRATCH_SIZE = 65536 };

/* What capture_threads() gives. */
enum { MAPS, REGISTERS, BACKTRACES, MASKS };
/* The captures of each step, after those of look_around(). */
enum { MALLOC = LOOKED_AROUND, AUXV, EARLIER_CALLS, WRITABLE, THREADS_BEFORE };
enum {
	THREAD = LOOKED_AROUND,
	COMPANY,
	TICKET,
	LIBRARY,
	PROBED,
	OPEN_CALLS,
	SYSTEM_CALL,
	STACK,
	THREADS_AFTER
};
enum { TRIED = LOOKED_AROUND, OUTCOME, REASON, HOOKS };

static long deadline;	   /* 0 until GDB has first looked at the threads, which may be slow */
static bool is_loading;	   /* past the probe, so a call cannot be given up */
static size_t users_calls; /* those that were under way before ours */

static long milliseconds_now(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

static void give_up(int outcome)
{
	undo_emit(UNDO_SOON);
	controller_tell("explain", scratch_format("%d", outcome));
}

/* GDB has no time limits of its own. */
static bool set_alarm(const struct words *input)
{
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));
	const long left = deadline - milliseconds_now();
	struct words request = request_for("alarm");

	words_add(&request, scratch_format("%ld", left > SHORTEST_ALARM ? left : SHORTEST_ALARM));
	words_add(&request, scratch_format("%d", is_remote(&inferior) ? 0 : inferior.pid));
	return controller_ask(&request, NULL);
}

static void capture_call(const char *thread)
{
	calls_capture_pending();
	capture("thread apply %s -s -q -- with language c -- printf \"%%ld\", %s", thread,
		architecture()->system_call);
	capture("thread apply %s -s -q -- backtrace -no-filters -frame-arguments none", thread);
}

static void capture_threads(const struct words *input)
{
	capture("info proc mappings");
	capture("thread apply all -s -- with language c -- printf \"=%s %%ld %%lu %%lu\\n\", %s, %s, $sp",
		architecture()->name, architecture()->system_call, architecture()->second_argument);
	capture("thread apply all -s -- with print address on -- backtrace -no-filters -past-main -frame-arguments none -frame-info location-and-address");
	calls_capture_masks(word_at(input, THREADS));
}

/* `first` is where the captures of capture_threads() begin. */
static void describe_threads(struct words *request, const struct words *input, size_t first)
{
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));
	const struct words sturdy = calls_sturdy_threads(word_at(input, first + MASKS));

	words_add(request, scratch_format("%d", is_remote(&inferior) ? 0 : inferior.pid));
	words_add(request, word_at(input, first + MAPS));
	words_add(request, scratch_format("%s\n%s", word_at(input, first + REGISTERS),
					  word_at(input, first + BACKTRACES)));
	for (size_t i = 0; i < sturdy.count; i++)
		words_add(request, sturdy.items[i]);
}

void step_inject_look(const struct words *input)
{
	look_around("inject-choose", word_at(input, PLAN));
	capture("thread apply all -q -s -- with language c -- printf \"%%lu \", &malloc");
	capture("info auxv");
	calls_capture_pending();
	calls_capture_writable();
	capture_threads(input);
}

void inject_start(const char *plan, const char *breakpoints, const char *signal_table)
{
	deadline = 0;
	is_loading = false;
	calls_prepare(breakpoints);
	calls_pass_signals(signal_table);
	look_around("inject-look", plan);
}

/* `ways` holds pairs of a thread and an address, after one word. */
static void run_to_safety(const char *plan, const struct words *ways)
{
	for (size_t i = 1; i + 1 < ways->count; i += 2) {
		emit_silent_breakpoint(
			scratch_format("break *%s thread %s", ways->items[i + 1], ways->items[i]),
			"");
		emit("set var $_coz_way%zu = $_coz_newest", i);
	}
	track_skip_stop();
	emit("with pagination off -- continue");
	for (size_t i = 1; i + 1 < ways->count; i += 2)
		emit_quietly("delete $_coz_way%zu", i);
	look_around("inject-look", plan);
}

static unsigned manner_for(const char *company)
{
	return same(company, "alone") ? CALL_ALONE : 0;
}

/* dladdr takes the same lock as dlopen, but can be given up while it waits. */
static void probe(const char *plan, const struct words *choice)
{
	emit("set var $_coz_probed = 0");
	emit("set var $_coz_page = 0");
	aside_begin();
	emit("set var $_coz_errno_at = ((int *(*)(void))__errno_location)()");
	emit("set var $_coz_errno = *$_coz_errno_at");
	emit("set var $_coz_page = ((long (*)(long, long, int, int, int, long))mmap)(0, %#x, %#x, %#x, -1, 0)",
	     SCRATCH_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS);
	emit("if $_coz_page > 0");
	emit("set var $_coz_saved = ((int (*)(long, long))dladdr)((long)&dladdr, $_coz_page)");
	emit("set var $_coz_probed = 1");
	emit("end");
	calls_finish(word_at(choice, 1), manner_for(word_at(choice, 2)) | CALL_GIVES_UP);
	look_around("inject-load", plan);
	for (size_t i = 1; i <= LIBRARY - THREAD + 1; i++)
		pass_on(word_at(choice, i));
	capture("printf \"%%d\", $_coz_probed");
	capture_call(word_at(choice, 1));
}

void step_inject_choose(const struct words *input)
{
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));
	struct words request = request_for("moment"), choice = { 0 };

	if (calls_cannot_return(word_at(input, WRITABLE))) {
		undo_emit(UNDO_SOON);
		fail("coz: this GDB cannot write the vector registers of this processor, so it cannot call into the program\n"
		     "  Before version 14 that is so with AMX. Use a newer GDB, or `coz attach` from the shell.\n");
		return;
	}
	deadline = deadline ?:
			   milliseconds_now() + (is_remote(&inferior) ? REMOTE_PATIENCE : PATIENCE);
	users_calls = calls_count_pending(word_at(input, EARLIER_CALLS));
	words_add(&request, word_at(input, MALLOC));
	words_add(&request, word_at(input, AUXV));
	describe_threads(&request, input, THREADS_BEFORE);
	if (!controller_ask(&request, &choice))
		undo_emit(UNDO_SOON);
	else if (same(word_at(&choice, 0), "run") && milliseconds_now() >= deadline)
		give_up(COZ_BUSY);
	else if (!set_alarm(input))
		return;
	else if (same(word_at(&choice, 0), "run"))
		run_to_safety(word_at(input, PLAN), &choice);
	else
		probe(word_at(input, PLAN), &choice);
}

/* Where the runtime may lie on the program's machine. */
static struct words list_libraries(const struct inferior *inferior, const char *own)
{
	const char *const folders[] = { "lib",
					scratch_format("lib/%s-linux-gnu", architecture()->name),
					"lib64" };
	const char *chosen = settings_value(TARGET_PREFIX);
	const struct words prefixes = lines_of(chosen ?: "/usr/local\n/usr");
	struct words paths = { 0 };

	if (!is_remote(inferior) || !chosen)
		words_add(&paths, own);
	for (size_t i = 0; is_remote(inferior) && i < prefixes.count; i++)
		for (size_t j = 0; j < COUNT_OF(folders); j++)
			words_add(&paths, scratch_format("%s/%s/coz/" COZ_RUNTIME_FILE,
							 prefixes.items[i], folders[j]));
	return paths;
}

/* Gives the expression for where the text will lie in the program. */
static const char *place_text(const char *text)
{
	return scratch_format("$_coz_page + %#lx", spare_file_append(text, strlen(text) + 1));
}

static void emit_loading(const struct inferior *inferior, const struct words *paths,
			 const char *ticket)
{
	const char *function = place_text(COZ_ATTACH_FUNCTION),
		   *release = place_text(COZ_RELEASE_FUNCTION),
		   *adopt = place_text(COZ_ADOPT_FUNCTION);

	emit("restore %s binary $_coz_page", spare_file_path());
	emit("set var $_coz_dlopen = (long (*)(long, int))dlopen");
	emit("set var $_coz_dlsym = (long (*)(long, long))dlsym");
	emit("set var $_coz_library = $_coz_dlopen(%s, %#x)", place_text(COZ_RUNTIME_FILE),
	     RTLD_NOW | RTLD_NOLOAD);
	for (size_t i = 0; i < paths->count; i++) {
		emit("if !$_coz_library");
		emit("set var $_coz_library = $_coz_dlopen(%s, %#x)", place_text(paths->items[i]),
		     RTLD_NOW | RTLD_GLOBAL);
		emit("set var $_coz_reason = ((char *(*)(void))dlerror)()");
		emit("end");
	}
	emit("if $_coz_library");
	emit("set var $_coz_adopt = (int (*)(int))$_coz_dlsym($_coz_library, %s)", adopt);
	emit("set var $_coz_release = (int (*)(void))$_coz_dlsym($_coz_library, %s)", release);
	emit("set var $_coz_outcome = ((int (*)(long, int))$_coz_dlsym($_coz_library, %s))(%s, %d)",
	     function, place_text(ticket), is_remote(inferior));
	emit("end");
}

static void emit_tidying(const struct inferior *inferior, const char *thread)
{
	aside_begin();
	emit("if $_coz_page > 0");
	emit("set var $_coz_saved = ((int (*)(long, long))munmap)($_coz_page, %#x)", SCRATCH_SIZE);
	emit("set var *$_coz_errno_at = $_coz_errno");
	emit("end");
	calls_emit_settling(inferior);
	calls_finish(thread, CALL_ALONE | CALL_GIVES_UP);
}

/* Puts the thread back where it was before the call. */
static void abandon_call(const char *thread, const char *backtrace)
{
	const struct words rows = lines_of(backtrace);

	for (size_t i = 0; i < rows.count; i++) {
		if (rows.items[i][0] != '#' || !strstr(rows.items[i], "<function called from gdb>"))
			continue;
		aside_begin();
		emit("frame %ld", strtol(rows.items[i] + 1, NULL, 10));
		/* GDB 13 will not return while an inlined function is innermost. */
		emit("set var $_coz_pc = $pc, $_coz_sp = $sp, $_coz_fp = %s",
		     architecture()->frame_pointer);
		emit("frame 0");
		emit("set var $pc = $_coz_pc");
		emit("set var $sp = $_coz_sp");
		emit("set var %s = $_coz_fp", architecture()->frame_pointer);
		emit("with confirm off -- return");
		calls_finish(thread, CALL_ALONE);
		return;
	}
}

/* Another thread stopped in the middle of a call. Left open, the call would return to a breakpoint
 * of GDB's, and after a detach that kills the program. */
static void finish_open_call(const struct words *input)
{
	const char *thread = word_at(input, THREAD);

	if (milliseconds_now() >= deadline + PATIENCE_WITH_A_CALL) {
		undo_emit(UNDO_SOON);
		fail("coz: other threads kept stopping while thread %s loaded the runtime\n"
		     "  Do not detach while its backtrace has <function called from gdb>: \"continue\" ends that.\n",
		     thread);
		return;
	}
	if (!is_loading && milliseconds_now() >= deadline &&
	    strtol(word_at(input, SYSTEM_CALL), NULL, 10) == architecture()->futex) {
		abandon_call(thread, word_at(input, STACK));
	} else if (set_alarm(input)) {
		track_skip_stop();
		emit_quietly("thread apply %s -s -q continue", thread);
	} else {
		return;
	}
	look_around("inject-load", word_at(input, PLAN));
	for (size_t i = THREAD; i < PROBED; i++)
		pass_on(word_at(input, i));
	pass_on("0");
	capture_call(thread);
}

void step_inject_load(const struct words *input)
{
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));
	const struct words paths = list_libraries(&inferior, word_at(input, LIBRARY));
	const char *thread = word_at(input, THREAD);

	controller_tell("alarm", "0");
	if (calls_count_pending(word_at(input, OPEN_CALLS)) > users_calls) {
		finish_open_call(input);
		return;
	}
	if (!same(word_at(input, PROBED), "1")) {
		emit_tidying(&inferior, thread);
		give_up(COZ_BUSY);
		return;
	}
	is_loading = true;
	emit("set var $_coz_outcome = 0");
	emit("set var $_coz_reason = 0");
	spare_file_text();
	aside_begin();
	emit_loading(&inferior, &paths, word_at(input, TICKET));
	calls_finish(thread, manner_for(word_at(input, COMPANY)));
	look_around("inject-tidy", word_at(input, PLAN));
	for (size_t i = THREAD; i < PROBED; i++)
		pass_on(word_at(input, i));
	pass_on(word_at(&paths, 0));
	capture_call(thread);
	capture_threads(input);
}

/* Asked only now, as threads may have blocked signals or changed stacks during the loading. */
static const char *usable_threads(const struct words *input)
{
	struct words request = request_for("usable"), usable = { 0 };
	const char *threads = "";

	describe_threads(&request, input, THREADS_AFTER);
	controller_ask(&request, &usable);
	for (size_t i = 0; i < usable.count; i++)
		threads = scratch_format("%s %s", threads, usable.items[i]);
	return threads;
}

static void emit_adoptions(const struct inferior *inferior, const char *threads)
{
	if (!*threads)
		return;
	aside_begin();
	emit("if $_coz_outcome > 0");
	emit("set var $_coz_saved = $_coz_adopt(-1)");
	calls_emit_settling(inferior);
	emit("end");
	calls_finish(threads, CALL_ALONE | CALL_GIVES_UP);
}

/* Its input is that of the last step, with the path that was tried in place of PROBED, and
 * then the threads. */
void step_inject_tidy(const struct words *input)
{
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));
	const char *thread = word_at(input, THREAD);

	if (calls_count_pending(word_at(input, OPEN_CALLS)) > users_calls) {
		finish_open_call(input);
		return;
	}
	emit_adoptions(&inferior, usable_threads(input));
	emit_tidying(&inferior, thread);
	undo_emit(UNDO_SOON);
	look_around("inject-check", word_at(input, PLAN));
	pass_on(word_at(input, PROBED));
	capture("printf \"%%d\", $_coz_outcome");
	capture("thread apply %s -s -q printf \"%%s\", $_coz_reason", thread);
	capture_hooks();
}

void step_inject_check(const struct words *input)
{
	const struct inferior inferior = read_inferior(word_at(input, INFERIOR));
	const int outcome = (int)strtol(word_at(input, OUTCOME), NULL, 10);
	const char *reason = word_at(input, REASON);

	if (outcome == 0 && is_remote(&inferior) && strstr(reason, "No such file")) {
		fail("coz: coz is not installed on the target, or not where it was looked for\n"
		     "  Tried %s and the usual folders.\n"
		     "  Install it there, or name its prefix: coz set target-prefix /opt/coz\n",
		     word_at(input, TRIED));
	} else if (outcome == 0) {
		fail("coz: the program could not load the runtime: %s\n"
		     "  It needs glibc 2.35 or later, and GDB must be able to call its functions.\n",
		     *reason && *reason != '(' ? reason : "the call did not return");
	} else if (outcome < 0) {
		give_up(outcome);
	} else {
		if (is_remote(&inferior))
			remote_begin(&inferior, outcome);
		note_injection(INJECTED_BY_CALLS, inferior.pid, word_at(input, HOOKS));
		run_begin(input);
	}
}
