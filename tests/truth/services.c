/* One of several services that call each other over sockets.
 *
 *   services front WORK IN_FLIGHT SECONDS CALLEE...
 *   services middle|back WORK ADDRESS [CALLEE...]
 *
 * Each works for about WORK microseconds on a request, and asks all of its callees at once. The front
 * makes the requests until SECONDS or SIGUSR1, and prints the time of one. An address is like 127.0.0.1:80.
 */
#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { TURNS_IN_A_MICROSECOND = 750, MOST_CALLEES = 8 };

#define SPEND(microseconds)                                                            \
	for (uint64_t i = 0, x = 1; i < (microseconds) * TURNS_IN_A_MICROSECOND; i++) { \
		x = x * x + i;                                                         \
		__asm__ volatile("" : "+r"(x));                                        \
	}

static int callees[MOST_CALLEES], callee_count;

__attribute__((noipa)) static void front_work(uint64_t time)
{
	SPEND(time) /* front */
}

__attribute__((noipa)) static void middle_work(uint64_t time)
{
	SPEND(time) /* middle */
}

__attribute__((noipa)) static void back_work(uint64_t time)
{
	SPEND(time) /* back */
}

__attribute__((noipa)) static void request_begins(void)
{
	__asm__ volatile("nop");
}

__attribute__((noipa)) static void request_done(void)
{
	__asm__ volatile("nop; nop");
}

static double seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

static int open_socket(const char *address, bool listens)
{
	const char *colon = strchr(address, ':');
	struct sockaddr_in place = { .sin_family = AF_INET, .sin_port = htons(strtol(colon + 1, NULL, 10)) };
	const struct sockaddr *name = (const struct sockaddr *)&place;
	const int file = socket(AF_INET, SOCK_STREAM, 0), on = 1;
	char host[INET_ADDRSTRLEN];

	snprintf(host, sizeof host, "%.*s", (int)(colon - address), address);
	inet_pton(AF_INET, host, &place.sin_addr);
	setsockopt(file, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
	setsockopt(file, IPPROTO_TCP, TCP_NODELAY, &on, sizeof on);
	if (listens ? bind(file, name, sizeof place) == 0 && listen(file, 8) == 0 : connect(file, name, sizeof place) == 0)
		return file;
	close(file);
	return -1;
}

static void connect_to_callees(char **addresses)
{
	for (; *addresses && callee_count < MOST_CALLEES; addresses++, callee_count++)
		while ((callees[callee_count] = open_socket(*addresses, false)) < 0)
			usleep(10000);
}

static void ask(uint64_t number)
{
	for (int i = 0; i < callee_count; i++)
		if (send(callees[i], &number, sizeof number, MSG_NOSIGNAL) != sizeof number)
			exit(3);
}

/* All must give the same. */
static uint64_t take_reply(void)
{
	uint64_t replies[MOST_CALLEES] = { 0 };

	for (int i = 0; i < callee_count; i++)
		if (recv(callees[i], &replies[i], sizeof *replies, MSG_WAITALL) != sizeof *replies ||
		    replies[i] != replies[0])
			exit(3);
	return replies[0];
}

static volatile sig_atomic_t is_ending;

static void end_soon(int number)
{
	is_ending = number;
}

static int make_requests(uint64_t work, uint64_t in_flight, double duration)
{
	const double began = seconds();
	uint64_t asked = 0, done = 0;

	signal(SIGUSR1, end_soon);
	while (!is_ending || done < asked) {
		is_ending |= seconds() > began + duration;
		for (; asked < done + in_flight && !is_ending; asked++) {
			request_begins();
			front_work(work);
			ask(asked);
		}
		if (done < asked && take_reply() != done++)
			return 4;
		request_done();
	}
	printf("%.1f us\n", 1e6 * (seconds() - began) / (double)done);
	return 0;
}

static void serve(int caller, void (*do_work)(uint64_t), uint64_t work)
{
	struct pollfd files[] = { { callee_count ? callees[0] : -1, POLLIN, 0 }, { caller, POLLIN, 0 } };
	uint64_t number;

	while (poll(files, 2, -1) > 0) {
		if (files[0].revents) {
			number = take_reply();
		} else {
			if (recv(caller, &number, sizeof number, MSG_WAITALL) != sizeof number)
				return;
			do_work(work);
			ask(number);
		}
		if (files[0].revents || !callee_count)
			send(caller, &number, sizeof number, MSG_NOSIGNAL);
	}
}

int main(int argc, char **argv)
{
	if (argc < 4)
		return 2;

	const uint64_t work = strtoull(argv[2], NULL, 10);

	if (strcmp(argv[1], "front") == 0) {
		if (argc < 6)
			return 2;
		connect_to_callees(argv + 5);
		return make_requests(work, strtoull(argv[3], NULL, 10), strtod(argv[4], NULL));
	}

	const int listener = open_socket(argv[3], true);

	connect_to_callees(argv + 4);
	for (int caller; (caller = accept(listener, NULL, NULL)) >= 0; close(caller))
		serve(caller, strcmp(argv[1], "middle") == 0 ? middle_work : back_work, work);
	return 1;
}
