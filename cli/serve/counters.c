/* coz serve-track: counts in GDB's programs for `coz track`, and keeps the rows until the next
 * stop. */
#include "cli/commands.h"

#include "cli/serve/messages.h"
#include "cli/tracking.h"
#include "lib/base/clock.h"
#include "lib/linux/launch.h"
#include "lib/linux/proc.h"
#include "lib/track/visits.h"

#include <fcntl.h>
#include <poll.h>

struct counters {
	struct tracking *tracking; /* NULL until it is on */
	struct text reply, data, rows, notes;
	struct plan no_events;
	struct feed launches; /* of GDB's own, so that a `run` is counted from its start */
	struct visits visits;
	struct table profiled; /* each point's visits at the last stop, by the profiler's count */
	struct reading *at_last_stop;
	pid_t debugged;
	bool has_counted; /* since the last stop */
};

/* PID, then for each point its name, its addresses, any obstacle to counting it, and the profiler's
 * count of visits. */
enum { NAME, ADDRESSES, OBSTACLE, PROFILED, POINT_WORDS };

static void begin_rows(struct counters *counters)
{
	if (!counters->tracking->output)
		counters->tracking->rows.out = text_stream(&counters->rows);
}

static void attach(struct counters *counters, pid_t pid)
{
	if (!counters->has_counted)
		tracking_start_clock(counters->tracking);
	say(&counters->notes, tracker_attach(&counters->tracking->tracker, pid));
	counters->debugged = pid;
	counters->has_counted = true;
}

/* GDB starts a program by `SHELL -c "exec ..."`. The kernel announces an exec before it maps the
 * program, and gives the arguments after. */
static bool is_startup_shell(pid_t pid)
{
	AUTO_FREE char *path = text_format("/proc/%d/cmdline", pid);
	AUTO_CLOSE const int file = open(path, O_RDONLY | O_CLOEXEC);
	static const char middle[] = "\0-c\0exec ";
	char words[1024] = "";

	for (int tries = 0; tries < 1000 && pread(file, words, sizeof words / 2, 0) == 0; tries++)
		usleep(200);
	return memcmp(words + strlen(words), middle, sizeof middle - 1) == 0;
}

/* GDB holds a program after its exec while it reads symbols, which gives us the time. */
static void notice_launches(struct counters *counters)
{
	const struct tracker *tracker = &counters->tracking->tracker;

	feed_collect(&counters->launches);
	for (const struct news *news; (news = feed_next(&counters->launches, NEVER));) {
		if (news->kind != NEWS_EXEC || process_status_field(news->pid, "TracerPid") <= 0 ||
		    process_status_field(news->pid, "PPid") != plugin_process() ||
		    is_startup_shell(news->pid))
			continue;
		if (!tracker_has(tracker, news->pid))
			attach(counters, news->pid);
		visits_watch(&counters->visits, news->pid, true);
	}
}

static void turn_off(struct counters *counters)
{
	if (counters->tracking)
		tracking_close(counters->tracking);
	free(TAKE(counters->tracking));
	free(TAKE(counters->at_last_stop));
	free(text_finish(&counters->rows));
	visits_clear(&counters->visits);
}

static struct error *watch_launches(struct counters *counters)
{
	if (counters->launches.plan)
		return NULL;
	counters->no_events.follows_fork = true;
	counters->launches.plan = &counters->no_events;
	TRY(feed_open(&counters->launches));
	return feed_follow(&counters->launches, plugin_process(), 1, 0) ?
		       NULL :
		       error_from_errno("cannot watch GDB for the programs that it starts");
}

static struct error *prepare(struct counters *counters, struct tracking *tracking)
{
	tracking->plan.is_debugged = tracking->plan.follows_exec = true;
	TRY(tracking_open(tracking, text_stream(&counters->notes)));
	TRY(watch_launches(counters));
	TRY(tracking_open_output(tracking, stderr));
	if (tracking->output && !tracking->omits_header)
		rows_print_header(&tracking->rows);
	return NULL;
}

