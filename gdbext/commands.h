/* The commands, and the later steps of each. */
#ifndef COZ_GDBEXT_COMMANDS_H
#define COZ_GDBEXT_COMMANDS_H

#include "gdbext/scratch.h"

/* With no input, defines the commands. */
void commands_take_step(struct words input);

const char *plugin_path(void);

/* `input` holds the step's name, then its captures. A command's one capture is
 * its arguments. */
typedef void step_function(const struct words *input);

/* marks.c */
step_function start_marking, step_mark_find, step_mark_compiled, step_mark_name, start_delete,
	step_delete;
/* settings.c */
step_function start_speedup, start_scope, start_output, start_set, start_reset;
/* run.c */
step_function start_run, step_run_inspect, step_run_launch, step_run_started, step_run_begin,
	step_run_continue, step_run_end;
/* Undoes what a launch set, also if an error cut it short. */
void run_restore_environment(void);
/* views.c */
step_function start_view, step_view, start_info, step_info;

#endif
