#include "lib/remote/streams.h"

#include <errno.h>
#include <limits.h>
#include <sys/ioctl.h>
#include <sys/param.h>

enum { PIECE = 32 << 10, WINDOW = 256 << 10 };
/* A sender's last drain adds what a pipe holds. More than this is from no coz. */
enum { MOST_QUEUED = WINDOW + (2 << 20) };

void stream_close(struct stream *stream)
{
	close_at(&stream->file);
	stream->file = -1;
	bytes_clear(&stream->queued);
}

struct pollfd sender_watch(const struct stream *stream)
{
	return (struct pollfd){ stream->in_flight < WINDOW ? stream->file : -1, POLLIN, 0 };
}

ssize_t sender_read(struct stream *stream, struct link *link)
{
	char piece[PIECE];
	const ssize_t size = read(stream->file, piece, sizeof piece);

	if (size < 0 && (errno == EAGAIN || errno == EINTR))
		return 0;
	link_send(link, (struct message){ stream->node, stream->kind, piece, MAX(size, 0) });
	stream->in_flight += MAX(size, 0);
	if (size <= 0)
		stream_close(stream);
	return size;
}

void sender_drain(struct stream *stream, struct link *link)
{
	int waiting = 0;

	ioctl(stream->file, FIONREAD, &waiting);
	for (ssize_t size; waiting > 0 && (size = sender_read(stream, link)) > 0;)
		waiting -= (int)size;
}

void sender_hear(struct stream *stream, const struct message *message)
{
	if ((unsigned char)message->data[0] != stream->kind)
		return;

	const size_t taken = strtoull(message->data + 1, NULL, 10);

	stream->in_flight -= MIN(taken, stream->in_flight);
	if (!message->data[1])
		stream_close(stream);
}

struct pollfd receiver_watch(const struct stream *stream)
{
	return (struct pollfd){ bytes_size(&stream->queued) ? stream->file : -1, POLLOUT, 0 };
}

static void refuse_more(struct stream *stream, struct link *link)
{
	link_say(link, stream->node, MESSAGE_TAKEN, (char[]){ (char)stream->kind, '\0' });
	stream_close(stream);
}

void receiver_hear(struct stream *stream, struct link *link, const struct message *message)
{
	if (stream->file < 0)
		return;
	stream->has_ended |= message->size == 0;
	bytes_add(&stream->queued, message->data, message->size);
	if (bytes_size(&stream->queued) > MOST_QUEUED)
		refuse_more(stream, link);
	receiver_write(stream, link);
}

/* The file may be a terminal or a pipe that others share, so its flags stay as they are. */
void receiver_write(struct stream *stream, struct link *link)
{
	struct bytes *queued = &stream->queued;
	size_t taken = 0;

	for (struct pollfd entry;
	     (entry = receiver_watch(stream)).fd >= 0 && poll(&entry, 1, 0) > 0;) {
		const ssize_t size = write(stream->file, queued->data + queued->begin,
					   MIN(bytes_size(queued), PIPE_BUF));

		if (size < 0 && errno != EAGAIN && errno != EINTR)
			refuse_more(stream, link);
		if (size < 0)
			break;
		queued->begin += size;
		taken += size;
	}

	AUTO_FREE char *receipt = text_format("%c%zu", stream->kind, taken);

	if (taken)
		link_say(link, stream->node, MESSAGE_TAKEN, receipt);
	if (stream->has_ended && !bytes_size(queued))
		stream_close(stream);
}
