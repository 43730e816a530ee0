#include "cli/tracking.h"

#include "cli/commands.h"
#include "lib/arch/timestamp.h"
#include "lib/base/clock.h"
#include "lib/base/text.h"

#include <limits.h>
#include <poll.h>
#include <sys/param.h>

static const struct option table[] = {
	{ "count", required_argument, NULL, 'c' },  { "follow-exec", no_argument, NULL, 'e' },
	{ "follow-fork", no_argument, NULL, 'f' },  { "no-header", no_argument, NULL, 'n' },
	{ "cycles", no_argument, NULL, 't' },	    { "verbose", no_argument, NULL, 'v' },
	{ "debug", no_argument, NULL, 'D' },	    { "samples", required_argument, NULL, 'N' },
	{ "output", required_argument, NULL, 'o' }, { "interval", required_argument, NULL, 'T' },
	{ "pid", required_argument, NULL, 'p' },    { "json", no_argument, NULL, 0 },
	{ "help", no_argument, NULL, 'h' },	    { 0 },
};

static struct error *parse_interval(const char *text, uint64_t *interval)
{
	TRY(duration_parse(text, interval));
	return *interval >= MILLISECOND ?
		       NULL :
		       error_advise(error_new("an interval of %s is too short", text),
				    "Give -T 0.001 or more.");
}

static struct error *set_option(struct tracking *tracking, const char *name)
{
	tracking->plan.follows_exec |= IS_OPTION("follow-exec");
	tracking->plan.follows_fork |= IS_OPTION("follow-fork");
	tracking->omits_header |= IS_OPTION("no-header");
	tracking->rows.is_verbose |= IS_OPTION("verbose");
	tracking->rows.as_json |= IS_OPTION("json");
	tracking->wants_detail |= IS_OPTION("debug");
	tracking->wants_help |= IS_OPTION("help");
	if (IS_OPTION("count"))
		return plan_add_set(&tracking->plan, optarg);
	if (IS_OPTION("samples"))
		return parse_integer("number of samples", optarg, 1, LONG_MAX,
				     &tracking->most_samples);
	if (IS_OPTION("pid"))
		return parse_integer("process id", optarg, 1, INT_MAX, &tracking->pid);
	if (IS_OPTION("interval"))
		return parse_interval(optarg, &tracking->interval);
	if (IS_OPTION("output"))
		tracking->output = strcmp(optarg, "-") == 0 ? NULL : name_of(optarg);
	if (IS_OPTION("cycles") && !tracking->rows.cycles_per_nanosecond) {
		plan_add_cycles(&tracking->plan);
		tracking->rows.cycles_per_nanosecond = timestamp_rate();
	}
	return NULL;
}

struct error *tracking_parse(struct tracking *tracking, int argc, char **argv)
{
	optind = 0;
	/* As `coz run` takes it. */
	for (const char *name; optind >= argc || strcmp(argv[optind], "---") != 0;) {
		TRY(next_option(argc, argv, "+c:efntvDN:o:T:p:", table, &name));
		if (!name)
			break;
		TRY(set_option(tracking, name));
	}
	optind += optind < argc && strcmp(argv[optind], "---") == 0;
	tracking->command = optind < argc ? argv + optind : NULL;
	if (tracking->wants_help)
		return NULL;
	if (!tracking->plan.sets.count)
		return error_advise(
			error_new("track needs events to count"),
			"For example: -c task-clock,page-faults. `coz track -h` lists them.");
	if (tracking->command && tracking->pid)
		return error_advise(error_new("track takes a command or -p, not both"),
				    "Leave one out.");
	return NULL;
}

struct error *tracking_open(struct tracking *tracking, FILE *log)
{
	tracking->rows.plan = tracking->tracker.plan = &tracking->plan;
	tracking->tracker.rows = &tracking->rows;
	if (tracking->wants_detail) {
		tracking->tracker.log = log;
		plan_describe(&tracking->plan, log);
	}
	TRY(plan_check(&tracking->plan));
	return tracker_open(&tracking->tracker);
}

struct error *tracking_open_output(struct tracking *tracking, FILE *otherwise)
{
	tracking->rows.out = tracking->output ? fopen(tracking->output, "we") : otherwise;
	return tracking->rows.out ?
		       NULL :
		       error_advise(error_from_errno("cannot write %s", tracking->output),
				    "Give -o another file.");
}

void tracking_start_clock(struct tracking *tracking)
{
	tracking->rows.began = clock_now();
	tracking->next_tick = tracking->interval ? tracking->rows.began + tracking->interval : 0;
}

bool tracking_has_all_samples(const struct tracking *tracking)
{
	return tracking->most_samples && tracking->samples >= tracking->most_samples;
}

void tracking_sample(struct tracking *tracking)
{
	tracker_tick(&tracking->tracker);
	tracking->samples++;
}

bool tracking_is_due(struct tracking *tracking)
{
	const uint64_t now = clock_now();

	if (!tracking->next_tick || now < tracking->next_tick)
		return false;
	/* Ticks that we slept through make one long interval. */
	tracking->next_tick =
		now + tracking->interval - (now - tracking->next_tick) % tracking->interval;
	return tracking->tracker.threads.count;
}

void tracking_wait(struct tracking *tracking, int other, int second)
{
	struct pollfd watched[] = { { tracking->tracker.rests ? -1 : tracking->tracker.feed.wakeups,
				      POLLIN, 0 },
				    { other, POLLIN, 0 },
				    { second, POLLIN, 0 } };
	const uint64_t now = clock_now();
	const uint64_t until =
		MAX(now, MIN(tracking->tracker.next_update, tracking->next_tick ?: NEVER));
	const struct timespec delay = { (time_t)((until - now) / SECOND),
					(long)((until - now) % SECOND) };

	ppoll(watched, COUNT_OF(watched), &delay, NULL);
	tracker_update(&tracking->tracker);
}

void tracking_close(struct tracking *tracking)
{
	tracker_close(&tracking->tracker);
	if (tracking->output && tracking->rows.out)
		fclose(tracking->rows.out);
	plan_clear(&tracking->plan);
}
