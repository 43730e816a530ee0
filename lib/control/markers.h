/* The locations that the user named: points to count, and code to test. They
 * are looked for in each module as it appears. */
#ifndef COZ_MARKERS_H
#define COZ_MARKERS_H

#include "lib/control/counting.h"

struct marker {
	const struct point_request *request; /* NULL for code to test */
	bool only_narrows;		     /* it is a function of --under */
	uint8_t assumption;		     /* its bit, if it is one of --assume */
	struct search search;
	struct table functions; /* the names of those that it matched, by where they are declared */
	struct table searched;	/* the modules */
	const char *place;	/* the line really chosen, or the function */
	struct live_point *point;
	struct tally *tally;
	/* NULL unless JVMs have been asked for it. */
	const struct coz_java_finding *finding;
	struct coz_java_request java;
	size_t java_matches; /* how many have been taken in */
};

/* Set the pointers and zero the rest. */
struct markers {
	struct counting *counting;
	struct sites *sites;
	struct points *points;
	VECTOR(struct marker) list;
	uint64_t newest_jvm; /* its serial, or 0 if this run has met none */
	bool has_asked_jvms;
};

/* `debugged` is the process in which GDB's addresses hold, or NULL. */
MUST_CHECK struct error *markers_create(struct markers *markers, const struct options *options,
					const struct process *debugged);
/* Looks in the process's modules, and starts counting there. */
MUST_CHECK struct error *markers_apply(struct markers *markers, struct process *process);
/* Fails for a location that neither this process nor anything it may load can have. */
MUST_CHECK struct error *markers_check(struct markers *markers, const struct process *process);
/* Takes in what JVMs have found. */
void markers_update(struct markers *markers);
/* For one that has not been found. */
MUST_CHECK struct error *marker_explain_failure(const struct markers *markers,
						const struct marker *marker);
void markers_clear(struct markers *markers);

#endif
