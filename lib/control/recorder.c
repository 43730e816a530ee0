#include "lib/control/recorder.h"

#include "lib/base/clock.h"
#include "lib/base/random.h"
#include "lib/base/system.h"
#include "lib/profile/file.h"
#include "lib/profile/live.h"
#include "lib/profile/record.h"

static FILE *begin_record(struct recorder *recorder, const char *type)
{
	FILE *out = text_stream(&recorder->pending);

	fputs(type, out);
	return out;
}

static FILE *begin_note(struct recorder *recorder, const char *about)
{
	FILE *out = begin_record(recorder, "runtime");

	put_count(out, "time", clock_now() - recorder->began);
	put_text(out, "about", about);
	return out;
}

static void put_unless_zero(FILE *out, const char *key, uint64_t value)
{
	if (value)
		put_count(out, key, value);
}

static void write_out(struct recorder *recorder, bool remember)
{
	AUTO_FREE char *text = text_finish(&recorder->pending);

	if (!*text)
		return;
	if (!recorder->failure)
		recorder->failure = profile_file_append(recorder->file, recorder->path, text);
	recorder->has_gaps |= recorder->failure != NULL;
	if (remember) {
		AUTO_FCLOSE FILE *in = must_exist(fmemopen(text, strlen(text), "r"));

		error_free(profile_read_stream(&recorder->profile, in, recorder->path));
	}
}

void recorder_flush(struct recorder *recorder)
{
	write_out(recorder, true);
}

struct error *recorder_begin(struct recorder *recorder, const struct options *options,
			     const char *command, const char *sampler, uint64_t period)
{
	TRY(profile_file_open(options->output, &recorder->file));
	recorder->path = options->output;
	recorder->keeps_stacks = options->times_only;
	recorder->began = clock_now();
	recorder->execution = 0;
	random_secret(recorder->run, RUN_ID_SIZE);
	recorder->viewers = live_listen(recorder->run);

	FILE *out = begin_record(recorder, "startup");

	put_count(out, "time", clock_since_epoch());
	put_count(out, "version", PROFILE_VERSION);
	put_text(out, "command", command);
	put_text(out, "sampler", sampler);
	put_count(out, "period", period);
	put_count(out, "seed", options->seed);
	put_unless_zero(out, "times-only", options->times_only);
	put_end(out, recorder->run);
	recorder_flush(recorder);

	struct error *error = recorder->failure;

	recorder->failure = NULL;
	if (error)
		recorder_end(recorder);
	return error;
}

void recorder_end(struct recorder *recorder)
{
	close_at(&recorder->file);
	close_at(&recorder->viewers);
	recorder->file = recorder->viewers = -1;
	sources_clear(&recorder->sources);
	table_clear(&recorder->described, NULL);
}

void recorder_clear(struct recorder *recorder)
{
	recorder_end(recorder);
	profile_clear(&recorder->profile);
	error_free(recorder->failure);
}

void record_experiment(struct recorder *recorder, const struct candidate *candidate,
		       const struct experiment *experiment)
{
	FILE *out = begin_record(recorder, "experiment");

	put_text(out, "selected", candidate->location);
	put_real(out, "speedup", experiment->speedup, 2);
	put_count(out, "duration", experiment->duration);
	put_count(out, "selected-samples", experiment->selected_samples);
	put_text(out, "function", candidate->function.name);
	put_text(out, "unit", candidate->is_function ? "function" : NULL);
	put_unless_zero(out, "execution", recorder->execution);
	if (experiment->speedup > 0) {
		put_count(out, "delay", experiment->delay);
		put_count(out, "credited", experiment->credited);
		put_count(out, "paused", experiment->paused);
	} else {
		put_count(out, "selected-time", experiment->selected_time);
	}
	put_end(out, recorder->run);
}

void record_measurement(struct recorder *recorder, const char *name, enum point_kind kind,
			const struct measurement *measurement, double dither)
{
	FILE *out = begin_record(recorder,
				 kind == POINT_LATENCY ? "latency-point" : "throughput-point");

	put_text(out, "name", name);
	put_count(out, kind == POINT_LATENCY ? "arrivals" : "delta", measurement->visits);
	if (kind == POINT_LATENCY) {
		put_count(out, "departures", measurement->departures);
		/* Coz reads a whole number. Rounding at random keeps its mean right. */
		put_count(out, "difference", (uint64_t)(measurement->in_flight + dither));
		put_real(out, "in-flight", measurement->in_flight, 9);
	}
	if (measurement->is_aligned)
		put_count(out, "aligned", 1);
	put_end(out, recorder->run);
}

void record_probe(struct recorder *recorder, struct probe probe)
{
	FILE *out = begin_note(recorder, "probe");

	put_real(out, "slowdown", probe.slowdown, 4);
	put_real(out, "loss", probe.loss, 4);
	put_end(out, recorder->run);
	recorder_flush(recorder);
}

static bool is_first_mention(struct recorder *recorder, const void *thing, const char *about)
{
	if (table_get(&recorder->described, KEY(thing), KEY(name_of(about))))
		return false;
	table_put(&recorder->described, KEY(thing), KEY(name_of(about)), recorder);
	return true;
}

