#include "lib/session/state.h"

#include "lib/base/text.h"

static const struct {
	const char *code, *message;
	int limit;
} limits[COZ_TROUBLES] = {
	[COZ_TROUBLE_PROCESSES] = { "limit-processes",
				    "More than %d processes ran at once; the rest were not profiled.",
				    COZ_MAX_PROCESSES },
	[COZ_TROUBLE_THREADS] = { "limit-threads",
				  "More than %d threads ran at once, or memory ran out; the rest were not profiled.",
				  COZ_MAX_THREADS },
	[COZ_TROUBLE_MODULES] = { "limit-modules",
				  "A process loaded more than %d libraries, or all together over 4,095; points in the rest were not counted.",
				  COZ_MAX_PROCESS_MODULES },
	[COZ_TROUBLE_POINTS] = { "limit-points",
				 "The macros name more than %d points; the rest were not counted.",
				 COZ_MAX_MACRO_POINTS },
	[COZ_TROUBLE_DEPTH] = { "limit-depth",
				"Some stacks were over %d frames deep; their outer callers were not credited.",
				COZ_MAX_FRAMES },
	[COZ_TROUBLE_REFUSALS] = { "limit-refusals",
				   "More than %d patches could not be applied; the rest of those points were not counted.",
				   COZ_MAX_REFUSALS },
	[COZ_TROUBLE_HOOKS] = { "limit-hooks",
				"The libraries import over %d functions that wait; the rest were not seen.",
				COZ_MAX_HOOKS },
	[COZ_TROUBLE_ENVIRONMENT] = { "environment-cleared",
				      "A program was started without COZ_SESSION or LD_PRELOAD, so it was not profiled.\nLet those two variables through, or use `coz attach` on it.",
				      0 },
	[COZ_TROUBLE_TWICE] = { "loaded-twice",
				"A library was loaded twice at once; points in the second copy were not counted.\nLoad it from a copy of the file instead.",
				0 },
	[COZ_TROUBLE_TAPS] = { "unseen-waits",
			       "Some of the program's waits could not be patched, so who ends them is a guess, and gains across them may be off.\nIf you can, link it dynamically against glibc.",
			       0 },
	[COZ_TROUBLE_TRACING] = { "not-traced",
				  "A static, musl or Go program was not profiled after an exec, as coz could not trace it: a debugger had it, or ptrace is denied.\nUnder GDB, name that program itself. Else see `coz doctor`.",
				  0 },
	[COZ_TROUBLE_SECCOMP] = { "seccomp",
				  "A process set a seccomp filter that would kill it for a system call of coz's, so it was not profiled from then on.\nTurn its sandbox off, or allow the calls that coz(1) lists.",
				  0 },
	[COZ_TROUBLE_ADDRESS_SPACE] = { "limit-address-space",
					"A process ran under a limit on its address space, of which coz takes up to 100 MB, and 0.5 MB for each thread.\nIf it ran out of memory, raise `ulimit -v` by that much.",
					0 },
	[COZ_TROUBLE_METHODS] = { "limit-methods",
				  "Samples met about %d Java methods, or a JVM had over 262,144 classes; time in the rest went to their callers.",
				  COZ_MAX_METHODS },
	[COZ_TROUBLE_COARSE_LINES] = { "coarse-lines",
				       "Much of the time was in Java code that was compiled before the attach, and that was not compiled again. There, time may go to a line nearby or to a caller.\nAllow a --max-slowdown of 1.5 or more, or start the program with `coz run`.",
				       0 },
	[COZ_TROUBLE_TIMER] = { "limit-timers",
				"Some threads got no CPU timer and were not sampled.\nRaise `ulimit -i`.",
				0 },
};

void warn_of_limits(struct session *session)
{
	const struct rings *rings = &session->rings;

	for (int i = 0; i < COZ_TROUBLES; i++) {
		const char *message = limits[i].message, *number = strstr(message, "%d");

		if (session->segment.shared->troubles[i] == session->troubles_at_begin[i])
			continue;
		if (number)
			record_warning(&session->recorder, limits[i].code, "%.*s%s%s",
				       (int)(number - message), message,
				       count_format(limits[i].limit).text, number + 2);
		else
			record_warning(&session->recorder, limits[i].code, "%s", message);
	}
	if (rings->words_lost > rings->words_read / 10)
		record_warning(
			&session->recorder, "samples-lost",
			"About %.0f%% of the samples were lost while coz was busy.\nRun for longer.",
			100 * (double)rings->words_lost /
				(double)(rings->words_lost + rings->words_read));
	if (session->segment.plan->spin_count == COZ_MAX_SPINS)
		record_warning(
			&session->recorder, "limit-spins",
			"Spin loops were found at over %s addresses; the rest count as work.",
			count_format(COZ_MAX_SPINS).text);
	if (session->experiments.oversized)
		record_warning(&session->recorder, "limit-ranges",
			       "Code that was inlined in over %s places was not tested.",
			       count_format(COZ_MAX_RANGES).text);
}
