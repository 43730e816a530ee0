#include "lib/link/link.h"

#include "lib/base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/param.h>
#include <sys/socket.h>

/* A line is this, a node in hexadecimal, a colon, a kind, one of the two signs, and its bytes. */
#define MARK "\036coz"
enum { GOES_ON = '+', ENDS = '.', ESCAPE = '\035', ESCAPED_BIT = 0x40 };

/* With every byte escaped, a line is still below the 4,096 that a launcher reads at once. */
enum { BYTES_IN_A_LINE = 2000, LONGEST_LINE = 4096 };
enum { READ_SIZE = 64 << 10, MOST_BUFFERED = 4 * LONGEST_MESSAGE };

static char *make_room(struct bytes *bytes, size_t size)
{
	if (bytes->begin && bytes->begin >= bytes_size(bytes)) {
		memmove(bytes->data, bytes->data + bytes->begin, bytes_size(bytes));
		bytes->end -= bytes->begin;
		bytes->begin = 0;
	}
	if (bytes->end + size >= bytes->capacity) {
		bytes->capacity = 2 * (bytes->end + size) + 1;
		bytes->data = must_exist(realloc(bytes->data, bytes->capacity));
	}
	return bytes->data + bytes->end;
}

void bytes_add(struct bytes *bytes, const void *data, size_t size)
{
	memcpy(make_room(bytes, size), data, size);
	bytes->end += size;
}

void bytes_clear(struct bytes *bytes)
{
	free(bytes->data);
	*bytes = (struct bytes){ 0 };
}

static void free_bytes(void *bytes)
{
	bytes_clear(bytes);
	free(bytes);
}

struct link link_open(int in, int out)
{
	fcntl(in, F_SETFL, fcntl(in, F_GETFL) | O_NONBLOCK);
	fcntl(out, F_SETFL, fcntl(out, F_GETFL) | O_NONBLOCK);
	return (struct link){ in, out, .heard = clock_now() };
}

void link_close(struct link *link)
{
	close_at(&link->in);
	if (link->out != link->in)
		close_at(&link->out);
	bytes_clear(&link->received);
	bytes_clear(&link->unsent);
	bytes_clear(&link->message);
	table_clear(&link->unfinished, free_bytes);
	*link = (struct link){ -1, -1, .is_closed = true };
}

static void queue_line(struct bytes *unsent, struct message part, char sign)
{
	char *const start = make_room(unsent, LONGEST_LINE);
	char *at = start + sprintf(start, MARK "%x:%c%c", part.node, part.kind, sign);

	for (size_t i = 0; i < part.size; i++) {
		const char byte = part.data[i];
		const bool is_special = !byte || byte == '\n' || byte == '\r' || byte == ESCAPE;

		if (is_special)
			*at++ = ESCAPE;
		*at++ = (char)(is_special ? byte ^ ESCAPED_BIT : byte);
	}
	*at++ = '\n';
	unsent->end += at - start;
}

void link_send(struct link *link, struct message message)
{
	size_t left = message.size;

	link->is_closed |= bytes_size(&link->unsent) > MOST_BUFFERED;
	if (link->is_closed || link->out < 0)
		return;
	do {
		message.size = MIN(left, BYTES_IN_A_LINE);
		left -= message.size;
		queue_line(&link->unsent, message, left ? GOES_ON : ENDS);
		message.data += message.size;
	} while (left);
	link_write(link);
}

void link_say(struct link *link, uint32_t node, enum message_kind kind, const char *text)
{
	AUTO_FREE char *copy = copy_string(text);

	link_send(link, (struct message){ node, kind, copy, strlen(copy) });
}

void link_send_text(struct link *link, uint32_t node, enum message_kind kind, struct text *text)
{
	AUTO_FREE char *data = text_finish(text);

	link_send(link, (struct message){ node, kind, data, strlen(data) });
}

