#include "lib/session/state.h"

#include "lib/attach/wide_patches.h"
#include "lib/base/clock.h"
#include "lib/linux/perf.h"
#include "lib/session/execution.h"

#include <sys/param.h>

struct error *session_create(bool under_gdb, const char *ticket, struct session **result)
{
	struct session *session = NEW(struct session);
	struct error *error = segment_open(&session->segment, ticket);

	if (error) {
		free(session);
		return error;
	}
	session->segment.plan->debugged = under_gdb;
	session_set_period(session);
	session->segment.plan->tick = clock_tick();
	session->segment.plan->perf_marker = perf_reserve_marker();
	session->processes.segment = session->points.segment = &session->segment;
	session->threads.processes = &session->processes;
	session->code.segment = &session->segment;
	session->code.options = &session->options;
	session->sites = (struct sites){ &session->code, .recorder = &session->recorder };
	session->kinds.sites = &session->sites;
	session->kinds.processes = &session->processes;
	session->collector = (struct collector){ &session->sites, .kinds = &session->kinds };
	session->counting = (struct counting){ .processes = &session->processes,
					       .sites = &session->sites,
					       .patcher.plan = session->segment.plan };
	session->markers = (struct markers){ .counting = &session->counting,
					     .sites = &session->sites,
					     .points = &session->points };
	session->experiments = (struct experiments){ .segment = &session->segment,
						     .threads = &session->threads,
						     .options = &session->options,
						     .collector = &session->collector,
						     .points = &session->points };
	session->director = (struct director){ &session->options, .recorder = &session->recorder };
	session->recorder.file = session->recorder.viewers = -1;
	if ((error = ledger_log_open(&session->ledger_log, &session->segment))) {
		session_destroy(session);
		return error;
	}
	*result = session;
	return NULL;
}

void session_destroy(struct session *session)
{
	member_clear(session);
	uplink_close(session);
	threads_stop_sampling(&session->threads);
	CLEAR(&session->threads.by_slot);
	markers_clear(&session->markers);
	patcher_clear(&session->counting.patcher);
	points_clear(&session->points);
	slicer_clear(&session->slicer);
	director_clear(&session->director);
	queues_clear(&session->experiments.queues);
	collector_clear(&session->collector);
	code_clear(&session->code);
	processes_clear(&session->processes);
	recorder_clear(&session->recorder);
	options_clear(&session->options);
	close(session->segment.plan->perf_marker);
	ledger_log_close(&session->ledger_log);
	launch_forget_doorbell();
	segment_close(&session->segment);
	EACH (notice, &session->notices)
		error_free(*notice);
	CLEAR(&session->notices);
	CLEAR(&session->attached);
	free(session);
}

void session_notify(struct session *session, struct error *notice)
{
	enum { MOST_KEPT = 64 };

	if (notice && session->notices.count < MOST_KEPT)
		PUSH(&session->notices, notice);
	else
		error_free(notice);
}

void session_stand_down(struct session *session)
{
	if (session->has_stood_down || session->state == SESSION_IDLE)
		return;
	session->has_stood_down = true;
	experiments_abandon(&session->experiments);
	session->segment.plan->resting = true;
}

static struct error *choose_sampler(struct session *session)
{
	const enum sampler_choice choice = session->options.sampler;
	struct error *error = choice == SAMPLER_TIMER ? NULL : perf_check_sampler();

	session->threads.use_perf = choice != SAMPLER_TIMER && !error;
	if (error && choice == SAMPLER_PERF)
		return error_advise(error, "Without --sampler perf, coz falls back to CPU timers.");
	if (error)
		session_notify(
			session,
			error_advise(error,
				     "Sampling with CPU timers instead, which are coarser."));
	return NULL;
}

static void prepare_counting(struct session *session, const struct process *debugged)
{
	struct patcher *patcher = &session->counting.patcher;

	session->counting.cheapest = MECHANISM_PATCH + session->options.count_by;
	session->counting.debugged = debugged;
	patcher->plan->catches_faults = true;
	patcher_disable_all(patcher);
	patcher->occupied.count = 0;
	patcher->has_run = debugged;
	if (!debugged)
		return;
	patcher_occupy_exits(patcher);
	/* In the wrong module an address is far out of range, which does no harm. */
	EACH (address, &session->options.occupied)
		EACH (loaded, &debugged->modules)
			if (*address - loaded->bias <= UINT32_MAX)
				PUSH(&patcher->occupied,
				     coz_place_make(loaded->module, *address - loaded->bias));
}

static struct error *set_markers(struct session *session, pid_t present)
{
	processes_update(&session->processes);
	processes_sweep(&session->processes);

	const struct process *process =
		present ? processes_find(&session->processes, present) : NULL;

	if (present && !process)
		return error_advise(error_new("process %d has not loaded coz's runtime", present),
				    "It may have called exec. Try again.");
	EACH (each, &session->processes.list)
		session_tell_apart(session, *each);
	prepare_counting(session, process);
	TRY(markers_create(&session->markers, &session->options, process));
	EACH (each, &session->processes.list)
		TRY(markers_apply(&session->markers, *each));
	session->counting.debugged = NULL;
	if (!process)
		return NULL;
	TRY(markers_check(&session->markers, process));
	/* Points can be set at any later stop. */
	if (session->options.is_open_ended || session->options.join)
		return NULL;
	TRY(session_require_point(session, process));
	session_notify(session, session_foresee(session, process));
	return NULL;
}

