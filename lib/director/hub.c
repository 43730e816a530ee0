#include "lib/director/hub.h"

#include "lib/base/system.h"
#include "lib/director/hub_state.h"
#include "lib/link/meeting.h"
#include "lib/linux/family.h"
#include "lib/linux/launch.h"
#include "lib/profile/live.h"

#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/socket.h>

/* That of a trial at 50%, which is what results are ranked by. */
#define USUAL_DILATION 0.5

enum { EVENTS_AT_ONCE = 256 };

static void add_peer(struct hub *hub, int events, int channel)
{
	struct peer *peer = *PUSH(&hub->peers, NEW(struct peer));

	peer->link = link_open(channel, channel);
	epoll_ctl(events, EPOLL_CTL_ADD, channel,
		  &(struct epoll_event){ EPOLLIN, .data.ptr = peer });
}

static void hear_peer(struct hub *hub, struct peer *peer)
{
	struct message message;

	link_read(&peer->link);
	while (link_next(&peer->link, &message))
		nodes_hear(hub, peer, &message);
	if (!peer->link.is_closed)
		return;
	nodes_lose(hub, peer);
	link_close(&peer->link);
	if (peer == hub->peers.items[0])
		rounds_end(hub);
}

static void ping(struct hub *hub)
{
	AUTO_FREE char *status = summary_status(hub);
	struct text text = { 0 };
	FILE *out = begin_line(&text, "ping");

	put_count(out, "time", clock_now());
	put_text(out, "status", status);
	put_count(out, "settled", hub->director.is_settled);
	end_line(out);

	AUTO_FREE char *data = text_finish(&text);

	EACH (peer, &hub->peers) {
		if ((*peer)->living)
			link_say(&(*peer)->link, ALL_NODES, MESSAGE_PING, data);
		link_write(&(*peer)->link);
	}
}

static void tick(struct hub *hub, uint64_t now)
{
	ping(hub);
	if (hub->round == ROUND_END)
		return;
	if (hub->viewer < 0)
		hub->viewer = live_accept(hub->recorder.viewers);
	nodes_mind_silence(hub, now);
	rounds_tick(hub, now);
}

static void direct(struct hub *hub, struct meeting *meeting, int channel)
{
	const int events = epoll_create1(0);
	uint64_t next_tick = 0;

	add_peer(hub, events, channel);
	epoll_ctl(events, EPOLL_CTL_ADD, meeting->socket,
		  &(struct epoll_event){ .events = EPOLLIN });
	while (hub->round != ROUND_END || (hub->awaited && clock_now() < hub->give_up)) {
		struct epoll_event ready[EVENTS_AT_ONCE];
		const uint64_t now = clock_now(), wait = next_tick - MIN(now, next_tick);
		const int count =
			epoll_wait(events, ready, EVENTS_AT_ONCE, (int)howmany(wait, MILLISECOND));

		for (int i = 0, guest; i < count; i++) {
			if (ready[i].data.ptr)
				hear_peer(hub, ready[i].data.ptr);
			else if ((guest = meeting_admit(meeting)) >= 0)
				add_peer(hub, events, guest);
		}
		if (hub->round == ROUND_END)
			meeting_close(meeting);
		if (clock_now() < next_tick)
			continue;
		tick(hub, clock_now());
		next_tick = clock_now() + HEARTBEAT;
	}
}

/* The other links stay open until the first has shown its report. A launcher kills every rank as
 * soon as one has gone. */
static void finish(struct hub *hub)
{
	struct link *first = &hub->peers.items[0]->link;
	struct message message;

	summary_write(hub);
	summary_diagnose(hub);
	recorder_end(&hub->recorder);

	AUTO_FREE char *failure =
		hub->recorder.failure ? error_as_message(hub->recorder.failure) : NULL;

	link_say(first, ALL_NODES, MESSAGE_FINISHED, failure ?: "");
	while (link_wait(first, NEVER))
		while (link_next(first, &message))
			continue;
}

static void add_to_copy(void *copy, const char *text)
{
	write_fully(*(const int *)copy, text, strlen(text));
}

static struct error *start(const struct options *options, const char *command,
			   struct meeting *meeting, struct joining *joining)
{
	struct hub hub = { .options = options,
			   .recorder = { .file = -1,
					 .viewers = -1,
					 .forward = add_to_copy,
					 .context = &joining->copy },
			   .director = { .options = options, .recorder = &hub.recorder },
			   .dilation = MAX(USUAL_DILATION, options->speedup / 100.0),
			   .viewer = -1 };
	int ends[2];

	joining->copy = memfd_create("coz-profile", MFD_CLOEXEC);
	if (joining->copy < 0 || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
		return error_from_errno("cannot make a socket");
	joining->channel = ends[0];

	AUTO_CLOSE const int channel = ends[1];
	struct error *error = recorder_begin(&hub.recorder, options, command, NULL, 0);
	const int kept[] = { channel, joining->copy, meeting->socket, hub.recorder.file,
			     hub.recorder.viewers };
	const pid_t pid = error ? -1 : launch_helper(kept, COUNT_OF(kept));

	if (pid == 0) {
		prctl(PR_SET_NAME, "coz-director");
		direct(&hub, meeting, channel);
		finish(&hub);
		_exit(0);
	}
	if (pid > 0)
		family_disown(pid);
	error = error ?: pid < 0 ? error_from_errno("cannot start the director") : NULL;
	recorder_clear(&hub.recorder);
	return error;
}

struct error *hub_join(const struct options *options, const char *command, struct joining *joining)
{
	struct meeting meeting = { -1, .is_first = true };

	*joining = (struct joining){ -1, -1 };
	if (options->join)
		TRY(meeting_enter(options->join, &meeting));
	if (!meeting.is_first) {
		joining->channel = meeting.socket;
		return NULL;
	}

	struct error *error = start(options, command, &meeting, joining);

	if (!error) {
		close_at(&meeting.socket);
		return NULL;
	}
	meeting_close(&meeting);
	close_at(&joining->channel);
	close_at(&joining->copy);
	*joining = (struct joining){ -1, -1 };
	return error;
}

void hub_read_copy(int copy, struct recorder *recorder)
{
	AUTO_FREE char *path = text_format("/proc/self/fd/%d", copy);

	error_free(profile_read_file(&recorder->profile, path));
	EACH (run, &recorder->profile.runs)
		snprintf(recorder->run, sizeof recorder->run, "%s", (*run)->id ?: "");
}
