#include "lib/profile/interpret.h"

#include "lib/base/text.h"
#include "lib/profile/read_samples.h"
#include "lib/profile/read_slices.h"

#include <inttypes.h>
#include <sys/param.h>

/* Other profilers count samples alone, of about this length. */
#define FOREIGN_SAMPLE UINT64_C(1000000)
/* Past this, a number can only have wrapped below zero. */
#define WRAPPED (UINT64_C(1) << 62)

static struct error *read_startup(struct interpreter *interpreter, struct record *record)
{
	const uint64_t version = record_count(record, "version", OPTIONAL);

	interpreter->run->started = record_count(record, "time", OPTIONAL);
	interpreter->run->command = record_name(record, "command", OPTIONAL);
	interpreter->run->is_times_only = record_count(record, "times-only", OPTIONAL);
	interpreter->run->has_searched = record_count(record, "search", OPTIONAL);
	interpreter->run->scope = record_count(record, "scope", OPTIONAL);
	interpreter->run->version = interpreter->run->id ? version : 0;
	if (version > PROFILE_VERSION && interpreter->run->id)
		return error_advise(error_new("format %" PRIu64
					      " is newer than this coz, which reads %d",
					      version, PROFILE_VERSION),
				    "Install a newer gdb-coz.");
	return NULL;
}

static const struct subject *read_set(struct profile *profile, struct record *record)
{
	AUTO_FREE subject_list members = { 0 };

	for (int number = 1; number <= MOST_MEMBERS; number++) {
		AUTO_FREE char *location_key = text_format("member-%d", number);
		AUTO_FREE char *function_key = text_format("function-%d", number);
		AUTO_FREE char *unit_key = text_format("unit-%d", number);
		const char *location =
			record_name(record, location_key, number == 1 ? REQUIRED : OPTIONAL);

		if (!location)
			break;
		PUSH(&members,
		     profile_subject(profile, location, record_name(record, function_key, OPTIONAL),
				     record_text(record, unit_key) ? SUBJECT_FUNCTION :
								     SUBJECT_LINE));
	}
	return members.count ? profile_set(profile, &members) : NULL;
}

/* NULL if the record names a thread or a stage that its run does not have. */
static const struct subject *read_subject(struct interpreter *interpreter, struct record *record)
{
	const enum subject_kind unit = subject_kind_named(record_text(record, "unit") ?: "");
	const bool has_stages = interpreter->run->version >= 2;

	if (has_stages && unit == SUBJECT_SET)
		return read_set(interpreter->profile, record);
	if (has_stages && unit == SUBJECT_STAGE) {
		const struct stage *stage = read_stage_id(interpreter->run, record);

		return stage ? stage->subject : NULL;
	}

	const struct thread_kind *thread =
		has_stages ? read_thread_id(interpreter->run, record, "thread",
					    unit == SUBJECT_THREAD ? REQUIRED : OPTIONAL) :
			     NULL;

	if (record->error)
		return NULL;
	if (thread && unit == SUBJECT_THREAD)
		return thread->subject;

	const struct subject *code =
		profile_subject(interpreter->profile, record_name(record, "selected", REQUIRED),
				record_name(record, "function", OPTIONAL),
				unit == SUBJECT_FUNCTION ? unit : SUBJECT_LINE);

	return thread ? profile_path(interpreter->profile, code, thread) : code;
}

static struct error *read_experiment(struct interpreter *interpreter, struct record *record)
{
	struct profile *profile = interpreter->profile;

	record_name(record, "selected", REQUIRED);

	struct experiment experiment = {
		.run = interpreter->run->index,
		.execution = record_count(record, "execution", OPTIONAL),
		.first_measurement = profile->measurements.count,
		.speedup = record_real(record, "speedup", REQUIRED),
		.duration = record_count(record, "duration", REQUIRED),
		.selected_samples = record_count(record, "selected-samples", OPTIONAL),
		.selected_time = record_count(record, "selected-time", OPTIONAL),
		.delay = record_count(record, "delay", OPTIONAL),
		.credited = record_count(record, "credited", OPTIONAL),
		.paused = record_count(record, "paused", OPTIONAL),
	};

	interpreter->state = IN_DROPPED_EXPERIMENT;
	if (record->error)
		return NULL;
	if (experiment.speedup < 0 || experiment.speedup > 1)
		return error_new("the speedup %g is not between 0 and 1", experiment.speedup);
	if (experiment.duration >= WRAPPED) {
		profile->wrapped_experiments++;
		return NULL;
	}

	const struct subject *subject = read_subject(interpreter, record);

