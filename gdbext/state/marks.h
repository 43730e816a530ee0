/* The breakpoints that coz has taken over: points, and code to test. */
#ifndef COZ_GDBEXT_MARKS_H
#define COZ_GDBEXT_MARKS_H

#include "gdbext/gdb/tables.h"

struct mark {
	struct mark *next;
	int number;
	bool is_ours; /* coz made the breakpoint, so giving it back deletes it */
	/* The command that made it: progress, begin, end, line or function. */
	const char *kind, *name, *location;
	const char *key; /* "" if it has none */
	char text[];	 /* holds those four */
};

const struct mark *first_mark(void);
bool mark_is_point(const struct mark *mark);

void marks_add(int number, bool is_ours, const char *kind, const char *name, const char *location,
	       const char *key);
/* Forgets marks whose breakpoints the user has deleted. */
void marks_prune(const char *breakpoints);
/* Number 0 stands for all. Returns whether there was any. */
bool marks_give_back(int number);
/* Adds each mark to a request, with its addresses. False if the command has failed. */
bool marks_describe(const char *breakpoints, const char *const *bytecodes, size_t count,
		    struct words *request);
/* Captures the bytecode of each condition, for marks_describe(). */
void marks_compile(const char *breakpoints);

bool is_point_kind(const char *kind);
/* Fails the command, and returns true, if the breakpoint would not count every visit. */
bool refuse_selective(const struct breakpoint *breakpoint);
bool needs_compiling(const char *kind, const struct breakpoint *breakpoint);
/* GDB ends the command with its own reason if it cannot. */
void capture_bytecode(const char *location, const struct breakpoint *breakpoint);

#endif
