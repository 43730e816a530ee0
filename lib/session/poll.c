/* The controller's work while a run lasts. */
#include "lib/session/state.h"

#include "lib/attach/bare.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/control/scope.h"
#include "lib/profile/live.h"
#include "lib/symbols/paths.h"

#include <sys/param.h>
#include <sys/wait.h>

#define TICK (20 * MILLISECOND)
/* New threads share a core for up to this long, which would distort the first baseline alone. */
#define SPREADING (60 * MILLISECOND)

static void begin_timing(struct session *session, uint64_t now)
{
	experiments_restart(&session->experiments, now);
	director_restart(&session->director, now);
	session->threads.machine = machine_times_read();
}

static bool holds_point(struct session *session, struct code_file *file)
{
	EACH (spot, &file->spots)
		if ((*spot)->point)
			return true;
	return file->is_executable && !is_installed(file->path) &&
	       recorder_is_first_mention(&session->recorder, file, "macros") &&
	       code_file_is_own_and(file, module_uses_macros);
}

/* Modules tell a run's build, and a short run may get samples only in a script's shell. */
static void record_modules_with_points(struct session *session, const struct process *process)
{
	if (process->is_load)
		return;
	EACH (loaded, &process->modules) {
		struct code_file *file = code_file(&session->code, loaded->module);

		if (file && holds_point(session, file) && code_file_in_scope(&session->code, file))
			record_module(&session->recorder, file);
	}
}

static struct error *welcome(struct session *session, struct process *process)
{
	session_tell_apart(session, process);

	struct error *error = markers_apply(&session->markers, process);

	record_modules_with_points(session, process);
	if (session->state == SESSION_RUNNING || process->is_load) {
		if (error)
			record_warning(&session->recorder, "point-failed", "%s.\n%s", error->cause,
				       error->remedy ?: "");
		error_free(error);
		return NULL;
	}
	TRY(error ?: markers_check(&session->markers, process));
	session->state = SESSION_RUNNING;
	session_notify(session, session_foresee(session, process));
	/* The time spent reading debug info is not part of the run. */
	begin_timing(session, clock_now());
	return NULL;
}

static void begin_execution(struct session *session)
{
	if (!session->execution.is_awaited)
		return;
	session->execution.is_awaited = false;
	if (clock_now() >= session->director.review_due || !session->director.chooser.choices.count)
		steering_review(session);
	if (session->execution.is_baseline)
		session_set_period(session);
	session->segment.plan->lease = uplink_lease(session, clock_now());
	steering_begin_whole_run(session, session->execution.is_baseline);
	session->execution.is_baseline = session->experiments.order.speedup > 0;
}

static struct error *greet_processes(struct session *session)
{
	if (!processes_update(&session->processes))
		return NULL;
	EACH (process, &session->processes.list)
		if ((*process)->is_held && session->state != SESSION_IDLE)
			TRY(welcome(session, *process));
	if (!session->segment.plan->debugged)
		begin_execution(session);
	processes_release(&session->processes);
	return NULL;
}

/* A slow debugger holds a thread at each signal. That spoils a short experiment, but any whole
 * execution has such moments. */
static bool spoils_experiment(const struct session *session, uint64_t now)
{
	const struct stops *stops = &session->stops;

	if (session->experiments.phase == PHASE_WHOLE_RUN)
		return stops->by_debugger || now - stops->began > 250 * MILLISECOND;
	return session->experiments.phase != PHASE_RESTING;
}

static void mind_stops(struct session *session, uint64_t now)
{
	struct stops *stops = &session->stops;
	const bool had_run = stops->has_run;
	const uint64_t stopped = stops->total;

	stops_update(stops, &session->processes, now, now >= session->next_tick);
	budget_skip(&session->experiments.budget, stops->total - stopped);
	if (stops->is_stopped && spoils_experiment(session, now))
		experiments_abandon(&session->experiments);
	if (stops->has_run && !had_run) {
		begin_timing(session, now);
		begin_execution(session);
	}
	session->rings.resumed = stops->is_stopped ? now : stops->resumed;
}

static void answer_viewer(struct session *session)
{
	AUTO_CLOSE const int viewer = live_accept(session->recorder.viewers);

	if (viewer >= 0)
		session_flush(session);
}

/* A sample costs some 55 us in a virtual machine, or 300 us under GDB. The first few hundred are
 * needed at once, to know what to test. */
