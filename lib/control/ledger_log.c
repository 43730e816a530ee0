#include "lib/control/ledger_log.h"

#include <inttypes.h>
#include <stdlib.h>

#define TRACE_VARIABLE "COZ_TRACE"

struct error *ledger_log_open(struct ledger_log *log, const struct segment *segment)
{
	const char *path = getenv(TRACE_VARIABLE);

	if (!path || !*path)
		return NULL;
	if (!(log->out = fopen(path, "ae")))
		return error_advise(error_from_errno("cannot write the trace %s", path),
				    "Unset " TRACE_VARIABLE ", or name another file.");
	segment->plan->is_traced = true;
	fputs("time\tthread\tcore\tevent\tamount\tpaid\n", log->out);
	return NULL;
}

void ledger_log_drain(struct ledger_log *log, const struct segment *segment)
{
	static const char *const names[COZ_EVENT_KINDS] = { "earned", "queued",	 "woken",  "spun",
							    "paused", "excused", "unwound" };
	const struct coz_trace *ring = &segment->shared->trace;
	const uint64_t count = log->out ? ring->count : 0;

	if (count - log->read > COZ_TRACE_EVENTS) {
		fprintf(log->out, "# %" PRIu64 " lost\n", count - COZ_TRACE_EVENTS - log->read);
		log->read = count - COZ_TRACE_EVENTS;
	}
	for (; log->read != count; log->read++) {
		const struct coz_event event = ring->events[log->read % COZ_TRACE_EVENTS];

		fprintf(log->out, "%" PRIu64 "\t%u\t%u\t%s\t%" PRIu64 "\t%" PRIu64 "\n", event.time,
			event.thread, event.core, names[event.kind % COZ_EVENT_KINDS], event.amount,
			event.paid);
	}
}

void ledger_log_close(struct ledger_log *log)
{
	if (log->out)
		fclose(log->out);
}
