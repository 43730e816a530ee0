/* Says what time and which processes a run could not see. */
#include "lib/session/state.h"

#include "lib/base/text.h"
#include "lib/linux/job.h"
#include "lib/symbols/program.h"

/* Of the CPU time. */
#define WORTH_A_NOTE 0.05

static bool warn_if_refused(struct session *session, const char *program)
{
	AUTO_FREE char *path = realpath(program, NULL);
	struct error *error = path ? program_check(path) : NULL;

	if (!error)
		return false;
	record_warning(&session->recorder, "not-profiled", "A descendant was not profiled: %s.\n%s",
		       error->cause, error->remedy);
	error_free(error);
	return true;
}

/* One may be gone before any look at the processes. */
static void warn_of_programs(struct session *session)
{
	enum { MOST_NAMED = 3 };
	int named = 0;

	for (size_t i = 0; i < COZ_MAX_PROGRAMS && named < MOST_NAMED; i++) {
		struct coz_program *program = &session->segment.shared->programs[i];
		AUTO_FREE char *path = NULL;

		if (program->starts <= 0)
			continue;
		program->starts = 0;
		error_free(find_command(segment_path(&session->segment, program->path), &path));
		named += path && warn_if_refused(session, path);
	}
}

static void warn_of_lost_image(struct session *session)
{
	const char *program = session->processes.lost_image;

	if (program && !warn_if_refused(session, program) &&
	    session->segment.shared->troubles[COZ_TROUBLE_ENVIRONMENT] ==
		    session->troubles_at_begin[COZ_TROUBLE_ENVIRONMENT])
		record_warning(
			&session->recorder, "not-profiled",
			"%s was not profiled after its exec.\nIt may have another environment, user, root or network namespace, or too low a `ulimit -v`. Try `coz attach` on it.",
			program);
	session->processes.lost_image = NULL;
}

static void warn_of_strays(struct session *session)
{
	const struct strays *strays = &session->strays;
	const double share =
		(double)strays->time / (double)(strays->time + session->collector.cpu + 1);

	if (share > WORTH_A_NOTE)
		record_warning(
			&session->recorder, "unsampled-threads",
			"About %.0f%% of the CPU time was in threads that give no samples, such as %d (%s), so gains may be wrong.\n"
			"A thread from clone(2) is left alone. For others see \"What coz cannot see\" in coz(1).",
			100 * share, strays->example, strays->example_name);
}

static void warn_of_unknown_code(struct session *session)
{
	const double cpu = (double)(session->collector.cpu + 1);
	const double unknown = (double)code_unknown(&session->code)->cpu / cpu;
	const double named = (double)code_of_jits(&session->code)->cpu / cpu;

	if (unknown > WORTH_A_NOTE && !session->segment.shared->jvm_trouble)
		record_warning(
			&session->recorder, "unknown-code",
			"%.0f%% of the CPU time is in code that belongs to no file, as from a JIT. It counts as [unknown code].\n"
			"coz names such code if the program writes a perf map, as node does with --perf-basic-prof.",
			100 * unknown);
	if (named > WORTH_A_NOTE && !session->options.times_only)
		record_warning(
			&session->recorder, "untested-code",
			"%.0f%% of the CPU time is in a JIT's code, which coz can name but not test.\n`coz prof -f` lists it.",
			100 * named);
}

/* The other ranks do not pause, so code that only waits for them seems to matter. */
void warn_of_lone_rank(struct session *session)
{
	static const char remedy[] =
		"Give every rank the same --join NAME, or put the launcher under coz: coz run --- mpirun ...";
	const struct job job = job_of_launcher();

	if (!job.ranks || session->options.join || session->options.times_only)
		return;
	if (job.rank == 0)
		session_notify(
			session,
			error_advise(
				error_new("each of the job's %u ranks is being profiled alone, "
					  "which gives wrong gains",
					  job.ranks),
				"%s", remedy));
	record_warning(
		&session->recorder, "lone-rank",
		"Each of the job's %u ranks was profiled alone, so gains are wrong, and there is no verdict.\n%s",
		job.ranks, remedy);
}

void warn_of_unseen(struct session *session)
{
	warn_of_programs(session);
	warn_of_lost_image(session);
	warn_of_strays(session);
	warn_of_unknown_code(session);
}
