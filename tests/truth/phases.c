/* Two threads work side by side and meet: only the slower one matters, and only
 * until it overtakes the other. */
#include "truth.h"
#include <sched.h>
#include <stdatomic.h>

static pthread_barrier_t barrier;
static atomic_long arrivals;

static void *slow_half(void *unused)
{
	WORK(about(is_case("off-path") ? 4000 : target(4000))); /* target: join barrier spin openmp */
	return unused;
}

static void fast_half(void)
{
	WORK(about(is_case("off-path") ? target(2600) : 2600)); /* target: off-path */
}

static void meet(void)
{
	if (is_case("spin")) {
		long all = (arrivals++ | 1) + 1;
		while (arrivals < all)
			continue;
	} else {
		pthread_barrier_wait(&barrier);
	}
}

static void *partner(void *unused)
{
	for (;;) {
		slow_half(unused);
		meet();
	}
	return unused;
}

/* Pinned: where the scheduler puts a new thread would otherwise decide the result. */
static pthread_t spawn_on_another_cpu(void *(*body)(void *))
{
	static pthread_attr_t elsewhere;
	static bool pinned;
	pthread_t thread;

	if (!pinned) {
		cpu_set_t others, here = { 0 };
		int cpu = sched_getcpu();

		sched_getaffinity(0, sizeof others, &others);
		CPU_CLR(cpu, &others);
		CPU_SET(cpu, &here);
		sched_setaffinity(0, sizeof here, &here);
		pthread_attr_init(&elsewhere);
#ifdef __GLIBC__
		pthread_attr_setaffinity_np(&elsewhere, sizeof others, &others);
#endif
		pinned = true;
	}
	MUST(pthread_create(&thread, &elsewhere, body, NULL) == 0);
	return thread;
}

int main(int argc, char **argv)
{
	truth_start(argc, argv);
	pthread_barrier_init(&barrier, NULL, 2);
	if (!is_case("join") && !is_case("openmp"))
		spawn(partner);
	do {
		if (is_case("join")) {
			pthread_t thread = spawn_on_another_cpu(slow_half);
			fast_half();
			pthread_join(thread, NULL);
		} else if (is_case("openmp")) {
#pragma omp parallel for num_threads(2) schedule(static)
			for (int half = 0; half < 2; half++)
				half ? (void)slow_half(NULL) : fast_half();
		} else {
			fast_half();
			meet();
		}
	} while (truth_progress());
	truth_finish();
}
