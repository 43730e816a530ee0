/* What a run does and says only if it has a JVM. */
#include "lib/session/state.h"

#include "lib/base/clock.h"
#include "lib/control/java_markers.h"
#include "lib/symbols/java.h"

/* After its warm-up. By then a build tool too has most often started the program. */
#define TIME_TO_LOAD (4 * SECOND)
#define MOST_COMPILING 0.15

bool session_expects_jvm(struct session *session, const struct process *process)
{
	EACH (marker, &session->markers.list)
		if (!marker->search.found && marker->search.location.file &&
		    is_java_source(marker->search.location.file))
			return true;
	return process_has_file(process, &session->code, path_is_java_launcher) ||
	       process_has_file(process, &session->code, path_is_jvm);
}

static struct error *first_doubt(struct session *session)
{
	TRY(java_explain_trouble(session->segment.shared));
	EACH (marker, &session->markers.list) {
		TRY(java_marker_explain_refusal(marker));
		if (!marker->search.found && marker->search.location.text &&
		    session_elapsed(session) > session->java.settled + TIME_TO_LOAD)
			return error_advise(
				marker_explain_failure(&session->markers, marker),
				"It stays pending, in case a class that loads later has it.");
	}
	return NULL;
}

void session_tend_java(struct session *session)
{
	if (!session->markers.has_asked_jvms || session->collector.drops_samples ||
	    session->markers.newest_jvm != session->java.warm_up.jvm)
		session->java.settled = session_elapsed(session);
	if (!session->markers.has_asked_jvms)
		return;
	markers_update(&session->markers);
	warm_up_update(&session->java.warm_up, &session->collector, session->markers.newest_jvm,
		       session_elapsed(session), session->experiments.phase == PHASE_RESTING);

	struct error *doubt = session->java.has_told ? NULL : first_doubt(session);

	session->java.has_told |= doubt != NULL;
	session_notify(session, doubt);
}

static bool warn_of(struct session *session, const char *code, struct error *error)
{
	if (!error)
		return false;
	record_warning(&session->recorder, code, "%s.\n%s", error->cause, error->remedy);
	error_free(error);
	return true;
}

bool warn_of_java_point(struct session *session, const struct live_point *point)
{
	bool has_warned = false;

	EACH (marker, &session->markers.list)
		if (marker->point == point)
			has_warned |=
				warn_of(session, "point-failed",
					java_marker_explain_refusal(marker)) ||
				(!point->run_visits &&
				 warn_of(session, "point-not-reached",
					 java_marker_explain_silence(&session->markers, marker)));
	return has_warned;
}

bool warn_of_warm_up(struct session *session)
{
	const uint64_t held = session->java.warm_up.held, elapsed = session_elapsed(session);

	if (2 * held <= elapsed)
		return false;
	record_warning(
		&session->recorder, "run-too-short",
		"The JVM took %s of the %s to warm up, and that time is left out.\nGive it more work. To profile the warm-up itself, add --wait 0.",
		duration_format((double)held).text, duration_format((double)elapsed).text);
	return true;
}

void warn_of_jvm(struct session *session)
{
	const double compiling =
		(double)session->collector.cpu_compiling / (double)(session->collector.cpu + 1);

	warn_of(session, "unknown-jvm", java_explain_trouble(session->segment.shared));
	if (compiling > MOST_COMPILING && session->experiments.finished &&
	    !session->options.end_to_end)
		record_warning(
			&session->recorder, "still-warming",
			"The JVM was still warming up: its compilers took %.0f%% of the CPU time. Gains may differ once they are done.\n"
			"Run for longer, or start experiments later with --wait.",
			100 * compiling);
}