void session_set_period(struct session *session)
{
	enum { FIRST_SAMPLES = 600 };
	static const uint32_t milliseconds[2][2] = { { 2, 4 }, { 4, 12 } };
	struct coz_plan *plan = session->segment.plan;
	/* A thread that never waits pauses only at its samples, and a dilated one has a pause at
	 * each. Long ones make threads in lockstep wait for each other. */
	static const uint32_t when_joined[2] = { 1, 4 };
	const bool has_enough = session->collector.samples > FIRST_SAMPLES;

	plan->period =
		session->options.period ?:
					  (session->options.join ? when_joined[plan->debugged != 0] :
								   milliseconds[plan->debugged != 0][has_enough]) *
				MILLISECOND;
}

/* Our own turns slow a program that fills the cores, and there is little to see while it rests. */
static uint64_t tick_length(const struct session *session)
{
	return session->segment.plan->resting ? 5 * TICK : TICK;
}

static void tick(struct session *session, uint64_t now)
{
	const uint64_t elapsed = now - session->experiments.began, length = tick_length(session);

	session->next_tick =
		now + length * 3 / 4 + random_next(&(struct random){ now }) % (length / 2);
	threads_update(&session->threads, now, session->stops.is_stopped,
		       session->experiments.order.kind == ORDER_BASELINE);
	answer_viewer(session);
	ledger_log_drain(&session->ledger_log, &session->segment);
	if (session->stops.is_stopped)
		return;
	/* Ever less often, so that the file grows with the logarithm of the time. */
	if (now >= session->next_counts) {
		sites_write_counts(&session->sites);
		session->next_counts = now + MIN(2 * elapsed, 300 * SECOND);
	}
	/* A director asks for them, when they fit its own. */
	if (now >= session->next_totals && !session->options.join) {
		session_write_totals(session);
		session->next_totals = now + MIN(MAX(elapsed / 4, 250 * MILLISECOND), 30 * SECOND);
	}
}

static bool needs_fine_polling(const struct session *session)
{
	EACH (point, &session->points.list)
		if ((*point)->kind == POINT_LATENCY && !(*point)->now.is_timed)
			return session->experiments.phase == PHASE_MEASURING;
	return false;
}

bool session_has_waited(const struct session *session)
{
	return !session->collector.drops_samples &&
	       (session->options.end_to_end ||
		session_elapsed(session) >= MAX(session->options.wait, SPREADING));
}

/* Returns when to come back for that. */
static uint64_t experiment(struct session *session, uint64_t now)
{
	if (session->has_stood_down)
		return NEVER;
	if (session->options.join)
		return member_advance(session, now);
	if (session->stops.is_stopped || session->options.times_only)
		return NEVER;
	if (now > session->segment.plan->lease && session->uplink.is_open) {
		experiments_abandon(&session->experiments);
		return NEVER;
	}
	if (session_has_waited(session))
		return session->options.end_to_end ? NEVER : steering_advance(session, now);
	budget_ration(&session->experiments.budget, &session->segment, &session->options, now);
	return NEVER;
}

/* Returns when to come back. */
static uint64_t work(struct session *session)
{
	struct coz_plan *plan = session->segment.plan;
	uint64_t now = clock_now();

	/* We were stopped ourselves, or our link was, and the program has not been pausing. */
	if (now > plan->lease && (plan->speedup || plan->dilation))
		experiments_abandon(&session->experiments);
	uplink_tend(session);
	plan->lease = uplink_lease(session, now);
	mind_stops(session, now);
	session_tend_java(session);
	rings_drain(&session->rings, session->segment.shared, &session->collector, now);
	if (now >= session->next_tick)
		tick(session, now);
	if (now >= session->director.review_due && !session->stops.is_stopped &&
	    session->experiments.phase == PHASE_RESTING && !session->options.times_only &&
	    !plan->resting && !session->collector.drops_samples && !session->options.join)
		steering_review(session);
	/* Never between a baseline and its trial. */
	if (session->experiments.phase == PHASE_RESTING && !session->options.end_to_end)
		session_set_period(session);
	now = clock_now();

	const bool has_sleepers = plan->speedup && !plan->is_slowing &&
				  threads_credit_sleepers(&session->threads, now);

	points_read(&session->points, now);
	if (!session->options.join)
		slicer_update(&session->slicer, &session->experiments, session_elapsed(session));
	budget_note_visits(&session->experiments.budget, points_visits(&session->points));

	uint64_t next = MIN(session->next_tick, session->points.timings.due);
	const uint64_t wanted = experiment(session, now);

	next = MIN(next, wanted);
	if (has_sleepers || needs_fine_polling(session) || session->execution.is_awaited)
		next = MIN(next, now + MILLISECOND / 2 +
					 random_next(&(struct random){ now }) % MILLISECOND);
	return next;
}

