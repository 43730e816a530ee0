/* backend PORT REDIS_PORT [ROUNDS]
 *
 * Answers each HTTP request on loopback with a page that it makes from a counter in redis. A token
 * on the page takes ROUNDS of hashing.
 */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <unistd.h>

#define NOINLINE __attribute__((noipa))

enum { ROWS = 300, USUAL_ROUNDS = 120000 };

static struct sockaddr_in loopback(const char *port)
{
	return (struct sockaddr_in){ .sin_family = AF_INET,
				     .sin_port = htons(strtol(port, NULL, 10)),
				     .sin_addr = { htonl(INADDR_LOOPBACK) } };
}

static NOINLINE long count_visit(int redis)
{
	static const char command[] = "INCR visits\r\n";
	char reply[64] = "";

	if (write(redis, command, strlen(command)) < 0 || read(redis, reply, sizeof reply - 1) <= 0)
		exit(1);
	return strtol(reply + 1, NULL, 10);
}

static NOINLINE uint64_t make_token(uint64_t token, long rounds)
{
	for (long i = 0; i < rounds; i++)
		token = token * token + i;
	return token;
}

static NOINLINE int render(char *page, long visits, uint64_t token)
{
	int size = sprintf(page, "<p>%jx<table>", (uintmax_t)token);

	for (long row = 0; row < ROWS; row++)
		size += sprintf(page + size, "<tr><td>%ld<td>%ld", row, visits % (row + 1));
	return size;
}

static NOINLINE void send_reply(int client, const char *page, int size)
{
	static char reply[32 << 10];

	size = sprintf(reply, "HTTP/1.1 200 OK\r\nContent-Length: %d\r\n\r\n%s", size, page);
	send(client, reply, size, MSG_NOSIGNAL);
}

static void serve(int client, int redis, long rounds)
{
	static char request[4096], page[16 << 10];

	if (read(client, request, sizeof request) <= 0) {
		close(client);
		return;
	}

	const long visits = count_visit(redis);

	send_reply(client, page, render(page, visits, make_token(visits, rounds)));
}

static void watch(int events, int file)
{
	setsockopt(file, IPPROTO_TCP, TCP_NODELAY, &(int){ 1 }, sizeof(int));
	epoll_ctl(events, EPOLL_CTL_ADD, file, &(struct epoll_event){ EPOLLIN, .data.fd = file });
}

int main(int argc, char **argv)
{
	if (argc < 3)
		return 2;

	const struct sockaddr_in own = loopback(argv[1]), store = loopback(argv[2]);
	const int listener = socket(AF_INET, SOCK_STREAM, 0),
		  redis = socket(AF_INET, SOCK_STREAM, 0);
	const int events = epoll_create1(0);
	const long rounds = argc > 3 ? strtol(argv[3], NULL, 10) : USUAL_ROUNDS;

	setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){ 1 }, sizeof(int));
	if (bind(listener, (const struct sockaddr *)&own, sizeof own) != 0 ||
	    listen(listener, 64) != 0)
		return 1;
	while (connect(redis, (const struct sockaddr *)&store, sizeof store) != 0)
		usleep(10000);
	watch(events, listener);
	for (struct epoll_event event;;) {
		if (epoll_wait(events, &event, 1, -1) != 1)
			continue;
		if (event.data.fd == listener)
			watch(events, accept(listener, NULL, NULL));
		else
			serve(event.data.fd, redis, rounds);
	}
}
