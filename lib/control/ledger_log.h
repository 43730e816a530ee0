/* Writes each payment of virtual time to the file that COZ_TRACE names, to find faults by. */
#ifndef COZ_LEDGER_LOG_H
#define COZ_LEDGER_LOG_H

#include "lib/control/segment.h"

#include <stdio.h>

/* Starts zeroed. */
struct ledger_log {
	FILE *out;
	uint64_t read;
};

MUST_CHECK struct error *ledger_log_open(struct ledger_log *log, const struct segment *segment);
void ledger_log_drain(struct ledger_log *log, const struct segment *segment);
void ledger_log_close(struct ledger_log *log);

#endif
