/* The near end of --on. It has coz run over there with our own arguments, and stands in for the
 * program here: its streams, its signals and its exit status. The profile is written here. */
#ifndef COZ_GATEWAY_H
#define COZ_GATEWAY_H

#include "lib/control/recorder.h"

struct errand {
	const struct options *options;
	char *const *arguments; /* from the subcommand on */
	const char *command;	/* what the profile calls the run */
	bool has_input;		/* the program may read ours */
	/* Each may come at any time. `status` is NULL before other text is written. */
	void (*show_status)(const char *status);
	void (*report)(const struct options *options, const struct recorder *recorder);
};

/* Gives the exit status of the coz over there. There may have been a report even if this fails. */
MUST_CHECK struct error *gateway_run(const struct errand *errand, int *status);

#endif
