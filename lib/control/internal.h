/* What the parts of the controller share. */
#ifndef COZ_INTERNAL_H
#define COZ_INTERNAL_H

#include "lib/control/controller.h"

#define NAME_A_POINT \
	"Name a place that is passed once for each unit of work: `-p FUNCTION` or `-p FILE:LINE`"
#define NO_POINT_REMEDY \
	NAME_A_POINT ", in GDB `coz progress`. For a short program use --end-to-end --repeat 20."

/* Keeps the first notice that the front end has not taken. It may be NULL. */
void controller_notify(struct controller *controller, struct error *notice);
void controller_write_totals(struct controller *controller);

/* Records why the run fell short, if it did. */
void controller_diagnose(struct controller *controller);
/* What is sure to go wrong with the process that has just started, if anything. */
MUST_CHECK struct error *controller_foresee(struct controller *controller,
					    const struct process *process);

/* Fails if the process can never have a point. GDB has no reason to run it then. */
MUST_CHECK struct error *controller_require_point(struct controller *controller,
						  const struct process *process);

#endif
