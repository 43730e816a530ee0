/* Reading and writing files, pipes and sockets. */
#include "runtime/clock/steps.h"
#include "runtime/wrap/fortified.h"
#include "runtime/wrap/load_timers.h"
#include "runtime/wrap/wrapper.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/sendfile.h>
#include <sys/uio.h>
#include <unistd.h>

/* Defines `name`, whose parameter `file` is the descriptor that it may wait on. */
#define WRAP_IO(direction, type, name, parameters, arguments)               \
	EXPORT type name parameters                                         \
	{                                                                   \
		struct transfer transfer = TRANSFER_BEGIN(file, direction); \
		const type result = REAL(name) arguments;                   \
                                                                            \
		transfer_finish(&transfer);                                 \
		return result;                                              \
	}

/* Likewise, for a call that reads into `data`, perhaps from a timer. */
#define WRAP_READ(name, parameters, arguments)                       \
	EXPORT ssize_t name parameters                               \
	{                                                            \
		struct transfer transfer = TRANSFER_BEGIN(file, IN); \
		const ssize_t result = REAL(name) arguments;         \
                                                                     \
		transfer_finish(&transfer);                          \
		if (runtime.is_load && result == sizeof(uint64_t))   \
			load_timer_recount(file, data);              \
		return result;                                       \
	}

/* clang-format off */
WRAP_READ(read, (int file, void *data, size_t size), (file, data, size))
WRAP_READ(__read_chk, (int file, void *data, size_t size, size_t room), (file, data, size, room))
WRAP_IO(IN, ssize_t, readv, (int file, const struct iovec *parts, int count), (file, parts, count))
WRAP_IO(IN, ssize_t, pread, (int file, void *data, size_t size, off_t at), (file, data, size, at))
WRAP_IO(IN, ssize_t, pread64, (int file, void *data, size_t size, off_t at), (file, data, size, at))
WRAP_IO(IN, ssize_t, __pread_chk, (int file, void *data, size_t size, off_t at, size_t room),
	(file, data, size, at, room))
WRAP_IO(IN, ssize_t, __pread64_chk, (int file, void *data, size_t size, off_t at, size_t room),
	(file, data, size, at, room))
WRAP_IO(IN, ssize_t, preadv, (int file, const struct iovec *parts, int count, off_t at),
	(file, parts, count, at))
WRAP_IO(IN, ssize_t, preadv64, (int file, const struct iovec *parts, int count, off_t at),
	(file, parts, count, at))
WRAP_IO(IN, ssize_t, recv, (int file, void *data, size_t size, int flags),
	(file, data, size, flags))
WRAP_IO(IN, ssize_t, __recv_chk, (int file, void *data, size_t size, size_t room, int flags),
	(file, data, size, room, flags))
WRAP_IO(IN, ssize_t, recvfrom,
	(int file, void *data, size_t size, int flags, __SOCKADDR_ARG from, socklen_t *length),
	(file, data, size, flags, from, length))
WRAP_IO(IN, ssize_t, __recvfrom_chk,
	(int file, void *data, size_t size, size_t room, int flags, __SOCKADDR_ARG from,
	 socklen_t *length),
	(file, data, size, room, flags, from, length))
WRAP_IO(IN, ssize_t, recvmsg, (int file, struct msghdr *message, int flags), (file, message, flags))
WRAP_IO(IN, int, recvmmsg,
	(int file, struct mmsghdr *messages, unsigned count, int flags, struct timespec *timeout),
	(file, messages, count, flags, timeout))
WRAP_IO(IN, int, accept, (int file, __SOCKADDR_ARG from, socklen_t *length), (file, from, length))
WRAP_IO(IN, int, accept4, (int file, __SOCKADDR_ARG from, socklen_t *length, int flags),
	(file, from, length, flags))
WRAP_IO(IN, int, eventfd_read, (int file, eventfd_t *value), (file, value))

WRAP_IO(OUT, ssize_t, write, (int file, const void *data, size_t size), (file, data, size))
WRAP_IO(OUT, ssize_t, writev, (int file, const struct iovec *parts, int count),
	(file, parts, count))