/* `words` are a command line. Gives a word if that is one for the shell. */
static struct error *turn_on(struct counters *counters, char **words, size_t count)
{
	AUTO_FREE struct tracking *tracking = NEW(struct tracking);
	struct error *error = tracking_parse(tracking, (int)count, words);
	const bool is_for_shell = tracking->wants_help || tracking->command || tracking->pid;

	if (!error && is_for_shell)
		add_data(&counters->data, "shell");
	if (error || is_for_shell || (error = prepare(counters, tracking))) {
		tracking_close(tracking);
		return error;
	}
	turn_off(counters);
	counters->has_counted = false;
	counters->at_last_stop =
		allocate(tracking->plan.pics.count, sizeof *counters->at_last_stop);
	counters->tracking = TAKE(tracking);
	begin_rows(counters);
	return NULL;
}

static struct visits read_points(char *const *words, size_t count)
{
	struct visits visits = { 0 };

	for (size_t at = 1; at + POINT_WORDS <= count; at += POINT_WORDS)
		if (!*words[at + PROFILED])
			visits_add(&visits, words[at + NAME], words[at + ADDRESSES],
				   words[at + OBSTACLE]);
	return visits;
}

/* Begins the stretch up to the next stop. */
static void prepare_to_go(struct counters *counters, char *const *words, size_t count)
{
	const pid_t pid = pid_in(words[0]);

	visits_clear(&counters->visits);
	counters->visits.points = read_points(words, count).points;
	for (size_t at = 1; at + POINT_WORDS <= count; at += POINT_WORDS)
		if (*words[at + PROFILED])
			*(uint64_t *)table_ensure(
				&counters->profiled, KEY(name_of(words[at + NAME])), 0,
				sizeof(uint64_t)) = strtoull(words[at + PROFILED], NULL, 10);
	if (!pid)
		return;
	if (!tracker_has(&counters->tracking->tracker, pid))
		attach(counters, pid);
	visits_watch(&counters->visits, pid, false);
}

static void print_visits(struct counters *counters, struct row row, char *const *words,
			 size_t count)
{
	AUTO(visits_clear) struct visits now = read_points(words, count);
	uint64_t visits;

	EACH (point, &now.points) {
		const char *obstacle = visits_read(&counters->visits, point, &visits);

		row.name = point->name;
		if (obstacle)
			say(&counters->notes,
			    error_advise(
				    error_new("no visits for \"%s\": %s", point->name, obstacle),
				    "Under \"coz start\" any point is counted."));
		else
			rows_print_per_visit(&counters->tracking->rows, &row, visits);
	}
	for (size_t at = 1; at + POINT_WORDS <= count; at += POINT_WORDS) {
		const uint64_t *before =
			table_get(&counters->profiled, KEY(name_of(words[at + NAME])), 0);

		row.name = words[at + NAME];
		visits = strtoull(words[at + PROFILED], NULL, 10);
		if (*words[at + PROFILED])
			rows_print_per_visit(&counters->tracking->rows, &row,
					     visits - (before && *before <= visits ? *before : 0));
	}
}

static void print_stop(struct counters *counters, char *const *words, size_t count)
{
	struct tracking *tracking = counters->tracking;
	struct tracker *tracker = &tracking->tracker;
	const size_t pics = tracking->plan.pics.count;
	const pid_t pid = pid_in(words[0]) ?: counters->debugged;
	AUTO_FREE struct reading *stretch = allocate(pics, sizeof *stretch);

	tracking_sample(tracking);
	for (size_t i = 0; i < pics; i++)
		stretch[i] = reading_since(tracker->reported[i], counters->at_last_stop[i]);
	memcpy(counters->at_last_stop, tracker->reported, pics * sizeof *stretch);
	print_visits(counters,
		     (struct row){ "visits", clock_now(), pid, pid, .set = tracker->set,
				   .readings = stretch },
		     words, count);
	tracker_next_set(tracker);
	say(&counters->notes, tracker_trouble(tracker));
}

