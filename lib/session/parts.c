/* What front ends may see of a session. */
#include "lib/session/state.h"

#include "lib/symbols/downloads.h"

enum session_state session_state(const struct session *session)
{
	return session->state;
}

bool session_note_interruption(struct session *session, const char *reason)
{
	session->interruption = name_of(reason);
	EACH (point, &session->points.list)
		if ((*point)->run_visits > 1)
			return true;
	return session->experiments.finished;
}

struct error *session_take_notice(struct session *session)
{
	struct error *notice = downloads_take_notice();

	if (notice || !session->notices.count)
		return notice;
	notice = session->notices.items[0];
	memmove(session->notices.items, session->notices.items + 1,
		--session->notices.count * sizeof(struct error *));
	return notice;
}

const struct options *session_options(const struct session *session)
{
	return &session->options;
}

const struct markers *session_markers(const struct session *session)
{
	return &session->markers;
}

struct recorder *session_recorder(struct session *session)
{
	return &session->recorder;
}

const struct recorder *session_result(const struct session *session)
{
	if (session->member.is_first)
		return &session->member.whole;
	return session->options.join || session->uplink.has_gateway ? NULL : &session->recorder;
}

bool session_has_stood_down(const struct session *session)
{
	return session->has_stood_down;
}

struct processes *session_processes(struct session *session)
{
	return &session->processes;
}

struct threads *session_threads(struct session *session)
{
	return &session->threads;
}

struct points *session_points(struct session *session)
{
	return &session->points;
}

struct counting *session_counting(struct session *session)
{
	return &session->counting;
}

const struct stops *session_stops(const struct session *session)
{
	return &session->stops;
}
