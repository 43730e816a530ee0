#include "lib/control/internal.h"

#include "lib/base/clock.h"
#include "lib/control/execution.h"
#include "lib/control/perf.h"

#include <sys/param.h>

/* A signal costs some 50 us in a virtual machine, so this costs 2.5% at most. */
#define SAMPLING_PERIOD (2 * MILLISECOND)
/* There each signal also stops the thread, which costs three times as much. */
#define PERIOD_UNDER_GDB (4 * MILLISECOND)

struct error *controller_create(bool under_gdb, const char *session, struct controller **result)
{
	struct controller *controller = NEW(struct controller);
	struct error *error = segment_open(&controller->segment, session);

	if (error) {
		free(controller);
		return error;
	}
	controller->segment.plan->debugged = under_gdb;
	controller->segment.plan->period = under_gdb ? PERIOD_UNDER_GDB : SAMPLING_PERIOD;
	controller->segment.plan->tick = clock_tick();
	controller->segment.plan->perf_marker = perf_reserve_marker();
	controller->processes.segment = controller->points.segment = &controller->segment;
	controller->threads.processes = &controller->processes;
	controller->code.segment = &controller->segment;
	controller->code.options = &controller->options;
	controller->sites = (struct sites){ &controller->code, .recorder = &controller->recorder };
	controller->kinds.sites = &controller->sites;
	controller->kinds.processes = &controller->processes;
	controller->collector =
		(struct collector){ &controller->sites, .kinds = &controller->kinds };
	controller->counting = (struct counting){ .processes = &controller->processes,
						  .sites = &controller->sites,
						  .patcher.plan = controller->segment.plan };
	controller->markers = (struct markers){ .counting = &controller->counting,
						.sites = &controller->sites,
						.points = &controller->points };
	controller->experiments = (struct experiments){ .segment = &controller->segment,
							.options = &controller->options,
							.collector = &controller->collector,
							.points = &controller->points,
							.recorder = &controller->recorder };
	controller->recorder.file = controller->recorder.viewers = -1;
	*result = controller;
	return NULL;
}

void controller_destroy(struct controller *controller)
{
	threads_stop_sampling(&controller->threads);
	CLEAR(&controller->threads.by_slot);
	markers_clear(&controller->markers);
	patcher_clear(&controller->counting.patcher);
	points_clear(&controller->points);
	chooser_clear(&controller->experiments.chooser);
	collector_clear(&controller->collector);
	code_clear(&controller->code);
	processes_clear(&controller->processes);
	recorder_clear(&controller->recorder);
	options_clear(&controller->options);
	close(controller->segment.plan->perf_marker);
	segment_close(&controller->segment);
	error_free(controller->notice);
	free(controller->leader);
	free(controller);
}

void controller_notify(struct controller *controller, struct error *notice)
{
	if (controller->notice)
		error_free(notice);
	else
		controller->notice = notice;
}

static struct error *choose_sampler(struct controller *controller)
{
	const enum sampler_choice choice = controller->options.sampler;
	struct error *error = choice == SAMPLER_TIMER ? NULL : perf_check_sampler();

	controller->threads.use_perf = choice != SAMPLER_TIMER && !error;
	if (error && choice == SAMPLER_PERF)
		return error_advise(error, "Without --sampler perf, coz falls back to CPU timers.");
	if (error)
		controller_notify(
			controller,
			error_advise(error,
				     "Sampling with CPU timers instead, which are coarser."));
	return NULL;
}

static void prepare_counting(struct controller *controller, const struct process *debugged)
{
	struct patcher *patcher = &controller->counting.patcher;

	controller->counting.cheapest = MECHANISM_PATCH + controller->options.count_by;
	controller->counting.debugged = debugged;
	patcher_disable_all(patcher);
	patcher->occupied.count = 0;
	if (!debugged)
		return;
	patcher_occupy_exits(patcher);
	/* In the wrong module an address is far out of range, which does no harm. */
	EACH (address, &controller->options.occupied)
		EACH (loaded, &debugged->modules)
			if (*address - loaded->bias <= UINT32_MAX)
				PUSH(&patcher->occupied,
				     coz_place_make(loaded->module, *address - loaded->bias));
}

static struct error *set_markers(struct controller *controller, pid_t debugged)
{
	processes_update(&controller->processes);
	processes_sweep(&controller->processes);

	const struct process *process =
		debugged ? processes_find(&controller->processes, debugged) : NULL;