static void start_counts(struct session *session, uint64_t now)
{
	rings_drain(&session->rings, session->segment.shared, NULL, now);
	session->rings.words_read = session->rings.words_lost = 0;
	points_restart(&session->points, now, session->state == SESSION_RUNNING);
	for (int i = 0; i < COZ_TROUBLES; i++)
		session->troubles_at_begin[i] = session->segment.shared->troubles[i];
	experiments_restart(&session->experiments, now);
	director_restart(&session->director, now);
	threads_restart(&session->threads, now);
	session->next_tick = now;
	session->next_totals = now + 250 * MILLISECOND;
	session->next_counts = now + 2 * SECOND;
}

static struct error *prepare_run(struct session *session, const char *command, pid_t present)
{
	struct coz_plan *plan = session->segment.plan;

	TRY(options_check(&session->options));
	TRY(choose_sampler(session));
	if (session->options.join)
		TRY(member_join(session, command, present));
	plan->has_peers = session->options.join != NULL;
	plan->keeps_compiled_code = budget_is_tight(&session->options);
	session->kinds.service = session->options.service;
	TRY(set_markers(session, present));
	TRY(recorder_begin(&session->recorder, &session->options, command,
			   session->threads.use_perf ? "perf" : "timer", plan->period));
	record_attached_services(session);
	if (!present || plan->debugged)
		warn_of_lone_rank(session);
	return NULL;
}

struct error *session_begin_run(struct session *session, struct options *options,
				const char *command, pid_t present)
{
	struct coz_plan *plan = session->segment.plan;

	markers_clear(&session->markers);
	member_clear(session);
	options_clear(&session->options);
	session->has_stood_down = false;
	session->options = *options;
	*options = (struct options){ 0 };
	session->threads.spares_switches =
		!session->options.times_only && session->options.sampler != SAMPLER_PERF;
	collector_clear(&session->collector);
	slicer_clear(&session->slicer);
	session_set_period(session);
	director_clear(&session->director);
	queues_clear(&session->experiments.queues);
	session->execution.is_baseline =
		session->options.end_to_end && execution_plan(&session->options);

	struct error *error = prepare_run(session, command, present);

	if (error) {
		markers_clear(&session->markers);
		if (session->member.standing == JOINED)
			error_free(member_leave(session));
		member_clear(session);
		return error;
	}
	plan->hold = session->markers.list.count || session->options.end_to_end;
	session->state = present ? SESSION_RUNNING : SESSION_STARTING;
	session->load = (struct load){ 0 };
	session->quota = session->tight_quota = (struct cpu_quota){ 0 };
	session->interruption = NULL;
	EACH (pid, &session->attached)
		if (!plan->debugged && processes_find(&session->processes, *pid))
			wide_patches_write(&session->counting.patcher,
					   processes_find(&session->processes, *pid));
	session->strays = (struct strays){ 0 };
	session->java = (struct java_run){ 0 };
	start_counts(session, clock_now());
	session->strays.looked = clock_now();
	session->stops = stops_start(&session->segment, plan->debugged ? present : 0, clock_now());
	plan->sampling = true;
	return NULL;
}

uint64_t session_elapsed(const struct session *session)
{
	const uint64_t wall = clock_now() - session->experiments.began;

	return session->stops.has_run ? wall - MIN(session->stops.total, wall) : 0;
}

static void write_visits(struct recorder *recorder, const struct live_point *point)
{
	struct latencies *latencies = point->latencies;

	record_visits(recorder,
		      &(struct visits){ point_name(point), point->place, point->run_visits,
					latencies ? pairing_unmatched(latencies->pairing) : 0,
					latencies ? &latencies->undisturbed : NULL });
}

void session_write_totals(struct session *session)
{
	const struct threads *threads = &session->threads;
	const uint64_t unsampled = budget_unsampled(&session->experiments.budget, clock_now()) +
				   session->java.warm_up.held;

	collector_write(&session->collector);
	EACH (point, &session->points.list)
		if ((*point)->is_wanted)
			write_visits(&session->recorder, *point);
	record_totals(&session->recorder,
		      (struct run_totals){
			      session_elapsed(session), session->experiments.calm_duration,
			      session->experiments.unvisited, unsampled, session->collector.samples,
			      session->collector.cpu, session->experiments.handoffs,
			      threads->elapsed > 0 ? MIN(threads->idle / threads->elapsed, 1) : 0,
			      threads_stolen_share(threads, session_elapsed(session)), 0 });
}

void session_flush(struct session *session)
{
	const uint64_t now = clock_now();

	rings_drain(&session->rings, session->segment.shared, &session->collector, now);
	ledger_log_drain(&session->ledger_log, &session->segment);
	markers_update(&session->markers);
	points_read(&session->points, now);
	slicer_cut(&session->slicer, &session->experiments);
	session_write_totals(session);
	sites_write_counts(&session->sites);
}

struct error *session_end_run(struct session *session)
{
	struct coz_plan *plan = session->segment.plan;

	if (session->state == SESSION_IDLE)
		return NULL;
	load_note_end(&session->load, session);
	experiments_abandon(&session->experiments);
	session->state = SESSION_IDLE;
	plan->hold = plan->sampling = false;
	threads_stop_sampling(&session->threads);
	processes_update(&session->processes);
	processes_release(&session->processes);
	session_flush(session);
	session_diagnose(session);
	markers_clear(&session->markers);
	uplink_end_run(session);
	recorder_end(&session->recorder);

	struct error *failure = session->options.join ? member_leave(session) : NULL;

	load_stop(&session->load);
	return error_first(TAKE(session->recorder.failure), failure);
}
