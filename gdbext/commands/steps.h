/* The first step of each command, and the later ones. */
#ifndef COZ_GDBEXT_STEPS_H
#define COZ_GDBEXT_STEPS_H

#include "gdbext/gdb/scratch.h"

/* `input` holds the step's name, then its captures. A command's one capture is
 * its arguments. */
typedef void step_function(const struct words *input);

/* One line for each file. */
step_function start_marking, step_mark_find, step_mark_compiled, step_mark_name;
step_function start_delete, step_delete;
step_function start_speedup, start_scope, start_output, start_set, start_reset;
step_function start_save, step_save_write;
step_function start_run, step_run_inspect, step_run_begin, step_run_continue, step_run_end;
step_function step_launch_run, step_launch_check;
step_function step_inject_look, step_inject_choose, step_inject_load, step_inject_tidy,
	step_inject_check;
step_function step_release_unpatch, step_release_call, step_release_finish, step_release_detached;
step_function step_detour_launched, step_detour_check;
step_function step_handover_load, step_handover_check;
step_function start_start, start_stop, start_event, step_start_arm, step_disarm_next_run,
	step_start_rearm, step_start_flush, step_start_exiting;
step_function start_track, step_track_switch, step_track_ready, step_track_stop;
step_function start_annotate, step_annotate_located;
step_function start_view, step_view_flush, step_view, start_info, step_info, start_threads,
	step_threads;

#endif
