/* A one-thread server on a Unix socket in the current folder, and its clients.
 *
 *   server            serves until it is killed, and echoes one byte for each
 *   closed THINK      sends a request, waits for the reply, works for THINK us
 *   slow THINK        works for THINK us before each request, and never waits
 *   paced INTERVAL    sends a request every INTERVAL us, by the clock
 */
#include "target.h"

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>

static const struct sockaddr_un address = { AF_UNIX, "server.socket" };

static NOINLINE void reply(int peer)
{
	send(peer, "r", 1, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static NOINLINE void handle(int peer)
{
	WORK(1000); /* serves */
	reply(peer);
	__asm__ volatile("");
}

static void serve(int listener)
{
	char byte;

	unlink(address.sun_path);
	MUST(bind(listener, (const struct sockaddr *)&address, sizeof address) == 0);
	MUST(listen(listener, 8) == 0);
	for (;;) {
		const int peer = accept(listener, NULL, NULL);

		while (poll(&(struct pollfd){ peer, POLLIN, 0 }, 1, -1) < 0 || /* waits for work */
		       (read(peer, &byte, 1) == 1 && (handle(peer), 1)))
			continue;
		close(peer);
	}
}

static void ask(int server, const char *manner, long time)
{
	struct timespec next;
	char replies[64];

	while (connect(server, (const struct sockaddr *)&address, sizeof address) != 0)
		usleep(1000);
	clock_gettime(CLOCK_MONOTONIC, &next);
	while (send(server, "q", 1, MSG_NOSIGNAL) == 1) {
		recv(server, replies, sizeof replies, strcmp(manner, "closed") ? MSG_DONTWAIT : 0);
		if (strcmp(manner, "paced") != 0) {
			WORK(time); /* thinks */
			continue;
		}
		next.tv_nsec += time * 1000;
		next.tv_sec += next.tv_nsec / 1000000000;
		next.tv_nsec %= 1000000000;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &next, NULL);
	}
}

int main(int argc, char **argv)
{
	const int end = socket(AF_UNIX, SOCK_STREAM, 0);

	alarm(170);
	if (argc > 2)
		ask(end, argv[1], argument(argc, argv, 2, 0));
	else
		serve(end);
	return 0;
}