WRAP_IO(OUT, ssize_t, pwrite, (int file, const void *data, size_t size, off_t at),
	(file, data, size, at))
WRAP_IO(OUT, ssize_t, pwrite64, (int file, const void *data, size_t size, off_t at),
	(file, data, size, at))
WRAP_IO(OUT, ssize_t, pwritev, (int file, const struct iovec *parts, int count, off_t at),
	(file, parts, count, at))
WRAP_IO(OUT, ssize_t, pwritev64, (int file, const struct iovec *parts, int count, off_t at),
	(file, parts, count, at))
WRAP_IO(OUT, ssize_t, send, (int file, const void *data, size_t size, int flags),
	(file, data, size, flags))
WRAP_IO(OUT, ssize_t, sendmsg, (int file, const struct msghdr *message, int flags),
	(file, message, flags))
WRAP_IO(OUT, int, sendmmsg, (int file, struct mmsghdr *messages, unsigned count, int flags),
	(file, messages, count, flags))
WRAP_IO(OUT, ssize_t, sendfile, (int file, int from, off_t *at, size_t size),
	(file, from, at, size))
WRAP_IO(OUT, ssize_t, sendfile64, (int file, int from, off_t *at, size_t size),
	(file, from, at, size))
WRAP_IO(OUT, ssize_t, splice,
	(int from, loff_t *from_at, int file, loff_t *at, size_t size, unsigned flags),
	(from, from_at, file, at, size, flags))
WRAP_IO(OUT, int, eventfd_write, (int file, eventfd_t value), (file, value))
WRAP_IO(OUT, int, shutdown, (int file, int how), (file, how))
WRAP_IO(OUT, int, fsync, (int file), (file))
WRAP_IO(OUT, int, fdatasync, (int file), (file))
WRAP_IO(OUT, int, sync_file_range, (int file, off_t at, off_t size, unsigned flags),
	(file, at, size, flags))
/* clang-format on */

EXPORT ssize_t sendto(int file, const void *data, size_t size, int flags, __CONST_SOCKADDR_ARG to,
		      socklen_t length)
{
	struct transfer transfer = TRANSFER_BEGIN(file, OUT);
	const ssize_t result = REAL(sendto)(file, data, size, flags, to, length);

	if (result >= 0)
		transfer_stamp_destination(&transfer, to.__sockaddr__, length);
	transfer_finish(&transfer);
	return result;
}

EXPORT int connect(int file, __CONST_SOCKADDR_ARG to, socklen_t length)
{
	struct transfer transfer = { WAIT_BEGIN(0), WAIT_REPLY, 0 };
	const int result = REAL(connect)(file, to, length);

	if (result == 0 || errno == EINPROGRESS) {
		transfer_stamp_destination(&transfer, to.__sockaddr__, length);
		channel_mark_connected(file);
	}
	transfer_finish(&transfer);
	return result;
}

/* Tells the controller that a load generator can start. */
EXPORT int listen(int file, int backlog)
{
	const int result = REAL(listen)(file, backlog);

	if (result == 0 && runtime.shared)
		runtime.shared->listeners++;
	return result;
}

static int stamp_new_pipe(int result, const int *ends)
{
	if (result == 0)
		transfer_note_pipe(current_thread(), ends);
	return result;
}

EXPORT int pipe(int ends[2])
{
	return stamp_new_pipe(REAL(pipe)(ends), ends);
}

EXPORT int pipe2(int ends[2], int flags)
{
	return stamp_new_pipe(REAL(pipe2)(ends, flags), ends);
}

static void forget(int file)
{
	channel_forget(file);
	if (runtime.is_load)
		load_timer_forget(file);
}

EXPORT int close(int file)
{
	struct thread *thread = current_thread();

	transfer_note_close(thread, CALL_SITE(thread), file);
	forget(file);
	return REAL(close)(file);
}

EXPORT int dup2(int from, int file)
{
	forget(file);
	return REAL(dup2)(from, file);
}

EXPORT int dup3(int from, int file, int flags)
{
	forget(file);
	return REAL(dup3)(from, file, flags);
}
