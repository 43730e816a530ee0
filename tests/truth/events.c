/* An event loop on sockets that never block. Its client is a thread, or a process that is not
 * profiled and keeps it busy. */
#include "truth.h"
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>

enum { CLIENT, SERVER };

static int ends[2];

static void connect_ends(void)
{
	struct sockaddr_in address = { .sin_family = AF_INET,
				       .sin_addr.s_addr = htonl(INADDR_LOOPBACK) };
	const int listener = socket(AF_INET, SOCK_STREAM, 0);

	ends[CLIENT] = socket(AF_INET, SOCK_STREAM, 0);
	MUST(bind(listener, &address, sizeof address) == 0 && listen(listener, 1) == 0);
	MUST(getsockname(listener, &address, &(socklen_t){ sizeof address }) == 0);
	MUST(connect(ends[CLIENT], &address, sizeof address) == 0);
	ends[SERVER] = accept4(listener, NULL, NULL, SOCK_CLOEXEC);
	for (int side = CLIENT; side <= SERVER; side++) {
		fcntl(ends[side], F_SETFL, O_NONBLOCK);
		setsockopt(ends[side], IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	}
}

static void take_turn(int side)
{
	char byte;

	while (read(ends[side], &byte, 1) != 1)
		poll(&(struct pollfd){ ends[side], POLLIN, 0 }, 1, 1000);
}

static void *ask(void *unused)
{
	for (;;) {
		WORK(about(2000));
		MUST(write(ends[CLIENT], "?", 1) == 1);
		take_turn(CLIENT);
	}
	return unused;
}

static void start_outsider(void)
{
	MUST(write(ends[CLIENT], "????????", 8) == 8);
	if (fork() != 0)
		return;
	fcntl(ends[CLIENT], F_SETFL, 0);
	dup2(ends[CLIENT], STDIN_FILENO);
	dup2(ends[CLIENT], STDOUT_FILENO);
	execl("/usr/bin/env", "env", "-u", "LD_PRELOAD", "-u", "COZ_SESSION", "cat", NULL);
	_exit(1);
}

int main(int argc, char **argv)
{
	truth_start(argc, argv);
	connect_ends();
	if (is_case("outsider"))
		start_outsider();
	else
		spawn(ask);
	do {
		take_turn(SERVER);
		WORK(about(500));
		WORK(about(target(2000))); /* target: events outsider */
		MUST(write(ends[SERVER], "!", 1) == 1);
	} while (truth_progress());
	truth_finish();
}
