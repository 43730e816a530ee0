/* `coz report --format pprof` */
#include "lib/report/exports.h"

#include "generated/pprof.pb-c.h"
#include "lib/base/text.h"
#include "lib/report/sentences.h"

#include <math.h>
#define ZLIB_CONST
#include <zlib.h>

enum { SAMPLES, CPU, WAIT, FIRST_GAIN };
enum { THE_MAPPING = 1 };

struct building {
	const struct analysis *analysis;
	VECTOR(char *) strings;
	VECTOR(Pprof__Measure *) measures;
	VECTOR(Pprof__Sample *) samples;
	VECTOR(Pprof__Location *) locations;
	VECTOR(Pprof__Function *) functions;
	VECTOR(float *) slopes; /* for each measure of gain, and each piece */
	VECTOR(void *) owned;
	struct table string_index, location_index, function_index;
	VECTOR(uint64_t) stack; /* of the next sample */
	struct walk walk;
};

/* A copy that lasts until the profile is written. */
static void *keep(struct building *building, const void *data, size_t size)
{
	void *copy = *PUSH(&building->owned, allocate(1, size + 1));

	return size ? memcpy(copy, data, size) : copy;
}

#define KEPT(building, type, ...) ((type *)keep(building, &(type){ __VA_ARGS__ }, sizeof(type)))
#define MESSAGE(building, type, descriptor, ...) \
	KEPT(building, type, .base = PROTOBUF_C_MESSAGE_INIT(&(descriptor)), __VA_ARGS__)

static int64_t string_number(struct building *building, const char *text)
{
	int64_t *after =
		table_ensure(&building->string_index, KEY(name_of(text ?: "")), 0, sizeof *after);

	if (!*after) {
		PUSH(&building->strings, text_as_line(text ?: ""));
		*after = (int64_t)building->strings.count;
	}
	return *after - 1;
}

static uint64_t function_id(struct building *building, const char *name, const char *file,
			    int first_line)
{
	Pprof__Function *function = table_get(&building->function_index, KEY(name), KEY(file));

	if (function)
		return function->id;
	function =
		MESSAGE(building, Pprof__Function, pprof__function__descriptor,
			.id = building->functions.count + 1, .name = string_number(building, name),
			.file = string_number(building, file), .first_line = first_line);
	table_put(&building->function_index, KEY(name), KEY(file),
		  *PUSH(&building->functions, function));
	return function->id;
}

static Pprof__Line *line_of(struct building *building, const struct frame *frame)
{
	int number = 0, first_line = 0;
	const char *file = frame->location ? location_file(frame->location, &number) : NULL;

	if (frame->declared)
		location_file(frame->declared, &first_line);
	return MESSAGE(building, Pprof__Line, pprof__line__descriptor,
		       .function = function_id(building, frame->name, file, first_line),
		       .number = number);
}

static void push_frame(struct building *building, const struct frame *frame)
{
	Pprof__Location *location =
		table_get(&building->location_index, KEY(frame->name), KEY(frame->location));

	if (!location) {
		location = MESSAGE(
			building, Pprof__Location, pprof__location__descriptor,
			.id = building->locations.count + 1, .mapping = THE_MAPPING, .n_lines = 1,
			.lines = KEPT(building, Pprof__Line *, line_of(building, frame)));
		table_put(&building->location_index, KEY(frame->name), KEY(frame->location),
			  *PUSH(&building->locations, location));
	}
	PUSH(&building->stack, location->id);
}

static void push_piece(struct building *building, const struct piece *piece)
{
	const struct analysis *analysis = building->analysis;
	const struct subject *line = piece->line;
	struct walk *walk = &building->walk;

	if (line) {
		push_frame(building, &(struct frame){ line->location,
						      .name = line->function ?: line->location });
		return;
	}
	trace_walk(analysis->traces, &analysis->traces->list.items[piece->trace], AS_SHOWN, walk);
	if (walk->callee || walk->count == 0)
		push_frame(building,
			   &(struct frame){ .name = walk->count ? walk->callee :
								  outside_name(piece_thread(
									  analysis, piece)) });
	for (size_t i = 0; i < walk->count; i++)
		push_frame(building, walk->frames[i]);
}

/* Of the frames that were pushed. Its values are 0. `thread` may be NULL. */
static Pprof__Sample *add_sample(struct building *building, const struct thread_kind *thread)
{
	Pprof__Sample *sample =
		MESSAGE(building, Pprof__Sample, pprof__sample__descriptor,
			.n_locations = building->stack.count,
			.locations = keep(building, building->stack.items,
					  building->stack.count * sizeof *building->stack.items),
			.n_values = building->measures.count,
			.values = *PUSH(&building->owned,
					allocate(building->measures.count, sizeof(int64_t))));

	building->stack.count = 0;
	if (thread) {
		const char *name = subject_label(building->analysis, thread->subject);
		Pprof__Label *label = MESSAGE(building, Pprof__Label, pprof__label__descriptor,
					      .key = string_number(building, "thread"),
					      .text = string_number(building, name));

		sample->n_labels = 1;
		sample->labels = KEPT(building, Pprof__Label *, label);
	}
	return *PUSH(&building->samples, sample);
}

