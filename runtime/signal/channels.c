#include "runtime/signal/channels.h"

#include "runtime/signal/state.h"

#include <fcntl.h>
#include <limits.h>
#include <netinet/in.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/un.h>

/* libc closes descriptors without passing a wrapper, so entries go stale. A
 * stale or torn entry costs accuracy for a moment, and nothing else. */
#define FRESH_FOR MILLISECONDS(500)

enum { REMEMBERED = 16384, ENOUGH_SILENCES = 8 };

static struct entry {
	struct channel channel;
	uint64_t checked, inode;
	int descriptor;
	bool connected, asked;
	bool has_heard;	  /* a stamp from the other end */
	uint8_t silences; /* transfers in a row with no stamp from the other end */
} entries[REMEMBERED];

static struct entry *entry_of(int descriptor)
{
	return &entries[(unsigned)descriptor % REMEMBERED];
}

/* Ports and paths are enough to tell the ends apart; a wildcard host is not. */
uint64_t channel_address_key(const struct sockaddr *address, socklen_t size)
{
	const size_t path = offsetof(struct sockaddr_un, sun_path);

	if (!address || size <= path)
		return 0;
	if (address->sa_family == AF_INET || address->sa_family == AF_INET6)
		return hash_mix('p', ((const struct sockaddr_in *)address)->sin_port);
	if (address->sa_family != AF_UNIX)
		return 0;

	const char *name = ((const struct sockaddr_un *)address)->sun_path;
	const size_t room = smaller(size, sizeof(struct sockaddr_un)) - path;

	return hash_bytes('u', name, name[0] ? strnlen(name, room) : room);
}

static uint64_t flow_key(uint64_t from, uint64_t to)
{
	return hash_mix(hash_mix('f', from), to);
}

static struct channel identify_socket(int descriptor, bool connected)
{
	const enum channel_kind kind = connected ? CHANNEL_CLIENT : CHANNEL_SERVER;
	struct sockaddr_storage address = { 0 };
	socklen_t size = sizeof address;

	SYSCALL(getsockname, descriptor, &address, &size);

	const uint64_t local = channel_address_key((struct sockaddr *)&address, size);

	size = sizeof address;
	if (SYSCALL(getpeername, descriptor, &address, &size) != 0)
		return (struct channel){ local, 0, .kind = kind };

	const uint64_t peer = channel_address_key((struct sockaddr *)&address, size);
	struct ucred creator = { 0 };

	if (local || peer)
		return (struct channel){ flow_key(peer, local), flow_key(local, peer),
					 .kind = kind };
	/* The ends of a socket pair have no names, but they have the same creator. */
	size = sizeof creator;
	SYSCALL(getsockopt, descriptor, SOL_SOCKET, SO_PEERCRED, &creator, &size);
	return (struct channel){ hash_mix('s', creator.pid), hash_mix('s', creator.pid),
				 .kind = CHANNEL_LOCAL };
}

static struct channel identify(int descriptor, const struct stat *status, bool connected)
{
	/* All eventfds share one inode, so the number has to tell them apart. */
	const uint64_t key = hash_mix(status->st_ino, S_ISFIFO(status->st_mode) ? 0 : descriptor);

	switch (status->st_mode & S_IFMT) {
	case S_IFSOCK:
		return identify_socket(descriptor, connected);
	case S_IFIFO:
	case 0:
		return (struct channel){ key, key, .kind = CHANNEL_LOCAL };
	case S_IFCHR:
		return (struct channel){ .kind = CHANNEL_DEVICE };
	default:
		return (struct channel){ .kind = CHANNEL_FILE };
	}
}

/* Another thread may have checked it a little later than `now`. */
static bool is_fresh(const struct entry *entry, int descriptor, uint64_t now)
{
	return entry->descriptor == descriptor && entry->checked &&
	       excess(now, entry->checked) < FRESH_FOR;
}

bool channel_leads_outside(int descriptor, uint64_t now)
{
	const struct entry *entry = entry_of(descriptor);

	return entry->silences >= ENOUGH_SILENCES && is_fresh(entry, descriptor, now);
}

bool channel_wonders(int descriptor)
{
	return entry_of(descriptor)->channel.never_blocks && !entry_of(descriptor)->has_heard;
}

void channel_note_other_end(int descriptor, bool has_stamped)
{
	struct entry *entry = entry_of(descriptor);

	entry->has_heard = has_stamped;
	entry->silences = has_stamped ? 0 : smaller(entry->silences + 1, ENOUGH_SILENCES);
}

struct channel channel_of(int descriptor, uint64_t now)
{
	struct entry *entry = entry_of(descriptor);
	struct stat status = { 0 };

	if (is_fresh(entry, descriptor, now))
		return entry->channel;
	if (SYSCALL(fstat, descriptor, &status) != 0)
		return (struct channel){ .kind = CHANNEL_DEVICE };
	if (entry->descriptor != descriptor || (entry->inode && entry->inode != status.st_ino))
		entry->connected = false;
	entry->channel = identify(descriptor, &status, entry->connected);
	entry->channel.never_blocks =
		entry->channel.kind > CHANNEL_LOCAL && entry->channel.outgoing &&
		(SYSCALL(fcntl, descriptor, F_GETFL) & (O_NONBLOCK | LONG_MIN)) == O_NONBLOCK;
	entry->silences = 0;
	entry->has_heard = false;
	entry->descriptor = descriptor;
	entry->inode = status.st_ino;
	entry->checked = now;
	return entry->channel;
}

bool channel_awaits_reply(int descriptor, bool is_writing)
{
	struct entry *entry = entry_of(descriptor);
	const bool asked = entry->asked;

	entry->asked = is_writing;
	return asked || is_writing;
}

void channel_forget(int descriptor)
{
	struct entry *entry = entry_of(descriptor);

	if (entry->checked || entry->connected)
		*entry = (struct entry){ 0 };
}

void channel_mark_connected(int descriptor)
{
	*entry_of(descriptor) = (struct entry){ .descriptor = descriptor, .connected = true };
}
