/* The bodies of the commands that we define in GDB. Each calls the plug-in, and runs its scripts.
 */
#ifndef COZ_GDBEXT_BODIES_H
#define COZ_GDBEXT_BODIES_H

/* The body of a user command that starts with `step`. */
void emit_command_body(const char *step);
/* Likewise, with exactly one argument. */
void emit_event_body(const char *step);
/* What the user typed, from the capture that such a body makes; NULL if it was spoilt. */
const char *typed_arguments(const char *captured);
/* A body for one step from hook-stop. After each line of a script, GDB runs the commands of the
 * breakpoint that it has stopped at, so this one runs no script if the step emits nothing. */
void emit_hook_body(const char *step, void (*capture_all)(void));

#endif
