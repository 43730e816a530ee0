/* Requests whose median and tail have known causes. Arguments: the case, and the marked lines that
 * TRUTH_FASTER shortens. It prints the p50 and the p99 that it has measured itself.
 *
 * A case that takes its requests from a socket has a client: this program, with "client" before the
 * case. That one sends on a schedule, whatever the server does. */
#include "truth.h"

#include <math.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/timerfd.h>
#include <sys/un.h>

enum { MOST_REQUESTS = 1 << 20 };

struct request {
	long id;
	double began;
};

static const struct sockaddr_un address = { AF_UNIX, "tails.socket" };
static double latencies[MOST_REQUESTS];
static long served;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t asked[2], answered;

static int compare(const void *a, const void *b)
{
	return (*(const double *)a > *(const double *)b) - (*(const double *)a < *(const double *)b);
}

static struct request begin(void)
{
	static long count;

	COZ_BEGIN_KEYED("request", ++count);
	return (struct request){ count, now_ns() };
}

static void end(struct request request)
{
	const double now = now_ns();

	COZ_END_KEYED("request", request.id);
	latencies[served++] = now - request.began;
	if (now < truth_deadline && served < MOST_REQUESTS)
		return;
	qsort(latencies, served, sizeof *latencies, compare);
	printf("%.0f %.0f\n", latencies[served / 2], latencies[served * 99 / 100]);
	exit(0);
}

static void *keep_busy(void *unused)
{
	for (;;) {
		WORK(about(line_amount("background", 3000))); /* background */
		usleep(1000);
	}
	return unused;
}

static void serve_directly(void)
{
	for (;;) {
		const struct request request = begin();

		WORK(about(line_amount("lookup", 150))); /* lookup */
		WORK(about(50));
		if (drand48() < 0.03)
			WORK(about(line_amount("refill", 1500))); /* refill */
		end(request);
		if (is_case("irrelevant"))
			WORK(about(line_amount("log", 400))); /* log */
	}
}

static void *search_steadily(void *unused)
{
	while (sem_wait(&asked[0]) == 0) {
		WORK(about(line_amount("steady", 600))); /* steady */
		sem_post(&answered);
	}
	return unused;
}

static void *search_unevenly(void *unused)
{
	while (sem_wait(&asked[1]) == 0) {
		WORK(about(150));
		if (drand48() < 0.04)
			WORK(about(line_amount("straggle", 3000))); /* straggle */
		sem_post(&answered);
	}
	return unused;
}

static void fan_out(void)
{
	spawn(search_steadily);
	spawn(search_unevenly);
	for (;;) {
		const struct request request = begin();

		for (int i = 0; i < 2; i++)
			sem_post(&asked[i]);
		for (int i = 0; i < 2; i++)
			sem_wait(&answered);
		end(request);
	}
}

/* In "poll" the request ends here, as in an event loop: after the poll, and before the read. */
static void ask(int output, int input)
{
	for (char answer;; MUST(read(input, &answer, 1) == 1)) {
		const struct request request = begin();

		WORK(about(line_amount("parse", 300))); /* parse */
		MUST(write(output, &request, sizeof request) > 0);
		if (is_case("poll") && poll(&(struct pollfd){ input, POLLIN, 0 }, 1, -1) == 1)
			end(request);
	}
}

static void cross_processes(void)
{
	struct request request;
	int forth[2], back[2];

	MUST(pipe(forth) == 0 && pipe(back) == 0);
	if (fork() == 0) {
		prctl(PR_SET_PDEATHSIG, SIGKILL);
		ask(forth[1], back[0]);
	}
	close(forth[1]);
	while (read(forth[0], &request, sizeof request) > 0) {
		WORK(about(100));
		if (request.id % 32 == 0)
			WORK(about(line_amount("flush", 2500))); /* flush */
		if (!is_case("poll"))
			end(request);
		MUST(write(back[1], "", 1) == 1);
	}
}

static void *tidy_up(void *unused)
{
	for (;;) {
		usleep((useconds_t)about(100000));
		pthread_mutex_lock(&lock);
		WORK(about(line_amount("sweep", 8000))); /* sweep */
		pthread_mutex_unlock(&lock);
	}
	return unused;
}

static void serve_socket(void)
{
	const int listener = socket(AF_UNIX, SOCK_STREAM, 0);
	struct request request;

	unlink(address.sun_path);
	MUST(bind(listener, &address, sizeof address) == 0 && listen(listener, 1) == 0);

	const int client = accept4(listener, NULL, NULL, SOCK_CLOEXEC);

	if (is_case("pause"))
		spawn(tidy_up);
	while (read(client, &request, sizeof request) > 0) {
		pthread_mutex_lock(&lock);
		WORK(about(line_amount("handle", 250))); /* handle */
		pthread_mutex_unlock(&lock);
		WORK(about(40));
		end(request);
	}
}

static void wait_for_turn(int timer, uint64_t *ticks)
{
	static double due;

	if (is_case("pause")) {
		MUST(read(timer, ticks, sizeof *ticks) > 0);
		return;
	}
	due = (due ?: now_ns()) - log(1 - drand48()) * 1e3 * atof(getenv("TRUTH_GAP") ?: "1000");

	const struct timespec until = { (time_t)(due / 1e9), (long)fmod(due, 1e9) };

	clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
}

static void send_requests(void)
{
	const int server = socket(AF_UNIX, SOCK_STREAM, 0), timer = timerfd_create(CLOCK_MONOTONIC, 0);
	const struct timespec gap = { 0, 1000000 };

	while (connect(server, &address, sizeof address) != 0 && now_ns() < truth_deadline)
		usleep(1000);
	timerfd_settime(timer, 0, &(struct itimerspec){ gap, gap }, NULL);
	for (uint64_t ticks = 1;; wait_for_turn(timer, &ticks)) {
		for (uint64_t i = 0; i < ticks; i++) {
			const struct request request = begin();

			if (send(server, &request, sizeof request, MSG_NOSIGNAL) < 0)
				return;
		}
	}
}

int main(int argc, char **argv)
{
	const bool is_client = argc > 2 && strcmp(argv[1], "client") == 0;

	truth_start(argc - is_client, argv + is_client);
	srand48(getpid());
	if (is_case("irrelevant"))
		spawn(keep_busy);
	if (is_client)
		send_requests();
	else if (is_case("pause") || is_case("saturation"))
		serve_socket();
	else if (is_case("fan-out"))
		fan_out();
	else if (is_case("processes") || is_case("poll"))
		cross_processes();
	else
		serve_directly();
	return 0;
}
