#include "runtime/join.h"

#include "runtime/arch.h"
#include "runtime/signal/release.h"

#include <errno.h>
#include <fcntl.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/un.h>

enum { MOMENT_IN_MICROSECONDS = 50000, MOST_MOMENTS = 100 };

static bool controller_is_stopped(long channel)
{
	struct ucred peer = { 0 };
	char path[] = "/proc/0000000000/stat", *start = path + strlen("/proc/0000000000");
	char status[64] = "";

	SYSCALL(getsockopt, channel, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer });
	for (pid_t pid = peer.pid; pid; pid /= 10)
		*--start = (char)('0' + pid % 10);
	start = memmove(start - strlen("/proc/"), path, strlen("/proc/"));

	const long file = SYSCALL(openat, AT_FDCWD, start, O_RDONLY | O_CLOEXEC);

	SYSCALL(read, file, status, sizeof status - 1);
	SYSCALL(close, file);
	return strstr(status, ") T ");
}

static bool say_hello(long channel, const char *ticket)
{
	const struct timeval patience = { .tv_usec = MOMENT_IN_MICROSECONDS };
	struct sockaddr_un address = { AF_UNIX, "\0" COZ_SOCKET_PREFIX };
	struct coz_hello hello = { .version = COZ_ABI_VERSION };
	const size_t prefix = sizeof COZ_SOCKET_PREFIX;

	memcpy(address.sun_path + prefix, ticket, COZ_TICKET_PART);
	memcpy(hello.token, ticket + COZ_TICKET_PART, COZ_TICKET_PART);
	SYSCALL(setsockopt, channel, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
	SYSCALL(setsockopt, channel, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
	return SYSCALL(connect, channel, &address,
		       offsetof(struct sockaddr_un, sun_path) + prefix + COZ_TICKET_PART) == 0 &&
	       SYSCALL(sendto, channel, &hello, sizeof hello, MSG_NOSIGNAL) == sizeof hello;
}

static bool receive_files(long channel, int files[static 2])
{
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(2 * sizeof(int))];
	} control = { 0 };
	char byte;
	struct iovec data = { &byte, 1 };
	struct msghdr message = { .msg_iov = &data,
				  .msg_iovlen = 1,
				  .msg_control = &control,
				  .msg_controllen = sizeof control };
	long size;
	int moments = 0;

	do
		size = SYSCALL(recvmsg, channel, &message, MSG_CMSG_CLOEXEC);
	while (size == -EINTR ||
	       (size == -EAGAIN && ++moments < MOST_MOMENTS && !controller_is_stopped(channel)));
	if (size != 1 || control.header.cmsg_len < CMSG_LEN(sizeof(int)))
		return false;
	memcpy(files, CMSG_DATA(&control.header), control.header.cmsg_len - CMSG_LEN(0));
	return true;
}

static struct coz_shared *map_first(const int files[static 2])
{
	struct coz_shared *shared =
		segment_map(NULL, sizeof *shared, files[0], PROT_READ | PROT_WRITE);

	if (shared && (runtime.plan = segment_map(NULL, HOST_PLAN_SIZE, files[1], PROT_READ)))
		return shared;
	if (shared)
		SYSCALL(munmap, shared, sizeof *shared);
	return NULL;
}

struct coz_shared *join_session(const char *ticket)
{
	int files[2] = { -1, -1 };

	if (strlen(ticket) != (size_t)2 * COZ_TICKET_PART)
		return NULL;

	const long channel = SYSCALL(socket, AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	const bool answered =
		channel >= 0 && say_hello(channel, ticket) && receive_files(channel, files);

	SYSCALL(close, channel);

	struct coz_shared *shared = NULL;

	if (answered && files[1] >= 0 && !runtime.shared)
		shared = map_first(files);
	else if (answered && files[1] >= 0 && segment_replace(files[0], files[1]))
		shared = runtime.shared;
	for (int i = 0; answered && i < 2; i++)
		SYSCALL(close, files[i]);
	return shared;
}
