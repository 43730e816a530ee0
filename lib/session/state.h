/* What the files of this folder share. */
#ifndef COZ_SESSION_STATE_H
#define COZ_SESSION_STATE_H

#include "lib/control/experiments.h"
#include "lib/control/ledger_log.h"
#include "lib/control/rings.h"
#include "lib/control/slicer.h"
#include "lib/director/director.h"
#include "lib/session/load.h"
#include "lib/session/session.h"
#include "lib/session/strays.h"
#include "lib/session/uplink.h"
#include "lib/session/warm_up.h"

struct session {
	enum session_state state;
	struct options options;
	struct segment segment;
	struct processes processes;
	struct threads threads;
	struct code code;
	struct sites sites;
	struct kinds kinds;
	struct collector collector;
	struct rings rings;
	struct points points;
	struct counting counting;
	struct markers markers;
	struct experiments experiments;
	struct director director;
	struct slicer slicer;
	struct ledger_log ledger_log;
	struct recorder recorder;
	struct stops stops;
	struct load load;
	struct strays strays;
	struct uplink uplink;
	struct member member;
	pid_list attached;

	/* With --end-to-end, the next process starts an experiment. */
	struct {
		bool is_awaited, is_baseline, has_succeeded;
		uint64_t failures;
		int failure; /* the last, as waitpid gives it */
	} execution;
	struct java_run {
		struct warm_up warm_up;
		uint64_t settled; /* when a JVM last started or was warming up */
		bool has_told;	  /* of a location in doubt */
	} java;
	struct quota_groups quota_groups;
	struct cpu_quota quota, tight_quota; /* as last read, and as it last ran out */
	const char *interruption;	     /* what has cut the run short, or NULL */
	uint32_t rings_heard;
	uint64_t next_tick, next_sweep, next_totals, next_counts;
	uint64_t troubles_at_begin[COZ_TROUBLES];
	VECTOR(struct error *) notices;
	bool has_stood_down;
};

#define NAME_A_POINT \
	"Name a place that is passed once for each unit of work: `-p FUNCTION` or `-p FILE:LINE`"
#define NO_POINT_REMEDY \
	NAME_A_POINT ", in GDB `coz progress`. For a short program use --end-to-end --repeat 20."

/* Keeps it for the front end. It may be NULL. */
void session_notify(struct session *session, struct error *notice);
/* Nobody will hear of the run any more, so the program is left in peace until it ends. */
void session_stand_down(struct session *session);
/* Lets the process's files be found, and names its service, if it is one of several that were
 * attached. */
void session_tell_apart(struct session *session, const struct process *process);
void record_attached_services(struct session *session);
void session_set_period(struct session *session);
/* Whether the run is past its start, so that experiments may begin. */
bool session_has_waited(const struct session *session);
void session_write_totals(struct session *session);
void session_tend_java(struct session *session);

/* A session that directs itself. The second returns when to come back. */
void steering_review(struct session *session);
uint64_t steering_advance(struct session *session, uint64_t now);
void steering_begin_whole_run(struct session *session, bool is_baseline);
void steering_end_whole_run(struct session *session);

/* Records why the run fell short, if it did. */
void session_diagnose(struct session *session);
void warn_of_lone_rank(struct session *session);
void warn_of_unseen(struct session *session);
void warn_of_requests(struct session *session);
void warn_of_limits(struct session *session);
void warn_of_jvm(struct session *session);
/* These two return whether they had a reason to give. */
bool warn_of_java_point(struct session *session, const struct live_point *point);
bool warn_of_warm_up(struct session *session);
/* What is sure to go wrong with the process that has just started, if anything. */
MUST_CHECK struct error *session_foresee(struct session *session, const struct process *process);

/* Fails if the process can never have a point. GDB has no reason to run it then. */
MUST_CHECK struct error *session_require_point(struct session *session,
					       const struct process *process);

#endif
