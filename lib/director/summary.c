/* The totals of joined programs, and why their run fell short. */
#include "lib/director/hub_state.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

enum { FEWEST_EXPERIMENTS = 6 };

#define SLOW_ROUND_TRIP (50 * MILLISECOND)

static void write_points(struct hub *hub)
{
	AUTO_FREE VECTOR(struct visits *) sums = { 0 };
	struct table index = { 0 };

	EACH (node, &hub->nodes) {
		EACH (own, &(*node)->merged.points) {
			struct visits *sum = table_ensure(&index, KEY(own->point.name),
							  own->point.kind, sizeof *sum);

			if (!sum->point.name)
				PUSH(&sums, sum);
			sum->point = own->point;
			sum->place = sum->place ?: own->place;
			sum->count += own->count;
			sum->unmatched += own->unmatched;
			histogram_gather(&sum->latencies, own->latencies);
		}
	}
	EACH (sum, &sums) {
		record_visits(&hub->recorder, *sum);
		free((*sum)->latencies);
	}
	table_clear(&index, free);
}

/* Its nodes' baselines follow each other if they are restarts, and are the same ones if they are
 * replicas. */
static void write_service(struct hub *hub, const struct service *service)
{
	double calm = 0;

	EACH (node, &hub->nodes)
		calm += (*node)->service == service ? (double)(*node)->merged.totals.calm_duration :
						      0;
	record_service(&hub->recorder,
		       (struct run_service){ service->name, service->hello.command,
					     service->is_here ? NULL : service->hello.host,
					     (uint64_t)fmin(calm * gauge_mean_stretch(&hub->gauge) /
								    (double)service->most,
							    0x1p60) });
}

void summary_write(struct hub *hub)
{
	struct run_totals totals = { hub_elapsed(hub), hub->calm_duration, hub->unvisited,
				     .handoffs = hub->handoffs,
				     .outside_share = gauge_mean_outside_share(&hub->gauge) };

	EACH (node, &hub->nodes) {
		const struct run_totals *own = &(*node)->merged.totals;

		totals.samples += own->samples;
		totals.cpu += own->cpu;
		totals.unsampled += own->unsampled / hub->nodes.count;
		totals.stolen_share = fmax(totals.stolen_share, own->stolen_share);
	}
	EACH (service, &hub->services)
		if ((*service)->has_run)
			write_service(hub, *service);
	write_points(hub);
	record_totals(&hub->recorder, totals);
	close_at(&hub->viewer);
	hub->viewer = -1;
}

static uint64_t visits_of(const struct node *node)
{
	uint64_t visits = 0;

	EACH (point, &node->merged.points)
		visits += point->count;
	return MAX(visits, node->state.visits);
}

static uint64_t all_visits(const struct hub *hub)
{
	uint64_t visits = 0;

	EACH (node, &hub->nodes)
		visits += visits_of(*node);
	return visits;
}

char *summary_status(const struct hub *hub)
{
	AUTO_FREE char *status = director_status(&hub->director, hub_elapsed(hub), all_visits(hub));
	size_t present = 0;

	EACH (peer, &hub->peers)
		present += (*peer)->present;
	return text_format("coz: %zu joined,%s", present, status + strlen("coz:"));
}

static void warn_of_company(struct hub *hub)
{
	uint64_t ranks = 0, joined = 0;

	EACH (service, &hub->services)
		ranks = MAX(ranks, (*service)->hello.ranks);
	EACH (node, &hub->nodes)
		joined += (*node)->is_rank;
	if (joined < ranks)
		record_warning(
			&hub->recorder, "lone-rank",
			"Only %" PRIu64 " of the job's %" PRIu64
			" ranks joined, since a name holds on one machine. So there is no verdict.\n"
			"Put the launcher under coz: coz run --on 'mpirun --stdin all ...' --- PROGRAM",
			joined, ranks);
	else if (hub->nodes.count == 1)
		record_warning(
			&hub->recorder, "none-joined",
			"No other program joined %s.\n"
			"Start each with that --join, as this user and on this machine. For another, add --on.",
			hub->options->join);
}

static void warn_of_too_little(struct hub *hub)
{
	const struct duration_text elapsed = duration_format((double)hub_elapsed(hub));
	const struct node *farthest = hub->nodes.items[0], *slowest = farthest;

	EACH (node, &hub->nodes) {
		farthest = (*node)->round_trip > farthest->round_trip ? *node : farthest;
		slowest = (*node)->unready > slowest->unready ? *node : slowest;
	}
	if (hub->has_fixed && !hub->director.chooser.choices.count)
		record_warning(
			&hub->recorder, "location-unresolved",
			"None of the joined programs has the line or function that was fixed.\n"
			"Check its spelling, and that its program has debug info.");
	else if (slowest->unready > hub_elapsed(hub) / 3)
		record_warning(&hub->recorder, "run-too-short",
			       "Experiments waited for %s during %s of the %s.\n"
			       "Its --wait or --max-slowdown holds them up, as does a stop in GDB.",
			       slowest->service->name,
			       duration_format((double)slowest->unready).text, elapsed.text);
	else if (farthest->round_trip > SLOW_ROUND_TRIP)
		record_warning(
			&hub->recorder, "run-too-short",
			"The link to %s takes %s there and back, so few experiments fit into %s.\n"
			"Run for longer, or from a nearer machine.",
			farthest->service->name, duration_format((double)farthest->round_trip).text,
			elapsed.text);
	else if (hub->dropped > hub->director.finished + 1)
		record_warning(
			&hub->recorder, "too-few-visits",
			"%" PRIu64
			" experiments were dropped, as visits stopped or programs came and went.\n"
			"Keep them all running under a steady load.",
			hub->dropped);
	else
		record_warning(&hub->recorder, "run-too-short",
			       "The joined programs were ready together for too little of the %s.\n"
			       "Run for longer. The profile ends when the first of them does.",
			       elapsed.text);
}

void summary_diagnose(struct hub *hub)
{
	bool has_points = false;

	if (!hub->began)
		return;
	EACH (node, &hub->nodes)
		has_points |= (*node)->merged.points.count;
	warn_of_company(hub);
	if (!has_points)
		record_warning(
			&hub->recorder, "no-progress-point",
			"None of the joined programs has a progress point.\n"
			"Give `-p FUNCTION` or `-p FILE:LINE` to the one that finishes each unit of work.");
	else if (all_visits(hub) && hub->director.finished < FEWEST_EXPERIMENTS)
		warn_of_too_little(hub);
}
