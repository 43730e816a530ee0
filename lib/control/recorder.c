#include "lib/control/recorder.h"

#include "lib/base/clock.h"
#include "lib/base/random.h"
#include "lib/base/system.h"
#include "lib/control/scope.h"
#include "lib/profile/file.h"
#include "lib/profile/live.h"
#include "lib/profile/record.h"

static FILE *begin_record(struct recorder *recorder, const char *type)
{
	FILE *out = text_stream(&recorder->pending);

	fputs(type, out);
	return out;
}

FILE *recorder_begin_note(struct recorder *recorder, const char *about)
{
	FILE *out = begin_record(recorder, "runtime");

	put_count(out, "time", clock_now() - recorder->began);
	put_text(out, "about", about);
	return out;
}

void recorder_store(struct recorder *recorder, const char *text)
{
	if (!recorder->failure && recorder->file >= 0)
		recorder->failure = profile_file_append(recorder->file, recorder->path, text);
	recorder->has_gaps |= recorder->failure != NULL;
	if (recorder->forward)
		recorder->forward(recorder->context, text);
}

void recorder_flush(struct recorder *recorder)
{
	AUTO_FREE char *text = text_finish(&recorder->pending);

	if (!*text)
		return;
	recorder_store(recorder, text);

	AUTO_FCLOSE FILE *in = must_exist(fmemopen(text, strlen(text), "r"));

	error_free(profile_read_stream(&recorder->profile, in, recorder->path));
}

static void record_focus(struct recorder *recorder, const char *key, const name_list *names)
{
	EACH (name, names) {
		FILE *out = recorder_begin_note(recorder, "focus");

		put_text(out, key, *name);
		put_end(out, recorder->run);
	}
}

struct error *recorder_open(struct recorder *recorder, const char *path)
{
	if (!recorder->has_no_file)
		TRY(profile_file_open(path, &recorder->file));
	recorder->path = path;
	recorder->began = clock_now();
	recorder->execution = 0;
	random_secret(recorder->run, RUN_ID_SIZE);
	recorder->viewers = recorder->has_no_file ? -1 : live_listen(recorder->run);
	return NULL;
}

struct error *recorder_begin(struct recorder *recorder, const struct options *options,
			     const char *command, const char *sampler, uint64_t period)
{
	TRY(recorder_open(recorder, options->output));

	FILE *out = begin_record(recorder, "startup");

	put_count(out, "time", clock_since_epoch());
	put_count(out, "version", PROFILE_VERSION);
	put_text(out, "command", command);
	put_text(out, "sampler", sampler);
	put_unless_zero(out, "period", period);
	put_count(out, "seed", options->seed);
	put_unless_zero(out, "times-only", options->times_only);
	put_unless_zero(out, "search", options_leave_subjects_free(options));
	put_unless_zero(out, "scope", scope_digest(options));
	put_end(out, recorder->run);
	record_focus(recorder, "under", &options->focus.under);
	record_focus(recorder, "thread", &options->focus.threads);
	EACH (assumed, &options->assumed) {
		out = recorder_begin_note(recorder, "assumption");
		put_text(out, "location", assumed->location.text);
		put_count(out, "percent", assumed->percent);
		put_end(out, recorder->run);
	}
	recorder_flush(recorder);

	struct error *error = recorder->failure;

	recorder->failure = NULL;
	if (error)
		recorder_end(recorder);
	return error;
}

