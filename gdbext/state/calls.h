/* Calls into the program that cannot end the command, or leave a trace behind. */
#ifndef COZ_GDBEXT_CALLS_H
#define COZ_GDBEXT_CALLS_H

#include "gdbext/gdb/tables.h"

/* Keep the user's breakpoints, and signals, from cutting a call short, until
 * undo_emit(UNDO_SOON). A stop in another thread would leave the call hanging. */
void calls_prepare(const char *breakpoints);
void calls_pass_signals(const char *signal_table);

/* How many calls are under way, by what calls_capture_pending() gave. */
void calls_capture_pending(void);
size_t calls_count_pending(const char *captured);

/* A call ends with SIGSEGV and a breakpoint with SIGTRAP. If the thread blocks that signal, the
 * kernel takes the program's handler away. These give the numbers of the threads that are safe. */
void calls_capture_masks(const char *threads);
struct words calls_sturdy_threads(const char *captured);

/* After a call GDB puts every register back, and leaves the thread broken if it cannot. */
void calls_capture_writable(void);
bool calls_cannot_return(const char *captured);

enum call_manner {
	CALL_ALONE = 1,	   /* the other threads stay stopped */
	CALL_GIVES_UP = 2, /* a signal puts the thread back as it was */
};

/* Ends an aside, which then runs in that thread, up to its first error. */
void calls_finish(const char *thread, unsigned manner);

/* On detach, gdbserver passes on the signal that last stopped each thread, and a call ends
 * with SIGSEGV. Inside an aside that gives up, this makes the last one a SIGTRAP. */
void calls_emit_settling(const struct inferior *inferior);

#endif
