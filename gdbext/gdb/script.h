/* The conversation with GDB.
 *
 * The plug-in cannot call GDB. It writes a script, which GDB runs on return.
 * The script can capture the output of commands and ask for another call, so a
 * command is a chain of steps. Each step gets what the last one captured.
 */
#ifndef COZ_GDBEXT_SCRIPT_H
#define COZ_GDBEXT_SCRIPT_H

#include "gdbext/gdb/scratch.h"

/* False if GDB's descriptors leave no room for ours. */
bool script_open(const char *plugin_path);
/* Tells the commands whether there is a reader of ours to unload first. */
void script_set_loaded(bool is_loaded);

/* The name of the step to take, then each capture. Empties the input. */
struct words script_take_input(void);
void script_begin(void);
void script_finish(void);
/* Drops what this step has emitted so far. */
void script_discard(void);
/* While it is on, fail() only shows its text. */
void script_forgive(bool forgives);

/* One line for GDB to run. Line breaks in it are replaced. */
PRINTF_LIKE(1) void emit(const char *format, ...);
/* Runs it with its output hidden. */
PRINTF_LIKE(1) void emit_quietly(const char *format, ...);
/* Sets a breakpoint that stops without a word. Leaves its number in $_coz_newest. */
void emit_silent_breakpoint(const char *command, const char *actions);
/* Shows text as it is. */
PRINTF_LIKE(1) void show(const char *format, ...);
/* Shows text, and makes the command fail. */
PRINTF_LIKE(1) void fail(const char *format, ...);
/* It gives that text as its error. In a GDB without Python it is not defined, and so fails too. */
#define FAILING_COMMAND "coz-failed-as-said-above"
void define_failing(void);

/* Has `step` called once the script has run. Captures follow it, in order. */
void continue_with(const char *step);
/* Only names the step, for a body that makes the call itself. */
void emit_step_name(const char *step);
bool script_continues(void);
PRINTF_LIKE(1) void capture(const char *format, ...);
/* Hands text on to the next step, as if it were a capture. */
void pass_on(const char *text);

/* While it is on, text goes straight to the standard output. */
void script_bypass(bool bypasses);

/* A file that GDB may write, and its text afterwards, which empties it. */
const char *spare_file_path(void);
const char *spare_file_text(void);
const char *spare_file_take(size_t *size);
/* Returns where in it the bytes went, or -1. */
long spare_file_append(const void *bytes, size_t size);

/* Lines emitted between these run as C, with their output hidden. Eight times in a step at most.
 * `prefix` goes before the command that runs them, as in "thread apply 2 -s". */
void aside_begin(void);
void aside_finish(const char *prefix);
/* Or their output is one capture. */
void aside_capture(void);

/* Of the script that calls the plug-in, and of one that a shell may write. */
int script_reload_descriptor(void);
int script_arguments_descriptor(void);

#endif