	if (debugged && !process)
		return error_advise(error_new("process %d has not loaded coz's runtime", debugged),
				    "It may have called exec. Try again.");
	prepare_counting(controller, process);
	TRY(markers_create(&controller->markers, &controller->options, process));
	EACH (each, &controller->processes.list)
		TRY(markers_apply(&controller->markers, *each));
	controller->counting.debugged = NULL;
	controller->locations_checked = process;
	if (!process)
		return NULL;
	TRY(markers_check(&controller->markers, process));
	/* Points can be set at any later stop. */
	if (controller->is_open_ended)
		return NULL;
	TRY(controller_require_point(controller, process));
	controller_notify(controller, controller_foresee(controller, process));
	return NULL;
}

static void start_counts(struct controller *controller, uint64_t now)
{
	rings_drain(&controller->rings, controller->segment.shared, NULL, now);
	controller->rings.words_read = controller->rings.words_lost = 0;
	points_read(&controller->points, now, false);
	EACH (point, &controller->points.list)
		(*point)->run_visits = (*point)->last_visit = 0;
	for (int i = 0; i < COZ_TROUBLES; i++)
		controller->troubles_at_begin[i] = controller->segment.shared->troubles[i];
	experiments_restart(&controller->experiments, now);
	controller->experiments.random.state = controller->options.seed;
	threads_restart(&controller->threads, now);
	controller->next_tick = now;
	controller->next_totals = now + 250 * MILLISECOND;
	controller->next_counts = now + 2 * SECOND;
	controller->is_settled = false;
}

struct error *controller_begin_run(struct controller *controller, struct options *options,
				   const char *command, pid_t debugged)
{
	struct coz_plan *plan = controller->segment.plan;

	markers_clear(&controller->markers);
	options_clear(&controller->options);
	controller->options = *options;
	*options = (struct options){ 0 };
	plan->period = controller->options.period ?: plan->period;
	collector_clear(&controller->collector);
	chooser_clear(&controller->experiments.chooser);
	controller->next_is_baseline =
		controller->options.end_to_end && execution_plan(&controller->options);

	struct error *error =
		options_check(&controller->options)	  ?:
			choose_sampler(controller)	  ?:
			set_markers(controller, debugged) ?:
			recorder_begin(&controller->recorder, &controller->options, command,
				       controller->threads.use_perf ? "perf" : "timer",
				       plan->period);

	if (error) {
		markers_clear(&controller->markers);
		return error;
	}
	plan->hold = controller->markers.list.count || controller->options.end_to_end;
	controller->is_recording = true;
	if (!controller->samples_later)
		controller_start_sampling(controller, plan->debugged ? debugged : 0);
	return NULL;
}

void controller_start_sampling(struct controller *controller, pid_t held)
{
	start_counts(controller, clock_now());
	controller->stops = stops_start(&controller->segment, held, clock_now());
	controller->segment.plan->sampling = true;
}

uint64_t controller_elapsed(const struct controller *controller)
{
	const uint64_t wall = clock_now() - controller->experiments.began;

	return controller->stops.has_run ? wall - MIN(controller->stops.total, wall) : 0;
}

void controller_write_totals(struct controller *controller)
{
	const struct threads *threads = &controller->threads;

	collector_write(&controller->collector);
	record_totals(
		&controller->recorder, &controller->points,
		(struct run_totals){
			controller_elapsed(controller), controller->experiments.calm_duration,
			controller->experiments.unvisited, controller->collector.samples,
			controller->collector.cpu,
			threads->elapsed > 0 ? MIN(threads->idle / threads->elapsed, 1) : 0 });
}

void controller_flush(struct controller *controller)
{
	const uint64_t now = clock_now();

	rings_drain(&controller->rings, controller->segment.shared, &controller->collector, now);
	points_read(&controller->points, now, true);
	controller_write_totals(controller);
	sites_write_counts(&controller->sites);
}

struct error *controller_end_run(struct controller *controller)
{
	struct coz_plan *plan = controller->segment.plan;

	if (!controller->is_recording)
		return NULL;
	experiments_abandon(&controller->experiments);
	plan->hold = plan->sampling = controller->is_recording = false;
	threads_stop_sampling(&controller->threads);
	processes_update(&controller->processes);
	processes_release(&controller->processes);
	controller_flush(controller);
	controller_diagnose(controller);
	markers_clear(&controller->markers);
	recorder_end(&controller->recorder);

	struct error *failure = controller->recorder.failure;

	controller->recorder.failure = NULL;
	return failure;
}
