/* Gets each spot counted in each process: by a patch, else by a hardware
 * breakpoint, else by a trap, else by GDB's breakpoint. */
#ifndef COZ_COUNTING_H
#define COZ_COUNTING_H

#include "lib/control/patcher.h"
#include "lib/control/processes.h"
#include "lib/control/sites.h"

/* What stands in for a spot's patch in one process and its later offspring. */
struct stand_in {
	const struct spot *spot;
	int event; /* a hardware breakpoint on one thread, or -1 */
	uint64_t process, image, made;
};

/* One that GDB has to count, by a breakpoint of its own. */
struct gdb_count {
	const struct spot *spot;
	uint64_t address;
};

/* Set the pointers and `patcher.plan`, and zero the rest. */
struct counting {
	struct processes *processes;
	struct sites *sites;
	struct patcher patcher;
	enum mechanism cheapest;	/* none before it is tried */
	const struct process *debugged; /* only while a run begins */
	spot_list spots;
	struct table tapped; /* files, by their numbers */
	VECTOR(struct stand_in) stand_ins;
	VECTOR(struct gdb_count) gdb_counts;
};

/* Takes over its operations. */
void counting_add(struct counting *counting, struct spot spot);
/* Fails for a spot that nothing can count; the others are counted. */
MUST_CHECK struct error *counting_apply(struct counting *counting, struct process *process);
/* Frees what counted in processes that have ended. */
void counting_sweep(struct counting *counting);
/* Forgets the spots. Patches stay as they are. */
void counting_stop(struct counting *counting);

#endif
