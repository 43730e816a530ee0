/* Takes a node's records into the director's run. A node numbers things from 0, so each id changes.
 */
#ifndef COZ_MERGE_H
#define COZ_MERGE_H

#include "lib/control/recorder.h"

enum numbered { THREAD_IDS, STAGE_IDS, FRAME_IDS, SITE_IDS, STACK_IDS, KINDS_OF_ID };

/* What one node has sent. Set `service` and zero the rest. */
struct merged {
	const char *service;
	number_list ids[KINDS_OF_ID]; /* ours, by the node's */
	size_t warnings;
	/* These are added up, and not written as they come. */
	struct run_totals totals;
	VECTOR(struct visits) points;
};

/* Cuts the text up. After an error, the records before it stand. */
MUST_CHECK struct error *merge_records(struct merged *merged, struct recorder *recorder,
				       char *text);
/* Frees what only further records would need. */
void merged_end(struct merged *merged);

#endif
