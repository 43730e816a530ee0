/* The controller under GDB, which answers the plug-in's requests; see abi.h. */
#ifndef COZ_SERVER_H
#define COZ_SERVER_H

#include "cli/serve/messages.h"
#include "cli/status_line.h"
#include "lib/linux/launch.h"

/* Interrupts GDB once a process has run for long enough. */
struct alarm {
	uint64_t left; /* or 0 if it is off */
	uint64_t set, tended;
	pid_t pid; /* 0 on another machine, where all time counts */
};

struct server {
	struct session *session;
	struct text reply, data; /* what to show, and the words after it */
	struct status_line line;
	byte_buffer input;
	pid_t debugged;
	bool stops_program;
	bool awaits_debugger; /* a process has the runtime, and GDB is about to attach again */
	pid_t awaits_sigstop; /* one is on its way, for GDB to take */
	uint64_t next_look, last_traced;
	uint64_t continues_by; /* or else `continue` has failed */
	long switches;	       /* as last seen while waiting to stop the program */
	uint64_t stops;
	struct alarm alarm;
	struct error *failure;	    /* from between two requests */
	const char *remote_profile; /* on a remote target, the file that every run writes */
	uint64_t leaves;	    /* when a remote one is no longer needed, or 0 */
};

/* Pairs of an option and its value, and "point" with its six words, and "occupied" with any text
 * that holds addresses. */
MUST_CHECK struct error *read_settings(struct options *options, char *const *words, size_t count);

typedef struct error *request_function(struct server *server, char *const *words, size_t count);

/* checks.c */
request_function check_option, check_location, check_condition, prepare_launch, append_profile;
/* runs.c */
request_function begin_run, end_run, unpatch, note_interruption, note_slowing, note_earlier_slowing,
	flush_run, list_points;
/* moments.c */
request_function tell_status, take_over, choose_moment, list_usable, set_alarm, explain_outcome,
	release_rest;
/* detour.c */
request_function plan_detour;
/* threads.c */
request_function list_threads;

/* Ends the run, if there is one. */
void stop_recording(struct server *server);
/* Does what is due between requests. */
void tend_run(struct server *server);
void tend_attached(struct server *server);
/* A profiled process that a debugger holds, or 0. */
pid_t find_traced(struct server *server);

#endif
