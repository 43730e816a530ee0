#include "lib/profile/read_slices.h"

static void read_threads(struct run *run, struct record *record)
{
	const char *at = record_text(record, "threads");

	for (char separator = at && *at; separator && !record->error;) {
		uint64_t parts[1 + ACTIVITIES];
		struct slice_thread thread = { .slice = run->slices.list.count - 1 };

		record_take_parts(record, &at, &separator, parts, COUNT_OF(parts));
		if (!record_knows(record, "thread", parts[0], run->sampled.threads.count))
			return;
		thread.kind = run->sampled.threads.items[parts[0]].kind;
		memcpy(thread.times, parts + 1, sizeof thread.times);
		PUSH(&run->slices.threads, thread);
	}
}

void read_slice(struct run *run, struct record *record)
{
	struct run_slices *slices = &run->slices;
	const struct slice slice = { record_count(record, "until", REQUIRED),
				     record_count(record, "length", REQUIRED),
				     record_count(record, "sampled", OPTIONAL),
				     record_count(record, "watched", OPTIONAL),
				     record_count(record, "warm-up", OPTIONAL) };

	slices->is_repeated = slices->list.count &&
			      slice.until <= slices->list.items[slices->list.count - 1].until;
	if (record->error || slices->is_repeated)
		return;
	PUSH(&slices->list, slice);
	read_threads(run, record);
}

void read_slice_point(struct run *run, struct record *record, const struct point *point,
		      struct bin_range latencies)
{
	struct run_slices *slices = &run->slices;
	const uint64_t visits = record_count(record, "visits", REQUIRED);

	if (slices->list.count == 0 && !record->error)
		record->error = error_new("a point with no slice above it");
	if (!record->error && !slices->is_repeated)
		PUSH(&slices->points, (struct slice_point){ slices->list.count - 1, point->index,
							    visits, latencies });
}