void recorder_end(struct recorder *recorder)
{
	free(text_finish(&recorder->pending));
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

static void put_member(FILE *out, const struct subject *member, ptrdiff_t number)
{
	AUTO_FREE char *location_key = text_format("member-%td", number);
	AUTO_FREE char *function_key = text_format("function-%td", number);
	AUTO_FREE char *unit_key = text_format("unit-%td", number);

	put_text(out, location_key, member->location);
	put_text(out, function_key, member->function);
	put_text(out, unit_key,
		 member->kind == SUBJECT_LINE ? NULL : subject_kind_name(member->kind));
}

static void put_terms(struct recorder *recorder, FILE *out, const struct subject *subject)
{
	const struct run_samples *run =
		&profile_run(&recorder->profile, name_of(recorder->run))->sampled;
	const enum subject_kind unit = (subject->code ?: subject)->kind;

	put_text(out, "function", subject->function);
	put_text(out, "unit", unit == SUBJECT_LINE ? NULL : subject_kind_name(unit));
	EACH (member, &subject->members)
		put_member(out, *member, member - subject->members.items + 1);
	/* Nodes of one service each have an id for it. */
	EACH (stage, &run->stages) {
		if (*stage == subject->stage) {
			put_count(out, "stage", stage - run->stages.items);
			break;
		}
	}
	EACH (thread, &run->threads) {
		if (thread->kind == subject->thread) {
			put_count(out, "thread", thread - run->threads.items);
			break;
		}
	}
}

static void record_heading(struct recorder *recorder, const struct subject *subject,
			   const struct experiment *experiment)
{
	FILE *out = begin_record(recorder, "experiment");

	put_text(out, "selected", subject->location);
	put_real(out, "speedup", experiment->speedup, 2);
	put_count(out, "duration", experiment->duration);
	put_count(out, "selected-samples", experiment->selected_samples);
	put_terms(recorder, out, subject);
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

static void record_passage(struct recorder *recorder, const struct passage *passage, double dither)
{
	const struct measurement *measurement = &passage->measurement;
	const enum point_kind kind = passage->point.kind;
	FILE *out = begin_record(recorder,
				 kind == POINT_LATENCY ? "latency-point" : "throughput-point");

	put_text(out, "name", passage->point.name);
	put_count(out, kind == POINT_LATENCY ? "arrivals" : "delta", measurement->visits);
	if (kind == POINT_LATENCY) {
		put_count(out, "departures", measurement->departures);
		/* Coz reads a whole number. Rounding at random keeps its mean right. */
		put_count(out, "difference", (uint64_t)(measurement->in_flight + dither));
		put_real(out, "in-flight", measurement->in_flight, 9);
	}
	put_unless_zero(out, "work", measurement->work);
	if (measurement->team_work != measurement->work)
		put_count(out, "team-work", measurement->team_work);
	if (measurement->is_aligned)
		put_count(out, "aligned", 1);
	if (passage->latencies)
		put_latencies(out, passage->latencies);
	put_end(out, recorder->run);
}

void record_experiment(struct recorder *recorder, const struct subject *subject,
		       const struct outcome *outcome)
{
	record_heading(recorder, subject, &outcome->experiment);
	EACH (passage, &outcome->passages)
		record_passage(recorder, passage,
			       random_fraction(&(struct random){ outcome->wall }));
	recorder_flush(recorder);
}

void record_check(struct recorder *recorder, struct check check)
{
	FILE *out = recorder_begin_note(recorder, "check");

	put_text(out, "selected", check.subject->location);
	put_terms(recorder, out, check.subject);
	put_text(out, "name", check.point->name);
	put_text(out, "kind", point_kind_name(check.point->kind));
	put_real(out, "before", check.before, 2);
	put_real(out, "after", check.after, 2);
	put_real(out, "dose", check.dose, 2);
	put_end(out, recorder->run);
	recorder_flush(recorder);
}

void record_probe(struct recorder *recorder, struct probe probe)
{
	FILE *out = recorder_begin_note(recorder, "probe");

	put_real(out, "slowdown", probe.slowdown, 4);
	put_real(out, "loss", probe.loss, 4);
	put_end(out, recorder->run);
	recorder_flush(recorder);
}

bool recorder_is_first_mention(struct recorder *recorder, const void *thing, const char *about)
{
	if (table_get(&recorder->described, KEY(thing), KEY(name_of(about))))
		return false;
	table_put(&recorder->described, KEY(thing), KEY(name_of(about)), recorder);
	return true;
}

FILE *recorder_begin_point_note(struct recorder *recorder, const char *about, struct point point,
				uint64_t visits)
{
	FILE *out = recorder_begin_note(recorder, about);

	put_text(out, "name", point.name);
	put_text(out, "kind", point_kind_name(point.kind));
	put_count(out, "visits", visits);
	return out;
}

void record_visits(struct recorder *recorder, const struct visits *visits)
{
	FILE *out = recorder_begin_point_note(recorder, "point", visits->point, visits->count);

	put_text(out, "location", visits->place);
	put_unless_zero(out, "unmatched", visits->unmatched);
	if (visits->latencies)
		put_latencies(out, visits->latencies);
	put_end(out, recorder->run);
}

void record_service(struct recorder *recorder, struct run_service service)
{
	FILE *out = recorder_begin_note(recorder, "service");

	put_text(out, "name", service.name);
	put_text(out, "command", service.command);
	put_text(out, "host", service.host);
	put_unless_zero(out, "calm", service.calm_duration);
	put_end(out, recorder->run);
}

void record_totals(struct recorder *recorder, struct run_totals totals)
{
	FILE *out = begin_record(recorder, "runtime");

	put_count(out, "time", totals.duration);
	put_count(out, "calm", totals.calm_duration);
	put_count(out, "samples", totals.samples);
	put_count(out, "cpu", totals.cpu);
	put_unless_zero(out, "unvisited", totals.unvisited);
	put_unless_zero(out, "unsampled", totals.unsampled);
	put_unless_zero(out, "hand-offs", totals.handoffs);
	put_real(out, "idle-share", totals.idle_share, 4);
	put_real(out, "stolen-share", totals.stolen_share, 4);
	if (totals.outside_share != 0)
		put_real(out, "outside-share", totals.outside_share, 4);
	put_end(out, recorder->run);
	recorder_flush(recorder);
}

void record_warning(struct recorder *recorder, const char *code, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);

	AUTO_FREE char *message = text_vformat(format, arguments);
	FILE *out = recorder_begin_note(recorder, "warning");

	va_end(arguments);
	put_text(out, "code", code);
	put_text(out, "message", message);
	put_end(out, recorder->run);
	recorder_flush(recorder);
}
