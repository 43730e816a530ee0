#include "lib/session/state.h"

#include "lib/link/protocol.h"
#include "lib/symbols/supplied.h"

#include <sys/mman.h>
#include <sys/param.h>

#define OWN_LEASE (2 * SECOND)
#define TIME_TO_ANSWER (10 * SECOND)

/* A piece of the profile is cut at the first line past this that begins no experiment's point. */
enum { USUAL_PIECE = 1 << 20 };

static void send_records(void *context, const char *text)
{
	struct session *session = context;
	const enum message_kind kind = session->options.join ? MESSAGE_RECORDS : MESSAGE_PROFILE;

	while (*text && session->member.standing != PARTED) {
		const char *cut = strnlen(text, USUAL_PIECE) < USUAL_PIECE ?
					  NULL :
					  strstr(text + USUAL_PIECE, "\nruntime\t");
		AUTO_FREE char *piece =
			must_exist(strndup(text, cut ? cut + 1 - text : PTRDIFF_MAX));

		uplink_say(session, kind, piece);
		text += strlen(piece);
	}
}

void uplink_open(struct session *session, int channel, uint32_t number)
{
	session->uplink = (struct uplink){ true, .link = link_open(channel, channel),
					   .number = number, .heartbeat = clock_now() };
	session->recorder.forward = send_records;
	session->recorder.context = session;
	session->recorder.has_no_file = true;
	launch_ring_for(channel);
}

void uplink_close(struct session *session)
{
	struct uplink *uplink = &session->uplink;
	const uint64_t give_up = clock_now() + TIME_TO_ANSWER;

	if (!uplink->is_open)
		return;
	while (bytes_size(&uplink->link.unsent) && link_wait(&uplink->link, give_up))
		continue;
	link_close(&uplink->link);
	EACH (message, &uplink->put_off)
		free(message->data);
	CLEAR(&uplink->put_off);
	*uplink = (struct uplink){ 0 };
	session->recorder.forward = NULL;
	session->recorder.has_no_file = false;
}

void uplink_say(struct session *session, enum message_kind kind, const char *text)
{
	link_say(&session->uplink.link, session->uplink.number, kind, text);
}

void uplink_send(struct session *session, enum message_kind kind, struct text *text)
{
	link_send_text(&session->uplink.link, session->uplink.number, kind, text);
}

/* Only a file that a record has told of. */
static void send_source(struct session *session, const char *path)
{
	const struct source_file *source =
		table_get(&session->recorder.sources.files, KEY(name_of(path)), 0);
	AUTO(bytes_clear) struct bytes bytes = { 0 };

	if (!source || !source->path || source->size > LONGEST_MESSAGE / 2)
		return;
	bytes_add(&bytes, path, strlen(path) + 1);
	bytes_add(&bytes, source->original, source->size);
	link_send(&session->uplink.link, (struct message){ session->uplink.number, MESSAGE_SOURCE,
							   bytes.data, bytes.end });
}

static void hear(struct session *session, const struct message *message)
{
	if (concerns_director(message->kind)) {
		member_hear(session, message);
	} else if (message->kind == MESSAGE_HEARTBEAT && !session->options.join) {
		session->uplink.heartbeat = clock_now();
	} else if (message->kind == MESSAGE_TOTALS && session->state != SESSION_IDLE) {
		session_flush(session);
	} else if (message->kind == MESSAGE_SOURCE) {
		send_source(session, message->data);
	}
}

static struct message copy_of(struct message message)
{
	message.data = memcpy(allocate(message.size + 1, 1), message.data, message.size);
	return message;
}

/* One may come up while another is dealt with, so each is a copy. */
static void take_in(struct uplink *uplink)
{
	struct message message;

	while (link_next(&uplink->link, &message))
		PUSH(&uplink->put_off, copy_of(message));
}

static struct message take_out(struct uplink *uplink, size_t index)
{
	struct message *messages = uplink->put_off.items;
	const struct message message = messages[index];

	memmove(messages + index, messages + index + 1,
		(--uplink->put_off.count - index) * sizeof message);
	return message;
}

void uplink_tend(struct session *session)
{
	struct uplink *uplink = &session->uplink;

	if (!uplink->is_open)
		return;
	link_write(&uplink->link);
	while (link_read(&uplink->link))
		take_in(uplink);
	take_in(uplink);
	while (uplink->put_off.count) {
		const struct message message = take_out(uplink, 0);

		hear(session, &message);
		free(message.data);
	}
	if (!uplink->link.is_closed)
		return;
	member_hear(session, &(struct message){ .kind = MESSAGE_LOST });
	session_stand_down(session);
}

struct message uplink_await(struct session *session, enum message_kind kind,
			    enum message_kind other, uint64_t patience)
{
	struct uplink *uplink = &session->uplink;
	const uint64_t give_up = clock_now() + patience;
	size_t at = 0;

	do {
		for (take_in(uplink); at < uplink->put_off.count; at++)
			if (uplink->put_off.items[at].kind == kind ||
			    uplink->put_off.items[at].kind == other)
				return take_out(uplink, at);
	} while (link_wait(&uplink->link, give_up));
	return (struct message){ 0 };
}

uint64_t uplink_lease(const struct session *session, uint64_t now)
{
	return session->uplink.is_open ? session->uplink.heartbeat + LINK_LEASE : now + OWN_LEASE;
}

void uplink_end_run(struct session *session)
{
	if (!session->uplink.has_gateway || clock_now() > session->uplink.link.heard + SECOND)
		return;
	uplink_say(session, MESSAGE_ECHO, "");
	for (;;) {
		const struct message message =
			uplink_await(session, MESSAGE_SOURCE, MESSAGE_ECHO, SECOND);

		if (message.kind == MESSAGE_SOURCE)
			send_source(session, message.data);
		free(message.data);
		if (message.kind != MESSAGE_SOURCE)
			return;
	}
}

static int fetch_debug_info(void *context, const char *path, const char *build_id)
{
	struct session *session = context;
	const int file = memfd_create("coz-debug-info", MFD_CLOEXEC);

	for (uint64_t size = 0;;) {
		struct text text = { 0 };
		FILE *out = begin_line(&text, "debug-info");

		put_text(out, "path", path);
		put_text(out, "build-id", build_id);
		put_count(out, "offset", size);
		end_line(out);
		uplink_send(session, MESSAGE_DEBUG_INFO, &text);

		const struct message part = uplink_await(session, MESSAGE_DEBUG_INFO,
							 MESSAGE_DEBUG_INFO, TIME_TO_ANSWER);
		const bool has_failed = !part.data || !write_fully(file, part.data, part.size);

		/* A late part would be taken for one of the next file. */
		if (!part.data)
			supplied_ask_by(NULL, NULL);
		free(part.data);
		if (!has_failed && size && !part.size)
			return file;
		if (has_failed || !part.size)
			break;
		size += part.size;
	}
	close_at(&file);
	return -1;
}

void session_serve_gateway(struct session *session, int channel, uint32_t number)
{
	uplink_open(session, channel, number);
	session->uplink.has_gateway = true;
	session->recorder.sources.keeps_originals = true;
	supplied_ask_by(fetch_debug_info, session);
}

bool session_tell_gateway(struct session *session, enum message_kind kind, const char *text)
{
	if (session->uplink.has_gateway)
		uplink_say(session, kind, text);
	return session->uplink.has_gateway;
}
