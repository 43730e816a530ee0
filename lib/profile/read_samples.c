#include "lib/profile/read_samples.h"

/* Far above the 256 frames that the runtime unwinds, and the 64 levels of inlining in each. */
enum { LONGEST_LIST = 1024 };

/* A file that is read twice repeats its ids. */
static bool is_new(struct record *record, const char *what, size_t count)
{
	const uint64_t id = record_count(record, "id", REQUIRED);

	return id >= count && (id == count || record_knows(record, what, count, count)) &&
	       !record->error;
}

/* Appends them, and returns how many there are. */
static uint32_t read_ids(struct record *record, const char *key, const char *what, size_t known,
			 number_list *list)
{
	const char *at = record_text(record, key);
	uint32_t count = 0;

	for (char separator = at && *at; separator && !record->error; count++) {
		const uint64_t id = record_take_number(record, &at, &separator);

		if (record_knows(record, what, id, known) && count == LONGEST_LIST)
			record->error = error_new("more than %d %s", LONGEST_LIST, key);
		PUSH(list, id);
	}
	return count;
}

const struct thread_kind *read_thread_id(const struct run *run, struct record *record,
					 const char *key, enum presence presence)
{
	const uint64_t id = record_count(record, key, presence);

	return record_text(record, key) &&
			       record_knows(record, "thread", id, run->sampled.threads.count) ?
		       run->sampled.threads.items[id].kind :
		       NULL;
}

const struct stage *read_stage_id(const struct run *run, struct record *record)
{
	const uint64_t id = record_count(record, "stage", REQUIRED);

	return record_knows(record, "stage", id, run->sampled.stages.count) ?
		       run->sampled.stages.items[id] :
		       NULL;
}

static void read_thread(struct profile *profile, struct run *run, struct record *record)
{
	const struct thread_kind like = { record_name(record, "program", REQUIRED),
					  record_name(record, "entry", REQUIRED),
					  record_name(record, "name", OPTIONAL),
					  record_count(record, "load", OPTIONAL),
					  .is_pool = record_count(record, "pool", OPTIONAL),
					  .service = record_name(record, "service", OPTIONAL),
					  .is_goroutine =
						  record_count(record, "goroutine", OPTIONAL) };
	const uint64_t count = record_count(record, "count", OPTIONAL);

	if (is_new(record, "thread", run->sampled.threads.count))
		PUSH(&run->sampled.threads,
		     (struct run_thread){ profile_thread(profile, like), 0 });
	if (!record->error)
		run->sampled.threads.items[record_count(record, "id", REQUIRED)].count = count;
}

static void read_stage(struct profile *profile, struct run *run, struct record *record)
{
	const char *activity = record_name(record, "activity", REQUIRED) ?: "";
	const struct stage like = { read_thread_id(run, record, "thread", REQUIRED),
				    activity_named(activity), record_name(record, "step", OPTIONAL),
				    record_name(record, "location", OPTIONAL),
				    .waker = read_thread_id(run, record, "waker", OPTIONAL) };

	if (like.activity == ACTIVITIES && !record->error)
		record->error = error_new("\"%.40s\" is not an activity", activity);
	if (is_new(record, "stage", run->sampled.stages.count))
		PUSH(&run->sampled.stages, profile_stage(profile, like));
}

static void read_frame(struct profile *profile, struct run *run, struct record *record)
{
	const char *function = record_name(record, "selects", OPTIONAL);
	struct frame frame = { record_name(record, "location", OPTIONAL),
			       record_name(record, "function", REQUIRED),
			       record_name(record, "declared", OPTIONAL),
			       .line_text = record_count(record, "text", OPTIONAL),
			       .function_text = record_count(record, "declared-text", OPTIONAL) };
	const enum subject_kind only = subject_kind_named(record_text(record, "scope") ?: "");
	const bool in_scope = record_text(record, "scope");

	if (!is_new(record, "frame", run->sampled.frames.count))
		return;
	function = function ?: frame.declared;
	if (in_scope && only != SUBJECT_FUNCTION && frame.location)
		frame.line = profile_subject(profile, frame.location, frame.name, SUBJECT_LINE);
	if (in_scope && only != SUBJECT_LINE && function)
		frame.function = profile_subject(profile, function, frame.name, SUBJECT_FUNCTION);
	PUSH(&run->sampled.frames, frame);
}

static void read_site(struct profile *profile, struct run *run, struct record *record)
{
	struct run_samples *samples = &run->sampled;
	struct site site = { record_name(record, "module", REQUIRED),
			     record_count(record, "address", REQUIRED),
			     record_name(record, "symbol", OPTIONAL),
			     .first_frame = samples->site_frames.count };

	(void)profile;
	if (!is_new(record, "site", samples->sites.count))
		return;
	site.frame_count =
		read_ids(record, "frames", "frame", samples->frames.count, &samples->site_frames);
	if (site.frame_count == 0)
		record->error = error_new("this site has no \"frames\"");
	if (!record->error)
		PUSH(&samples->sites, site);
}

static void read_stack(struct profile *profile, struct run *run, struct record *record)
{
	struct run_samples *samples = &run->sampled;
	struct stack stack = { read_stage_id(run, record),
			       .first_site = samples->stack_sites.count };

	(void)profile;
	if (!is_new(record, "stack", samples->stacks.count))
		return;
	stack.depth =
		read_ids(record, "sites", "site", samples->sites.count, &samples->stack_sites);
	if (!record->error)
		PUSH(&samples->stacks, stack);
}

static void read_times(struct profile *profile, struct run *run, struct record *record)
{
	enum { ID, SAMPLES, TIME, MEASURED, CALM, KERNEL, PARTS };
	const char *at = record_text(record, "stacks");

	(void)profile;
	for (char separator = at && *at; separator && !record->error;) {
		uint64_t parts[PARTS];

		record_take_parts(record, &at, &separator, parts, PARTS);
		if (record_knows(record, "stack", parts[ID], run->sampled.stacks.count))
			run->sampled.stacks.items[parts[ID]].amounts =
				(struct amounts){ parts[SAMPLES], parts[TIME], parts[MEASURED],
						  parts[CALM], parts[KERNEL] };
	}
}

bool read_sampled(struct profile *profile, struct run *run, const char *about,
		  struct record *record)
{
	static const struct {
		const char *about;
		void (*read)(struct profile *, struct run *, struct record *);
	} readers[] = {
		{ "stack", read_stack }, { "site", read_site },	  { "frame", read_frame },
		{ "times", read_times }, { "stage", read_stage }, { "thread", read_thread },
	};

	for (size_t i = 0; i < COUNT_OF(readers); i++) {
		if (strcmp(about, readers[i].about) == 0) {
			readers[i].read(profile, run, record);
			return true;
		}
	}
	return false;
}
