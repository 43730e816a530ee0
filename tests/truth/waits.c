/* As handoff.c, for more of the ways in which one side can wake the other. */
#include "truth.h"
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <threads.h>

enum side { CLIENT, SERVER };

static mtx_t lock;
static cnd_t changed;
static enum side turn = CLIENT;
static int channel[2][2]; /* [side]: the end it reads, the end that wakes it */
static int poller[2];
static FILE *stream[2][2];

static void wake(enum side side)
{
	if (is_case("c11")) {
		mtx_lock(&lock);
		turn = side;
		cnd_signal(&changed);
		mtx_unlock(&lock);
	} else if (is_case("stdio")) {
		fprintf(stream[side][1], "turn %d\n", side);
		fflush(stream[side][1]);
	} else {
		MUST(write(channel[side][1], &(uint64_t){ 1 }, 8) == 8);
	}
}

static void await(enum side side)
{
	const int in = channel[side][0];
	char message[16];
	fd_set readable;

	if (is_case("c11")) {
		mtx_lock(&lock);
		while (turn != side)
			cnd_wait(&changed, &lock);
		mtx_unlock(&lock);
		return;
	}
	if (is_case("stdio")) {
		MUST(fgets(message, sizeof message, stream[side][0]));
		return;
	}
	FD_ZERO(&readable);
	FD_SET(in, &readable);
	while (is_case("select") && select(in + 1, &readable, NULL, NULL, NULL) != 1)
		continue;
	while (is_case("epoll") && epoll_wait(poller[side], &(struct epoll_event){ 0 }, 1, 1000) != 1)
		continue;
	MUST(read(in, message, 8) == 8);
}

static void respond(void)
{
	WORK(about(target(3000))); /* target: c11 eventfd select epoll stdio child */
}

static void *serve(void *unused)
{
	for (;;) {
		await(SERVER);
		respond();
		wake(CLIENT);
	}
	return unused;
}

static void open_channel(enum side side)
{
	if (is_case("eventfd"))
		channel[side][0] = channel[side][1] = eventfd(0, 0);
	else if (is_case("stdio"))
		MUST(pipe(channel[side]) == 0);
	else
		MUST(socketpair(AF_UNIX, SOCK_STREAM, 0, channel[side]) == 0);
	stream[side][0] = fdopen(channel[side][0], "r");
	stream[side][1] = fdopen(channel[side][1], "w");
	poller[side] = epoll_create1(0);
	epoll_ctl(poller[side], EPOLL_CTL_ADD, channel[side][0], &(struct epoll_event){ .events = EPOLLIN });
}

static void ask_a_child(void)
{
	if (fork() == 0) {
		respond();
		_exit(0);
	}
	wait(NULL);
}

int main(int argc, char **argv)
{
	truth_start(argc, argv);
	mtx_init(&lock, mtx_plain);
	cnd_init(&changed);
	open_channel(CLIENT);
	open_channel(SERVER);
	if (!is_case("child"))
		spawn(serve);
	do {
		WORK(about(2000));
		if (is_case("child")) {
			ask_a_child();
		} else {
			wake(SERVER);
			await(CLIENT);
		}
	} while (truth_progress());
	printf("%.0f\n", (now_ns() - truth_began) / truth_units);
	fflush(stdout);
	_exit(0); /* exit() would wait for the stream that the server is reading */
}