	if (!subject)
		return NULL;
	experiment.subject = subject->index;
	PUSH(&profile->experiments, experiment);
	interpreter->run->experiments++;
	interpreter->state = IN_EXPERIMENT;
	return NULL;
}

static struct error *add_measurement(struct interpreter *interpreter, struct record *record,
				     enum point_kind kind, struct measurement measurement)
{
	struct profile *profile = interpreter->profile;
	const char *name = record_name(record, "name", REQUIRED);

	measurement.is_aligned = record_count(record, "aligned", OPTIONAL);
	measurement.work = record_count(record, "work", OPTIONAL);
	measurement.team_work = record_count(record, "team-work", OPTIONAL) ?: measurement.work;
	if (interpreter->state == NO_EXPERIMENT)
		return error_new("a point with no experiment above it");
	if (record->error || interpreter->state != IN_EXPERIMENT || measurement.visits >= WRAPPED ||
	    measurement.departures >= WRAPPED)
		return NULL;

	const struct point *point = profile_point(profile, name, kind);

	measurement.point = point->index;
	PUSH(&profile->measurements, measurement);
	profile->experiments.items[profile->experiments.count - 1].measurement_count++;
	/* Other profilers count no visits outside experiments. */
	if (!interpreter->run->id)
		profile_visits(profile, interpreter->run, point)->visits += measurement.visits;
	return NULL;
}

static struct error *read_throughput(struct interpreter *interpreter, struct record *record)
{
	return add_measurement(
		interpreter, record, POINT_THROUGHPUT,
		(struct measurement){ .visits = record_count(record, "delta", REQUIRED) });
}

static struct bin_range read_histogram(struct profile *profile, struct record *record)
{
	struct bin_range range;

	if (!bins_parse(&profile->bins, record_text(record, "latencies") ?: "", &range) &&
	    !record->error)
		record->error = error_new("the field \"latencies\" is not a list of BIN:COUNT");
	return range;
}

static struct error *read_latency(struct interpreter *interpreter, struct record *record)
{
	const double in_flight = record_real(
		record, record_text(record, "in-flight") ? "in-flight" : "difference", REQUIRED);

	return add_measurement(
		interpreter, record, POINT_LATENCY,
		(struct measurement){
			.visits = record_count(record, "arrivals", REQUIRED),
			.departures = record_count(record, "departures", REQUIRED),
			.in_flight = in_flight > 0 && in_flight < WRAPPED ? in_flight : 0,
			.latencies = read_histogram(interpreter->profile, record),
		});
}

static struct error *read_usage(struct interpreter *interpreter, struct record *record,
				enum subject_kind kind)
{
	const char *location = record_name(record, "location", REQUIRED);
	const char *function = record_name(record, "function", OPTIONAL);
	struct usage usage = {
		.samples = record_count(record, "count", REQUIRED),
		.own = record_count(record, "own", OPTIONAL),
		.total = record_count(record, "total", OPTIONAL),
		.own_wait = record_count(record, "own-wait", OPTIONAL),
		.total_wait = record_count(record, "total-wait", OPTIONAL),
		.idle = record_count(record, "idle", OPTIONAL),
		.calm = record_count(record, "calm", OPTIONAL),
	};

	const uint32_t text = record_count(record, "text", OPTIONAL);

	/* From version 2 on these are only for Coz's tools: the stacks say more. */
	if (record->error || interpreter->run->version >= 2)
		return NULL;

	struct run_usage *entry =
		profile_usage(interpreter->profile, interpreter->run,
			      profile_subject(interpreter->profile, location, function, kind));

	if (!interpreter->run->id)
		usage.own = usage.total = usage.samples * FOREIGN_SAMPLE;
	entry->usage = usage;
	entry->text = text;
	return NULL;
}

static struct error *read_samples(struct interpreter *interpreter, struct record *record)
{
	return read_usage(interpreter, record, SUBJECT_LINE);
}

static void read_totals(struct run *run, struct record *record)
{
	run->duration = record_count(record, "time", OPTIONAL);
	run->calm_duration = record_count(record, "calm", OPTIONAL);
	run->unvisited = record_count(record, "unvisited", OPTIONAL);
	run->unsampled = record_count(record, "unsampled", OPTIONAL);
	run->handoffs = record_count(record, "hand-offs", OPTIONAL);
	run->samples = record_count(record, "samples", OPTIONAL);
	run->cpu = record_count(record, "cpu", OPTIONAL);
	run->idle_share = record_real(record, "idle-share", OPTIONAL);
	run->outside_share = record_real(record, "outside-share", OPTIONAL);
	run->stolen_share = record_real(record, "stolen-share", OPTIONAL);
}

