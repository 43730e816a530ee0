/* The names that _FORTIFY_SOURCE turns calls into. libc declares them only then. */
#ifndef COZ_RUNTIME_FORTIFIED_H
#define COZ_RUNTIME_FORTIFIED_H

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <sys/socket.h>

ssize_t __read_chk(int file, void *data, size_t size, size_t room);
ssize_t __pread_chk(int file, void *data, size_t size, off_t at, size_t room);
ssize_t __pread64_chk(int file, void *data, size_t size, off_t at, size_t room);
ssize_t __recv_chk(int file, void *data, size_t size, size_t room, int flags);
ssize_t __recvfrom_chk(int file, void *data, size_t size, size_t room, int flags,
		       __SOCKADDR_ARG from, socklen_t *length);
size_t __fread_chk(void *data, size_t room, size_t size, size_t count, FILE *stream);
char *__fgets_chk(char *line, size_t room, int size, FILE *stream);
int __poll_chk(struct pollfd *files, nfds_t count, int timeout, size_t room);
int __ppoll_chk(struct pollfd *files, nfds_t count, const struct timespec *timeout,
		const sigset_t *mask, size_t room);

#endif