/* Returns the hash of the candidate's line, or 0. */
static uint32_t record_source(struct recorder *recorder, const struct candidate *candidate)
{
	const struct source_file *source =
		candidate->file ? sources_file(&recorder->sources, candidate->file) : NULL;

	if (!source || !source->path)
		return 0;
	if (is_first_mention(recorder, source, "source")) {
		const uint64_t built =
			candidate->files.count ? modified_time(candidate->files.items[0]->path) : 0;
		FILE *out = begin_note(recorder, "source");

		put_text(out, "path", candidate->file);
		put_count(out, "digest", source->digest);
		put_unless_zero(out, "newer", built && source->modified > built);
		put_end(out, recorder->run);
	}
	return source_line_hash(source, candidate->line);
}

static void record_usage(struct recorder *recorder, const struct candidate *candidate)
{
	const struct usage *usage = &candidate->usage;
	const uint32_t text = record_source(recorder, candidate);
	FILE *out = candidate->is_function ? begin_note(recorder, "function") :
					     begin_record(recorder, "samples");

	put_text(out, "location", candidate->location);
	put_count(out, "count", usage->samples);
	put_text(out, "function", candidate->function.name);
	put_unless_zero(out, "own", usage->own);
	put_unless_zero(out, "total", usage->total);
	put_unless_zero(out, "own-wait", usage->own_wait);
	put_unless_zero(out, "total-wait", usage->total_wait);
	put_unless_zero(out, "idle", usage->idle);
	put_unless_zero(out, "calm", usage->calm);
	put_unless_zero(out, "text", text);
	put_end(out, recorder->run);
}

static void record_module(struct recorder *recorder, const struct code_file *file)
{
	if (!is_first_mention(recorder, file, "module"))
		return;

	FILE *out = begin_note(recorder, "module");

	put_text(out, "path", file->path);
	put_text(out, "build-id", file->build_id);
	put_end(out, recorder->run);
}

static void record_binary(struct recorder *recorder, struct code_file *file)
{
	if (!is_first_mention(recorder, file, "binary"))
		return;

	FILE *out = begin_note(recorder, "binary");

	put_text(out, "path", file->path);
	put_text(out, "build-id", file->build_id);
	put_text(out, "kind",
		 binary_kind_name(file->is_executable ? BINARY_PROGRAM :
				  file->is_system     ? BINARY_SYSTEM :
							BINARY_LIBRARY));
	if (!*file->build_id && code_module(file))
		put_count(out, "digest", module_code_digest(code_module(file)));
	put_end(out, recorder->run);
}

static void record_visits(struct recorder *recorder, const struct live_point *point)
{
	FILE *out = begin_note(recorder, "point");

	put_text(out, "name", point->name);
	put_text(out, "kind", point_kind_name(point->kind));
	put_count(out, "visits", point->run_visits);
	put_text(out, "location", point->place);
	put_end(out, recorder->run);
}

void record_totals(struct recorder *recorder, struct candidates *candidates,
		   const struct points *points, struct run_totals totals)
{
	EACH (candidate, &candidates->list) {
		if (!(*candidate)->has_news)
			continue;
		(*candidate)->has_news = false;
		record_usage(recorder, *candidate);
		EACH (file, &(*candidate)->files) {
			record_module(recorder, *file);
			record_binary(recorder, *file);
		}
	}
	EACH (point, &points->list)
		if ((*point)->is_wanted)
			record_visits(recorder, *point);

	FILE *out = begin_record(recorder, "runtime");

	put_count(out, "time", totals.duration);
	put_count(out, "calm", totals.calm_duration);
	put_count(out, "samples", candidates->samples);
	put_count(out, "cpu", candidates->cpu);
	put_real(out, "idle-share", totals.idle_share, 4);
	put_end(out, recorder->run);
	recorder_flush(recorder);
}

static void record_site(struct recorder *recorder, struct site *site)
{
	struct module *module = code_module(site->file);
	const struct symbol *symbol = module ? module_symbol_at(module, site->address) : NULL;
	const char *name = symbol ? readable_name(symbol->raw_name) : NULL;

	record_binary(recorder, site->file);

	FILE *out = begin_note(recorder, "address");

	put_text(out, "module", site->file->path);
	put_count(out, "address", site->address);
	put_text(out, "location", site->location);
	put_text(out, "function", site->function);
	put_text(out, "symbol", name == site->function ? NULL : name);
	put_text(out, "declared", site->declared);
	put_count(out, "count", site->samples);
	put_count(out, "cpu", site->cpu);
	put_end(out, recorder->run);
	site->samples = site->cpu = 0;
}

void record_stacks(struct recorder *recorder, struct candidates *candidates)
{
	EACH (site, &candidates->sites)
		if ((*site)->samples)
			record_site(recorder, *site);
	EACH (stack, &candidates->stacks) {
		if ((*stack)->cpu == 0)
			continue;

		FILE *out = begin_note(recorder, "stack");

		put_text(out, "frames", (*stack)->frames);
		put_text(out, "module", (*stack)->module);
		put_count(out, "cpu", (*stack)->cpu);
		put_end(out, recorder->run);
		(*stack)->cpu = 0;
	}
	write_out(recorder, recorder->keeps_stacks);
}

void record_warning(struct recorder *recorder, const char *code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	AUTO_FREE char *message = text_vformat(format, arguments);
	FILE *out = begin_note(recorder, "warning");

	va_end(arguments);
	put_text(out, "code", code);
	put_text(out, "message", message);
	put_end(out, recorder->run);
	recorder_flush(recorder);
}