static void show_rows(struct counters *counters)
{
	struct tracking *tracking = counters->tracking;

	if (tracking->output && (fflush(tracking->rows.out) != 0 || ferror(tracking->rows.out)))
		say(&counters->notes, error_from_errno("cannot write %s", tracking->output));

	AUTO_FREE char *rows = text_finish(&counters->rows);

	if (*rows && !tracking->omits_header) {
		tracking->rows.out = text_stream(&counters->reply);
		rows_print_header(&tracking->rows);
	}
	fputs(rows, text_stream(&counters->reply));
	begin_rows(counters);
}

/* Gives a word if that was the last sample. */
static void at_stop(struct counters *counters, char *const *words, size_t count)
{
	struct tracking *tracking = counters->tracking;
	const pid_t pid = pid_in(words[0]);

	notice_launches(counters);
	tracker_settle(&tracking->tracker);
	tracker_drop_untraced(&tracking->tracker);
	if (pid ? tracker_has(&tracking->tracker, pid) : counters->has_counted)
		print_stop(counters, words, count);
	else
		say(&counters->notes,
		    error_new(
			    pid ? "counting begins at this stop; for a child, -f begins it at the fork" :
				  "the program ended before counting could begin"));
	counters->has_counted = tracking->tracker.threads.count;
	if (tracking_has_all_samples(tracking))
		add_data(&counters->data, "last");
	else
		prepare_to_go(counters, words, count);
	show_rows(counters);
}

/* REQUEST FOLDER, then its own words. */
static struct error *perform(struct counters *counters, char **words, size_t count)
{
	if (count > 2 && strcmp(words[0], "on") == 0)
		return *words[1] && chdir(words[1]) != 0 ?
			       error_from_errno("cannot enter %s", words[1]) :
			       turn_on(counters, words + 2, count - 2);
	if (count < 3 || !counters->tracking)
		return unknown_request();
	if (strcmp(words[0], "stop") == 0) {
		at_stop(counters, words + 2, count - 2);
	} else if (strcmp(words[0], "ready") == 0) {
		notice_launches(counters);
		prepare_to_go(counters, words + 2, count - 2);
	} else {
		tracker_let_go(&counters->tracking->tracker);
		show_rows(counters);
		turn_off(counters);
	}
	return NULL;
}

static void answer(void *context, char *message)
{
	struct counters *counters = context;
	AUTO_FREE word_list words = message_words(message);
	struct error *error = perform(counters, words.items, words.count);
	const bool is_error = error;

	say(&counters->notes, error);

	AUTO_FREE char *notes = text_finish(&counters->notes);

	fputs(notes, text_stream(&counters->reply));
	send_reply(PLUGIN, is_error, &counters->reply, &counters->data);
	if (counters->tracking && counters->tracking->wants_detail)
		counters->tracking->tracker.log = text_stream(&counters->notes);
}

static void tend(struct counters *counters)
{
	struct tracking *tracking = counters->tracking;

	tracking_wait(tracking, PLUGIN, counters->launches.wakeups);
	notice_launches(counters);
	/* The last sample is left for a stop, at which GDB can be told. */
	if (tracking_is_due(tracking) && process_state(counters->debugged) != 't' &&
	    tracking->samples + 1 != tracking->most_samples)
		tracking_sample(tracking);
	if (tracking->output)
		fflush(tracking->rows.out);
}

int command_serve_track(int argc, char **argv)
{
	struct counters counters = { 0 };
	AUTO_FREE byte_buffer input = { 0 };
	struct error *error = leave_gdb();

	(void)argc;
	(void)argv;
	if (error)
		return error_exit_status(error);
	launch_prepare(NULL, (const int[]){ 0 }, NULL);
	while (read_requests(&input, answer, &counters)) {
		if (counters.tracking)
			tend(&counters);
		else
			poll(&(struct pollfd){ PLUGIN, POLLIN, 0 }, 1, -1);
	}
	turn_off(&counters);
	feed_close(&counters.launches);
	table_clear(&counters.profiled, free);
	free(text_finish(&counters.notes));
	return 0;
}