/* NULL if the record has a fault. */
static const struct point *read_point(struct profile *profile, struct record *record)
{
	const char *name = record_name(record, "name", REQUIRED);
	const char *kind = record_name(record, "kind", REQUIRED);

	return record->error ? NULL :
			       profile_point(profile, name,
					     strcmp(kind, "latency") == 0 ? POINT_LATENCY :
									    POINT_THROUGHPUT);
}

static void read_visits(struct profile *profile, struct run *run, struct record *record)
{
	const uint64_t count = record_count(record, "visits", REQUIRED);
	const struct point *point = read_point(profile, record);

	if (!point)
		return;

	struct run_visits *visits = profile_visits(profile, run, point);

	visits->visits = count;
	visits->place = record_name(record, "location", OPTIONAL);
	visits->unmatched = record_count(record, "unmatched", OPTIONAL);
	visits->latencies = read_histogram(profile, record);
}

static void read_address(struct profile *profile, struct run *run, struct record *record)
{
	if (profile->skips_addresses)
		return;

	const char *module = record_name(record, "module", REQUIRED);
	const uint64_t address = record_count(record, "address", REQUIRED);

	if (record->error)
		return;

	struct run_address *entry = profile_address(profile, run, module, address);

	entry->location = record_name(record, "location", OPTIONAL);
	entry->function = record_name(record, "function", OPTIONAL);
	entry->symbol = record_name(record, "symbol", OPTIONAL) ?: entry->function;
	entry->declared = record_name(record, "declared", OPTIONAL);
	entry->samples += record_count(record, "count", REQUIRED);
	entry->time += record_count(record, "cpu", REQUIRED);
}

static void read_stack(struct profile *profile, struct run *run, struct record *record)
{
	if (profile->skips_stacks)
		return;

	const char *frames = record_name(record, "frames", REQUIRED);
	const uint64_t time = record_count(record, "cpu", REQUIRED);

	if (!record->error)
		profile_stack(profile, run, frames, record_name(record, "module", OPTIONAL))
			->time += time;
}

static void read_binary(struct run *run, struct record *record)
{
	const char *kind = record_text(record, "kind") ?: "";
	struct run_binary binary = { record_name(record, "path", REQUIRED),
				     record_name(record, "build-id", REQUIRED),
				     record_count(record, "digest", OPTIONAL), BINARY_PROGRAM };

	while (binary.kind < BINARY_SYSTEM && strcmp(kind, binary_kind_name(binary.kind)) != 0)
		binary.kind++;
	if (!record->error)
		PUSH(&run->binaries, binary);
}

static void read_source(struct run *run, struct record *record)
{
	const struct run_source source = { record_name(record, "path", REQUIRED),
					   record_count(record, "digest", REQUIRED),
					   record_count(record, "newer", OPTIONAL) };

	if (!record->error)
		PUSH(&run->sources, source);
}

static void read_service(struct run *run, struct record *record)
{
	enum { MOST_SERVICES = 4096 };
	const struct run_service service = { record_name(record, "name", REQUIRED),
					     record_name(record, "command", OPTIONAL) ?: "",
					     record_name(record, "host", OPTIONAL),
					     record_count(record, "calm", OPTIONAL) };

	if (!record->error && run->services.count < MOST_SERVICES)
		*(run_service(run, service.name) ?: PUSH(&run->services, service)) = service;
}

static void read_focus(struct run *run, struct record *record)
{
	const char *under = record_name(record, "under", OPTIONAL);
	const char *thread = record_name(record, "thread", OPTIONAL);

	if (under)
		PUSH(&run->focus.under, under);
	if (thread)
		PUSH(&run->focus.threads, thread);
}

static void read_assumption(struct run *run, struct record *record)
{
	const char *location = record_name(record, "location", REQUIRED);
	const uint64_t percent = record_count(record, "percent", REQUIRED);

	if (!record->error)
		PUSH(&run->assumptions, (struct assumption){ location, (int)MIN(percent, 100) });
}

static void read_check(struct interpreter *interpreter, struct record *record)
{
	const char *name = record_name(record, "name", REQUIRED);
	const bool is_latency = strcmp(record_text(record, "kind") ?: "", "latency") == 0;
	struct check check = { .before = record_real(record, "before", REQUIRED),
			       .after = record_real(record, "after", REQUIRED),
			       .dose = record_real(record, "dose", REQUIRED) };

	record_name(record, "selected", REQUIRED);
	if (record->error || !(check.subject = read_subject(interpreter, record)))
		return;
	check.point = profile_point(interpreter->profile, name,
				    is_latency ? POINT_LATENCY : POINT_THROUGHPUT);
	PUSH(&interpreter->run->checks, check);
}