static void add_samples(struct building *building)
{
	const struct analysis *analysis = building->analysis;
	uint64_t cpu = 0;

	EACH (piece, &analysis->pieces) {
		push_piece(building, piece);

		int64_t *values = add_sample(building, piece_thread(analysis, piece))->values;

		values[SAMPLES] = (int64_t)piece->samples;
		values[CPU] = (int64_t)piece->cpu;
		values[WAIT] = (int64_t)piece->wait;
		for (size_t i = 0; i < building->slopes.count; i++)
			values[FIRST_GAIN + i] =
				llround(MILLIONTHS *
					building->slopes.items[i][piece - analysis->pieces.items]);
		cpu += piece->cpu;
	}
	/* The report's shares are of all the CPU time, even where a focus leaves some out. */
	if (cpu < analysis->cpu) {
		push_frame(building, &(struct frame){ .name = name_of("[other time]") });
		add_sample(building, NULL)->values[CPU] = (int64_t)(analysis->cpu - cpu);
	}
}

static void add_measure(struct building *building, const char *name, const char *unit)
{
	PUSH(&building->measures,
	     MESSAGE(building, Pprof__Measure, pprof__measure__descriptor,
		     .name = string_number(building, name), .unit = string_number(building, unit)));
}

static void add_gain(struct building *building, const char *name, const struct point_total *total)
{
	float *slopes = piece_slopes(building->analysis, total);

	add_measure(building, name, "ppm");
	PUSH(&building->owned, slopes);
	PUSH(&building->slopes, slopes);
}

static void add_measures(struct building *building)
{
	const struct analysis *analysis = building->analysis;
	const struct point_total *leading = analysis_leading_point(analysis);

	add_measure(building, "samples", "count");
	add_measure(building, "cpu", "nanoseconds");
	add_measure(building, "wait", "nanoseconds");
	if (!leading || !analysis->experiments)
		return;
	add_gain(building, "gain", leading);
	EACH (total, &analysis->points) {
		AUTO_FREE char *name = text_format("gain:%s", total->point->name);

		if (total != leading)
			add_gain(building, name, total);
	}
}

static void write_compressed(const uint8_t *data, size_t size, FILE *out)
{
	enum { GZIP_WINDOW = 16 + MAX_WBITS, MEMORY_LEVEL = 8 };
	z_stream stream = { .next_in = data, .avail_in = size };
	uint8_t block[1 << 16];
	int status = deflateInit2(&stream, Z_DEFAULT_COMPRESSION, Z_DEFLATED, GZIP_WINDOW,
				  MEMORY_LEVEL, Z_DEFAULT_STRATEGY);

	must_exist(stream.state);
	while (status == Z_OK) {
		stream.next_out = block;
		stream.avail_out = sizeof block;
		status = deflate(&stream, Z_FINISH);
		fwrite(block, 1, sizeof block - stream.avail_out, out);
	}
	deflateEnd(&stream);
}

static const char *program_path(const struct analysis *analysis)
{
	EACH (binary, &analysis->binaries)
		if ((*binary)->kind == BINARY_PROGRAM)
			return (*binary)->path;
	return NULL;
}

static void write_profile(struct building *building, FILE *out)
{
	const struct analysis *analysis = building->analysis;
	AUTO_FREE char *conclusion = analysis->experiments ? conclusion_sentence(analysis, NULL) :
							     evidence_sentence(analysis);
	/* With all of these set, pprof does not look for the binary. */
	Pprof__Mapping *mapping = MESSAGE(
		building, Pprof__Mapping, pprof__mapping__descriptor, .id = THE_MAPPING,
		.file = string_number(building, program_path(analysis)), .has_functions = true,
		.has_files = true, .has_lines = true, .has_inlining = true);
	int64_t comment = string_number(building, conclusion);
	const Pprof__Profile profile = {
		.base = PROTOBUF_C_MESSAGE_INIT(&pprof__profile__descriptor),
		.n_measures = building->measures.count,
		.measures = building->measures.items,
		.n_samples = building->samples.count,
		.samples = building->samples.items,
		.n_mappings = 1,
		.mappings = &mapping,
		.n_locations = building->locations.count,
		.locations = building->locations.items,
		.n_functions = building->functions.count,
		.functions = building->functions.items,
		.n_strings = building->strings.count,
		.strings = building->strings.items,
		.started = analysis->newest ? (int64_t)analysis->newest->started : 0,
		.duration = (int64_t)analysis->duration,
		.n_comments = 1,
		.comments = &comment,
		.default_measure =
			building->measures.items[building->slopes.count ? FIRST_GAIN : CPU]->name,
	};
	AUTO_FREE uint8_t *packed = allocate(pprof__profile__get_packed_size(&profile), 1);

	write_compressed(packed, pprof__profile__pack(&profile, packed), out);
}

static void building_clear(struct building *building)
{
	EACH (string, &building->strings)
		free(*string);
	EACH (owned, &building->owned)
		free(*owned);
	CLEAR(&building->strings);
	CLEAR(&building->measures);
	CLEAR(&building->samples);
	CLEAR(&building->locations);
	CLEAR(&building->functions);
	CLEAR(&building->slopes);
	CLEAR(&building->owned);
	CLEAR(&building->stack);
	table_clear(&building->string_index, free);
	table_clear(&building->location_index, NULL);
	table_clear(&building->function_index, NULL);
}

void export_pprof(const struct analysis *analysis, FILE *out)
{
	AUTO(building_clear) struct building building = { .analysis = analysis };

	/* The format's first string is empty. */
	string_number(&building, "");
	add_measures(&building);
	add_samples(&building);
	write_profile(&building, out);
}
