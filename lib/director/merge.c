#include "lib/director/merge.h"

#include "lib/control/adoption.h"
#include "lib/link/protocol.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

/* Each is above what the limits of a node allow. */
enum { MOST_WARNINGS = 200, MOST_POINTS = 2048 };

static const struct {
	const char *about;
	size_t most;
} numbered[KINDS_OF_ID] = { { "thread", COZ_THREAD_KINDS },
			    { "stage", 20000 },
			    { "frame", 8000000 },
			    { "site", 2000000 },
			    { "stack", 2000000 } };

/* The fields that hold an id, or a list of them. In `times` each is followed by its amounts. */
static const struct reference {
	const char *about, *key;
	enum numbered kind;
} references[] = {
	{ "stage", "thread", THREAD_IDS }, { "stage", "waker", THREAD_IDS },
	{ "site", "frames", FRAME_IDS },   { "stack", "stage", STAGE_IDS },
	{ "stack", "sites", SITE_IDS },	   { "times", "stacks", STACK_IDS },
};

static size_t count_of(const struct run_samples *samples, enum numbered kind)
{
	const size_t counts[KINDS_OF_ID] = { samples->threads.count, samples->stages.count,
					     samples->frames.count, samples->sites.count,
					     samples->stacks.count };

	return counts[kind];
}

/* The caller frees it. */
static char *translate(const struct merged *merged, struct record *record,
		       const struct reference *reference)
{
	const number_list *ids = &merged->ids[reference->kind];
	const char *at = record_text(record, reference->key);
	struct text text = { 0 };
	bool is_id = true;

	for (char separator = *at; separator && !record->error; is_id = separator == ',') {
		uint64_t number = record_take_number(record, &at, &separator);

		if (is_id &&
		    record_knows(record, numbered[reference->kind].about, number, ids->count))
			number = ids->items[number];
		fprintf(text_stream(&text), "%" PRIu64 "%.1s", number, (char[]){ separator, '\0' });
	}
	return text_finish(&text);
}

static struct error *adopt_sampled(struct merged *merged, struct adoption *adoption,
				   struct record *record, const char *about)
{
	char *lists[COUNT_OF(references)] = { 0 };

	for (size_t i = 0; i < COUNT_OF(references); i++)
		if (strcmp(about, references[i].about) == 0 &&
		    record_text(record, references[i].key))
			record_set(record, references[i].key,
				   lists[i] = translate(merged, record, &references[i]));

	struct error *error = adoption_add(adoption, record);

	for (size_t i = 0; i < COUNT_OF(references); i++)
		free(lists[i]);
	return error;
}

static struct error *adopt_numbered(struct merged *merged, struct adoption *adoption,
				    struct record *record, enum numbered kind)
{
	struct recorder *recorder = adoption->recorder;
	const struct run *run = profile_run(&recorder->profile, name_of(recorder->run));
	number_list *ids = &merged->ids[kind];
	const uint64_t own = record_count(record, "id", REQUIRED);

	if (!record_knows(record, numbered[kind].about, own,
			  MIN(ids->count + 1, numbered[kind].most)))
		return record->error;

	const uint32_t id = own < ids->count ? ids->items[own] : count_of(&run->sampled, kind);
	AUTO_FREE char *text = text_format("%" PRIu32, id);

	record_set(record, "id", text);
	if (kind == THREAD_IDS)
		record_set(record, "service", merged->service);
	TRY(adopt_sampled(merged, adoption, record, numbered[kind].about));
	if (own == ids->count)
		PUSH(ids, id);
	return NULL;
}

/* Nodes that run the same build would each tell of it. */
static struct error *adopt_file(struct adoption *adoption, struct record *record, const char *about)
{
	AUTO_FREE char *identity =
		text_format("%s %s %s", record_text(record, "build-id") ?: "",
			    record_text(record, "digest") ?: "", record_text(record, "path") ?: "");

	return recorder_is_first_mention(adoption->recorder, name_of(identity), about) ?
		       adoption_add(adoption, record) :
		       NULL;
}

static struct error *adopt_warning(struct merged *merged, struct adoption *adoption,
				   struct record *record)
{
	AUTO_FREE char *message =
		text_format("%s: %.4000s", merged->service, record_text(record, "message") ?: "");

	record_set(record, "message", message);
	return merged->warnings++ < MOST_WARNINGS ? adoption_add(adoption, record) : NULL;
}

static uint64_t read_total(struct record *record, const char *key)
{
	const uint64_t total = record_count(record, key, OPTIONAL);

	return MIN(total, UINT64_C(1) << 56);
}

static struct error *note_visits(struct merged *merged, struct record *record)
{
	const struct point point = read_point_name(record);
	struct visits *visits = NULL;

	EACH (known, &merged->points)
		visits = are_same_point(&known->point, &point) ? known : visits;
	if (record->error || (!visits && merged->points.count == MOST_POINTS))
		return record->error;
	visits = visits ?: PUSH(&merged->points, (struct visits){ .point = point });
	free(visits->latencies);
	*visits = (struct visits){ point, record_name(record, "location", OPTIONAL),
				   read_total(record, "visits"), read_total(record, "unmatched"),
				   read_latencies(record) };
	return record->error;
}

static struct error *note_totals(struct merged *merged, struct record *record)
{
	merged->totals = (struct run_totals){
		.calm_duration = read_total(record, "calm"),
		.unsampled = read_total(record, "unsampled"),
		.samples = read_total(record, "samples"),
		.cpu = read_total(record, "cpu"),
		.stolen_share = fmin(record_real(record, "stolen-share", OPTIONAL), 1),
	};
	return record->error;
}

/* Anything else is the director's own to say. */
static struct error *merge_record(struct merged *merged, struct adoption *adoption,
				  struct record *record)
{
	static const char *const files[] = { "binary", "module", "source", NULL };
	const char *about = record_text(record, "about");

	if (record_is(record, "samples"))
		return adoption_add(adoption, record);
	if (!record_is(record, "runtime"))
		return NULL;
	if (!about)
		return note_totals(merged, record);
	for (enum numbered kind = 0; kind < KINDS_OF_ID; kind++)
		if (strcmp(about, numbered[kind].about) == 0)
			return adopt_numbered(merged, adoption, record, kind);
	if (strcmp(about, "times") == 0)
		return adopt_sampled(merged, adoption, record, about);
	if (strcmp(about, "point") == 0)
		return note_visits(merged, record);
	if (strcmp(about, "warning") == 0)
		return adopt_warning(merged, adoption, record);
	return files[find_word(files, about)] ? adopt_file(adoption, record, about) : NULL;
}

struct error *merge_records(struct merged *merged, struct recorder *recorder, char *text)
{
	AUTO(adoption_end) struct adoption adoption = adoption_begin(recorder);
	struct record record;

	while (next_record(&text, &record))
		TRY(merge_record(merged, &adoption, &record));
	return record.error;
}

void merged_end(struct merged *merged)
{
	for (enum numbered kind = 0; kind < KINDS_OF_ID; kind++)
		CLEAR(&merged->ids[kind]);
}
