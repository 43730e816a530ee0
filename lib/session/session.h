/* The one engine behind `coz run`, `coz attach` and the GDB commands. A front end creates it,
 * begins a run, starts or attaches to the program, and follows it. */
#ifndef COZ_SESSION_H
#define COZ_SESSION_H

#include "lib/control/markers.h"
#include "lib/control/threads.h"
#include "lib/link/messages.h"
#include "lib/session/stops.h"

struct session;

enum session_state {
	SESSION_IDLE,	  /* between runs */
	SESSION_STARTING, /* the program has not been seen yet */
	SESSION_RUNNING,
};

/* `ticket` is NULL, unless a process is already waiting with one. */
MUST_CHECK struct error *session_create(bool under_gdb, const char *ticket,
					struct session **session);
void session_destroy(struct session *session);
enum session_state session_state(const struct session *session);

/* On the machine that --on has reached: the records go over that socket, and to no file. The second
 * returns whether there is a gateway. */
void session_serve_gateway(struct session *session, int channel, uint32_t number);
bool session_tell_gateway(struct session *session, enum message_kind kind, const char *text);

/* launch_prepare(), such that each signal also gives the front end a turn. */
void session_catch_signals(struct session *session, const int *numbers,
			   void (*handler)(const siginfo_t *));
MUST_CHECK struct error *session_launch(struct session *session, const char *path,
					char *const *arguments, pid_t *pid);
/* Readies a running process for the runtime, and gives the path by which it can load that. */
MUST_CHECK struct error *session_reach(struct session *session, pid_t pid, const char **library);
MUST_CHECK struct error *session_attach(struct session *session, pid_t pid);
/* Leaves each attached process that no debugger holds as it was. */
MUST_CHECK struct error *session_release(struct session *session);

/* Takes over `*options`. `present` is a process that is there already, in which any addresses from
 * GDB hold, or 0 if the program is yet to start. */
MUST_CHECK struct error *session_begin_run(struct session *session, struct options *options,
					   const char *command, pid_t present);
/* Brings the file up to date in the middle of a run. */
void session_flush(struct session *session);
/* Writes the totals, and why there are no results if there are none. The error is that of a write
 * which failed during the run. */
MUST_CHECK struct error *session_end_run(struct session *session);

/* Says why the run is about to end early, in case it has too little to show. Returns whether it
 * got past its first visit. */
bool session_note_interruption(struct session *session, const char *reason);

enum next_turn { NO_MORE_TURNS, TURN_WHEN_DUE, TURN_SOON };

/* Does the session's work, and gives the front end a turn whenever it wakes. Fails on a location
 * that can never be found; the program is then still held. */
MUST_CHECK struct error *session_follow(struct session *session,
					enum next_turn (*take_turn)(void *front_end),
					void *front_end);
/* Call it before we stop along with the program. */
void session_suspend(struct session *session);
/* Whether --duration or --until-settled has been met. */
bool session_is_done(const struct session *session);

/* Whether the link to its director or gateway has ended, and with it all profiling. */
bool session_has_stood_down(const struct session *session);

/* The --load command starts by itself. A front end that reaps any child must tell of each. */
void session_note_exit(struct session *session, pid_t child, int status);
bool session_load_is_over(const struct session *session);
void session_stop_load(struct session *session);

/* Around each execution of the program. */
void session_expect_execution(struct session *session);
void session_finish_execution(struct session *session, int wait_status);

/* Whether the process has a JVM, or is about to start one. A dotted name may be a mere typo. */
bool session_expects_jvm(struct session *session, const struct process *process);

/* How long the program has run in this run, less its stops. */
uint64_t session_elapsed(const struct session *session);
/* One line about the run so far. The caller frees it. */
char *session_status(const struct session *session);
/* Something to show at once, or NULL. The caller frees it. */
struct error *session_take_notice(struct session *session);

/* What to report once the run has ended. NULL if that is for another coz to do. */
const struct recorder *session_result(const struct session *session);

/* The parts that front ends show, or that a debugger works on. */
const struct options *session_options(const struct session *session);
const struct markers *session_markers(const struct session *session);
struct recorder *session_recorder(struct session *session);
struct processes *session_processes(struct session *session);
struct threads *session_threads(struct session *session);
struct points *session_points(struct session *session);
struct counting *session_counting(struct session *session);
const struct stops *session_stops(const struct session *session);

#endif
