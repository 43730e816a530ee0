/* Writes the records that make up a run's samples. */
#include "lib/control/recorder.h"

#include "lib/base/system.h"
#include "lib/profile/record.h"

#include <inttypes.h>

enum { STACKS_IN_A_RECORD = 200 };

static enum binary_kind binary_kind_of(const struct code_file *file)
{
	if (file->is_system)
		return BINARY_SYSTEM;
	if (code_file_is_classes(file))
		return BINARY_CLASSES;
	return file->is_executable ? BINARY_PROGRAM : BINARY_LIBRARY;
}

void record_binary(struct recorder *recorder, struct code_file *file)
{
	if (!recorder_is_first_mention(recorder, file, "binary"))
		return;

	FILE *out = recorder_begin_note(recorder, "binary");

	put_text(out, "path", file->path);
	put_text(out, "build-id", file->build_id);
	put_text(out, "kind", binary_kind_name(binary_kind_of(file)));
	if (!*file->build_id && file->source->digest)
		put_unless_zero(out, "digest", file->source->digest(file));
	put_end(out, recorder->run);
}

void record_module(struct recorder *recorder, struct code_file *file)
{
	if (!recorder_is_first_mention(recorder, file, "module"))
		return;

	FILE *out = recorder_begin_note(recorder, "module");

	put_text(out, "path", file->path);
	put_text(out, "build-id", file->build_id);
	put_end(out, recorder->run);
}

static FILE *begin_numbered(struct recorder *recorder, const char *about, uint32_t id)
{
	FILE *out = recorder_begin_note(recorder, about);

	put_count(out, "id", id);
	return out;
}

static void put_ids(FILE *out, const char *key, const uint32_t *ids, uint32_t count)
{
	fprintf(out, "\t%s=", key);
	for (uint32_t i = 0; i < count; i++)
		fprintf(out, "%s%" PRIu32, i ? "," : "", ids[i]);
}

void record_thread(struct recorder *recorder, uint32_t id, const struct thread_kind *thread,
		   uint32_t count)
{
	FILE *out = begin_numbered(recorder, "thread", id);

	put_text(out, "service", thread->service);
	put_text(out, "program", thread->program);
	put_text(out, "entry", thread->entry);
	put_text(out, "name", thread->name);
	put_unless_zero(out, "load", thread->is_load);
	put_unless_zero(out, "pool", thread->is_pool);
	put_unless_zero(out, "goroutine", thread->is_goroutine);
	put_count(out, "count", count);
	put_end(out, recorder->run);
}

void record_stage(struct recorder *recorder, uint32_t id, uint32_t thread, uint32_t waker,
		  struct stage stage)
{
	FILE *out = begin_numbered(recorder, "stage", id);

	put_count(out, "thread", thread);
	put_text(out, "activity", activity_name(stage.activity));
	put_text(out, "step", stage.step);
	put_text(out, "location", stage.place);
	if (waker != NO_WAKER)
		put_count(out, "waker", waker);
	put_end(out, recorder->run);
}

/* Returns the hash of that line, or 0. */
static uint32_t record_source(struct recorder *recorder, const struct code_file *binary,
			      const char *path, int line)
{
	if (code_file_is_classes(binary))
		sources_look_beside(&recorder->sources, binary->path);

	const struct source_file *source = path ? sources_file(&recorder->sources, path) : NULL;

	if (!source || !source->path)
		return 0;
	if (recorder_is_first_mention(recorder, source, "source")) {
		const uint64_t built =
			is_regular_file(binary->path) ? modified_time(binary->path) : 0;
		FILE *out = recorder_begin_note(recorder, "source");

		put_text(out, "path", path);
		put_count(out, "digest", source->digest);
		put_unless_zero(out, "newer", built && source->modified > built);
		put_end(out, recorder->run);
	}
	return source_line_hash(source, line);
}

void record_frame(struct recorder *recorder, uint32_t id, const struct code_file *file,
		  const struct source_frame *source, bool line_in_scope, const char *function)
{
	const char *declared = location_of(source->function.file, source->function.line);
	const uint32_t text =
		line_in_scope ? record_source(recorder, file, source->file, source->line) : 0;
	const uint32_t declared_text = function ?
					       record_source(recorder, file, source->function.file,
							     source->function.line) :
					       0;
	FILE *out = begin_numbered(recorder, "frame", id);

	put_text(out, "location", location_of(source->file, source->line));
	put_text(out, "function", source->function.name);
	put_text(out, "declared", declared);
	put_text(out, "selects", function == declared ? NULL : function);
	if (line_in_scope || function)
		put_text(out, "scope", !function ? "line" : !line_in_scope ? "function" : "both");
	put_unless_zero(out, "text", text);
	put_unless_zero(out, "declared-text", declared_text);
	put_end(out, recorder->run);
}

void record_site(struct recorder *recorder, uint32_t id, struct site site, const uint32_t *frames)
{
	FILE *out = begin_numbered(recorder, "site", id);

	put_text(out, "module", site.module);
	put_count(out, "address", site.address);
	put_text(out, "symbol", site.symbol);
	put_ids(out, "frames", frames, site.frame_count);
	put_end(out, recorder->run);
}

void record_stack(struct recorder *recorder, uint32_t id, uint32_t stage, const uint32_t *sites,
		  uint32_t depth)
{
	FILE *out = begin_numbered(recorder, "stack", id);

	put_count(out, "stage", stage);
	put_ids(out, "sites", sites, depth);
	put_end(out, recorder->run);
}

static void put_times(FILE *out, const struct stack_times *times)
{
	const struct amounts *amounts = &times->amounts;
	const uint64_t parts[] = { times->id,	      amounts->samples, amounts->time,
				   amounts->measured, amounts->calm,	amounts->kernel };

	put_parts(out, parts, COUNT_OF(parts));
}

void record_times(struct recorder *recorder, const struct stack_times *times, size_t count)
{
	for (size_t first = 0; first < count; first += STACKS_IN_A_RECORD) {
		FILE *out = recorder_begin_note(recorder, "times");

		for (size_t i = first; i < count && i < first + STACKS_IN_A_RECORD; i++) {
			fputs(i == first ? "\tstacks=" : ",", out);
			put_times(out, &times[i]);
		}
		put_end(out, recorder->run);
	}
}

void record_count_of_line(struct recorder *recorder, const char *location, const char *function,
			  uint64_t samples)
{
	FILE *out = text_stream(&recorder->pending);

	fputs("samples", out);
	put_text(out, "location", location);
	put_count(out, "count", samples);
	put_text(out, "function", function);
	put_end(out, recorder->run);
}