/* Coz's viewer complains of a new type but ignores this one, so it carries our additions. */
static struct error *read_runtime(struct interpreter *interpreter, struct record *record)
{
	struct profile *profile = interpreter->profile;
	struct run *run = interpreter->run;
	const char *about = record_text(record, "about");

	if (!about) {
		read_totals(run, record);
	} else if (run->version >= 2 && read_sampled(profile, run, about, record)) {
		return NULL;
	} else if (strcmp(about, "focus") == 0) {
		read_focus(run, record);
	} else if (strcmp(about, "service") == 0) {
		read_service(run, record);
	} else if (strcmp(about, "fixed") == 0) {
		run->has_searched = false;
	} else if (strcmp(about, "assumption") == 0) {
		read_assumption(run, record);
	} else if (strcmp(about, "function") == 0) {
		return read_usage(interpreter, record, SUBJECT_FUNCTION);
	} else if (strcmp(about, "point") == 0) {
		read_visits(profile, run, record);
	} else if (strcmp(about, "slice") == 0) {
		read_slice(run, record);
	} else if (strcmp(about, "slice-point") == 0) {
		read_slice_point(run, record, read_point(profile, record),
				 read_histogram(profile, record));
	} else if (strcmp(about, "address") == 0) {
		read_address(profile, run, record);
	} else if (strcmp(about, "stack") == 0) {
		read_stack(profile, run, record);
	} else if (strcmp(about, "binary") == 0) {
		read_binary(run, record);
	} else if (strcmp(about, "source") == 0) {
		read_source(run, record);
	} else if (strcmp(about, "module") == 0) {
		PUSH(&run->modules,
		     (struct run_module){ record_name(record, "path", REQUIRED) ?: "",
					  record_name(record, "build-id", REQUIRED) ?: "" });
	} else if (strcmp(about, "check") == 0) {
		read_check(interpreter, record);
	} else if (strcmp(about, "probe") == 0) {
		PUSH(&run->probes, (struct probe){ record_real(record, "slowdown", REQUIRED),
						   record_real(record, "loss", REQUIRED) });
	} else if (strcmp(about, "warning") == 0) {
		PUSH(&run->warnings,
		     (struct warning){ record_name(record, "code", REQUIRED) ?: "",
				       record_name(record, "message", REQUIRED) ?: "" });
	}
	return NULL;
}

static struct error *read_shutdown(struct interpreter *interpreter, struct record *record)
{
	const uint64_t time = record_count(record, "time", OPTIONAL);

	if (time > interpreter->run->started && interpreter->run->started)
		interpreter->run->duration = time - interpreter->run->started;
	return NULL;
}

static struct error *find_run(struct interpreter *interpreter, const struct record *record)
{
	const char *id = record_text(record, "run");
	const struct run *last = interpreter->run;

	if (id && last && last->id && strcmp(id, last->id) == 0)
		return NULL;
	if (id && strlen(id) == RUN_ID_SIZE)
		interpreter->run = profile_run(interpreter->profile, name_of(id));
	else if (last && last->id && !record_is(record, "startup"))
		return error_new("the line does not end in its run's id");
	else if (!last || record_is(record, "startup"))
		interpreter->run = profile_run(interpreter->profile, NULL);
	return NULL;
}

static const struct {
	const char *type;
	struct error *(*read)(struct interpreter *, struct record *);
} readers[] = {
	{ "experiment", read_experiment },     { "throughput-point", read_throughput },
	{ "progress-point", read_throughput }, { "latency-point", read_latency },
	{ "samples", read_samples },	       { "runtime", read_runtime },
	{ "startup", read_startup },	       { "shutdown", read_shutdown },
};

bool is_record_type(const struct record *record)
{
	for (size_t i = 0; i < COUNT_OF(readers); i++)
		if (record_is(record, readers[i].type))
			return true;
	return false;
}

struct error *interpret(struct interpreter *interpreter, struct record *record)
{
	for (size_t i = 0; i < COUNT_OF(readers); i++) {
		if (!record_is(record, readers[i].type))
			continue;
		TRY(find_run(interpreter, record));
		if (readers[i].read == read_startup)
			interpreter->state = NO_EXPERIMENT;

		struct error *error = readers[i].read(interpreter, record);

		if (!error)
			return record->error;
		error_free(record->error);
		return error;
	}
	return error_new("\"%.40s\" is not a type of record", record->type);
}
