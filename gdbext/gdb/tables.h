/* Reads what GDB prints about breakpoints and the inferior. */
#ifndef COZ_GDBEXT_TABLES_H
#define COZ_GDBEXT_TABLES_H

#include "gdbext/gdb/scratch.h"

struct breakpoint {
	int number;
	bool is_code;	       /* not a watchpoint or a catchpoint */
	int code_index;	       /* how many such came before it */
	int locations;	       /* 0 while it is pending */
	const char *addresses; /* in hexadecimal, with spaces between */
	const char *place;     /* FILE:LINE of the first location, or "" */
	const char *condition; /* or "" */
	const char *function;  /* of the first location, with no parameters, or "" */
	bool is_selective;     /* it has a thread or an ignore count */
	bool has_commands;
};

void capture_breakpoints(void);
/* Number 0 asks for the newest. */
bool find_breakpoint(const char *table, int number, struct breakpoint *found);
bool has_enabled_breakpoint(const char *table);
/* One of the user's at which GDB stops and may go on by itself, or 0. */
int find_passing_breakpoint(const char *table);
/* From `info program`, or 0. */
int stopping_breakpoint(const char *reason);
/* Of the first word of a row's type. Such a type has a second. */
bool is_hardware_type(const char *word);
/* Whether there is a hardware watchpoint or breakpoint, even a disabled one. */
bool uses_debug_registers(const char *table);
/* Whether an enabled breakpoint lies at one of them. */
bool stops_at_any(const char *table, const char *addresses);
/* The number of the breakpoint of that disposition whose row holds `text`, or NULL. */
const char *find_own_breakpoint(const char *table, const char *disposition, const char *text);
/* The location as it was typed, from what `save breakpoints` wrote. */
const char *typed_location(const char *saved, const struct breakpoint *breakpoint);

/* From `info threads`: for each thread "*" or "", its number and its id in the kernel. */
enum { THREAD_MARK, THREAD_NUMBER, THREAD_ID, THREAD_WORDS };
struct words read_threads(const char *table);

struct inferior {
	int pid; /* 0 if it is not running */
	const char *program, *connection;
};

void capture_inferior(void);
struct inferior read_inferior(const char *table);

/* Whether the process has the runtime now; an exec takes an injected one away. */
void capture_runtime(void);
bool has_runtime(const char *captured);

#endif
