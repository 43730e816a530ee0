/* Our part of GDB's hooks. They are the user's too, whose own lines stay as they are. */
#ifndef COZ_GDBEXT_HOOKS_H
#define COZ_GDBEXT_HOOKS_H

/* What the next step needs for hook_set(). */
void capture_hooks(void);

/* Puts `lines` at the front of a hook such as hook-stop, in place of any that we put there before.
 */
void hook_set(const char *captured, const char *name, const char *lines);

/* hook-stop has a part for each of these, which is set by itself. */
enum stop_hook_part { FOR_PROFILING, FOR_TRACKING, STOP_HOOK_PARTS };
void stop_hook_set(const char *captured, enum stop_hook_part part, const char *lines);

#endif