static uint64_t deadline_of(const struct session *session)
{
	const struct options *options = &session->options;

	return options->duration && session->state == SESSION_RUNNING && session->stops.has_run ?
		       session->experiments.began + options->wait + options->duration :
		       NEVER;
}

void session_suspend(struct session *session)
{
	experiments_abandon(&session->experiments);
	session->stops.is_stopped = true;
	session->stops.thread = 0;
}

bool session_is_done(const struct session *session)
{
	return clock_now() >= deadline_of(session) ||
	       (session->options.until_settled &&
		(session->director.is_settled || session->member.is_settled));
}

static void mind_quota(struct session *session)
{
	const struct cpu_quota before = session->quota;

	EACH (process, &session->processes.list) {
		if (!(*process)->is_load) {
			session->quota = cpu_quota_of((*process)->pid, &session->quota_groups);
			break;
		}
	}
	if (before.period && session->quota.throttlings > before.throttlings)
		session->experiments.quota = session->tight_quota = session->quota;
	else
		session->experiments.quota = (struct cpu_quota){ 0 };
}

static void sweep(struct session *session)
{
	processes_sweep(&session->processes);
	counting_sweep(&session->counting);
	if (session->state == SESSION_IDLE)
		return;
	processes_look_for_lost(&session->processes);
	mind_quota(session);
	if (!session->stops.is_stopped)
		strays_look(&session->strays, &session->processes, clock_now());
}

/* Does what is due, then sleeps until there is more or a signal comes. */
static struct error *poll_once(struct session *session, enum next_turn turn)
{
	uint64_t next = clock_now() + 10 * tick_length(session);

	bare_answer_request(&session->segment);
	TRY(greet_processes(session));
	if (clock_now() >= session->next_sweep) {
		sweep(session);
		session->next_sweep = next;
	}
	if (session->state != SESSION_IDLE) {
		next = work(session);
		next = MIN(next, deadline_of(session));
	}
	load_tend(&session->load, session);
	if (turn == TURN_SOON)
		next = MIN(next, clock_now() + TICK);
	segment_wait(&session->segment, session->rings_heard, next);
	/* Read now, so that a signal during the caller's own work is not slept through. */
	session->rings_heard = session->segment.shared->doorbell;
	return NULL;
}

struct error *session_follow(struct session *session, enum next_turn (*take_turn)(void *front_end),
			     void *front_end)
{
	for (enum next_turn turn; (turn = take_turn(front_end)) != NO_MORE_TURNS;)
		TRY(poll_once(session, turn));
	return NULL;
}

void session_expect_execution(struct session *session)
{
	session->load = (struct load){ 0 };
	session->execution.is_awaited = session->options.end_to_end;
}

/* Some programs never exit with 0, so another status is a failure only once one has. */
static bool has_failed(struct session *session, int wait_status)
{
	session->execution.has_succeeded |= wait_status == 0;
	if (!session->options.end_to_end || wait_status == 0 ||
	    !(WIFSIGNALED(wait_status) || session->execution.has_succeeded))
		return false;
	session->execution.failures++;
	session->execution.failure = wait_status;
	session->execution.is_baseline = session->experiments.order.speedup == 0;
	return true;
}

void session_finish_execution(struct session *session, int wait_status)
{
	if (has_failed(session, wait_status))
		experiments_abandon(&session->experiments);
	rings_drain(&session->rings, session->segment.shared, &session->collector, clock_now());
	if (session->experiments.phase == PHASE_WHOLE_RUN)
		steering_end_whole_run(session);
	session->stops.has_run = true; /* it may all have been between two polls */
	session->recorder.execution++;
	processes_update(&session->processes);
	EACH (process, &session->processes.list)
		record_modules_with_points(session, *process);
	processes_sweep(&session->processes);
}

char *session_status(const struct session *session)
{
	const uint64_t visits = points_visits(&session->points);

	if (session->options.times_only)
		return text_format("coz: %.0f s, %s sample%s",
				   (double)session_elapsed(session) / SECOND,
				   count_format(session->collector.samples).text,
				   plural(session->collector.samples));
	if (session->collector.drops_samples)
		return text_format("coz: %.0f s, %s visit%s, waiting for the JVM to warm up",
				   (double)session_elapsed(session) / SECOND,
				   count_format(visits).text, plural(visits));
	if (session->member.status)
		return copy_string(session->member.status);
	return director_status(&session->director, session_elapsed(session), visits);
}