void link_write(struct link *link)
{
	struct bytes *unsent = &link->unsent;

	while (bytes_size(unsent)) {
		const char *data = unsent->data + unsent->begin;
		const size_t size = link->writes_lines ?
					    (const char *)rawmemchr(data, '\n') + 1 - data :
					    (ptrdiff_t)bytes_size(unsent);
		const ssize_t written = link->in == link->out ?
						send(link->out, data, size, MSG_NOSIGNAL) :
						write(link->out, data, size);

		/* What the other end said before it went is still to be read. */
		if (written < 0 && errno != EAGAIN && errno != EINTR)
			unsent->begin = unsent->end;
		if (written < 0)
			return;
		unsent->begin += written;
	}
}

bool link_read(struct link *link)
{
	char buffer[READ_SIZE];

	if (link->is_closed)
		return false;

	const ssize_t size = read(link->in, buffer, sizeof buffer);

	if (size > 0)
		bytes_add(&link->received, buffer, size);
	link->is_closed = size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR);
	return size > 0;
}

static bool hand_over(struct link *link, struct message *message)
{
	*make_room(&link->message, 0) = '\0';
	message->data = link->message.data + link->message.begin;
	message->size = bytes_size(&link->message);
	return true;
}

static void add_unescaped(struct bytes *bytes, const char *from, const char *end)
{
	char *const start = make_room(bytes, end - from), *to = start;

	for (; from < end; from++)
		*to++ = (char)(*from == ESCAPE && from + 1 < end ? *++from ^ ESCAPED_BIT : *from);
	bytes->end += to - start;
}

/* Returns whether the line ends a message. One that is not ours after all is noise. */
static bool take_line(struct link *link, const char *line, const char *end, struct message *message)
{
	const char *digits = line + strlen(MARK),
		   *colon = digits + strspn(digits, "0123456789abcdef");
	const unsigned long node = colon > digits ? strtoul(digits, NULL, 16) : MOST_NODES + 1;

	if (node > MOST_NODES || end - colon < 3 || colon[0] != ':' ||
	    (colon[2] != GOES_ON && colon[2] != ENDS)) {
		bytes_add(&link->message, line, end + 1 - line);
		return true;
	}

	struct bytes *bytes = table_ensure(&link->unfinished, node, 0, sizeof *bytes);

	link->unfinished_size -= bytes_size(bytes);
	add_unescaped(bytes, colon + 3, end);
	link->heard = clock_now();
	if (colon[2] == GOES_ON) {
		link->unfinished_size += bytes_size(bytes);
		link->is_closed |= bytes_size(bytes) > LONGEST_MESSAGE ||
				   link->unfinished_size > MOST_BUFFERED;
		return false;
	}
	bytes_clear(&link->message);
	link->message = *bytes;
	*bytes = (struct bytes){ 0 };
	*message = (struct message){ node, .kind = (unsigned char)colon[1] };
	return true;
}

bool link_next(struct link *link, struct message *message)
{
	struct bytes *received = &link->received;

	link->message.begin = link->message.end;
	*message = (struct message){ .kind = MESSAGE_NOISE };
	while (bytes_size(received)) {
		const char *line = received->data + received->begin;
		const char *end = memchr(line, '\n', bytes_size(received));
		const size_t size = end ? (size_t)(end + 1 - line) : bytes_size(received);
		const char *mark = memmem(line, size, MARK, strlen(MARK));

		if (!end && size < LONGEST_LINE && !link->is_closed)
			return false;
		if (mark != line) {
			bytes_add(&link->message, line, mark ? (size_t)(mark - line) : size);
			received->begin += bytes_size(&link->message);
			return hand_over(link, message);
		}
		received->begin += size;
		if (end && take_line(link, line, end, message))
			return hand_over(link, message);
	}
	return false;
}

void link_watch(const struct link *link, struct pollfd *entries)
{
	entries[0] = (struct pollfd){ link->is_closed ? -1 : link->in, POLLIN, 0 };
	entries[1] = (struct pollfd){ bytes_size(&link->unsent) ? link->out : -1, POLLOUT, 0 };
}

bool link_wait(struct link *link, uint64_t until)
{
	const uint64_t now = clock_now();
	struct pollfd entries[2];

	if (link->is_closed || now >= until)
		return false;
	link_watch(link, entries);
	poll(entries, COUNT_OF(entries), (int)(MIN(until - now, SECOND) / MILLISECOND) + 1);
	link_write(link);
	link_read(link);
	return true;
}
