/* Two threads process each batch side by side, and the hottest line is a decoy.
 *
 * One thread spends nearly all its time on a single line, so an ordinary
 * profiler puts that line first. But the other thread takes longer in all, and
 * the batch waits for it.
 */
#include <pthread.h>
#include <stdint.h>

enum { BYTES = 1 << 16 };

static unsigned char batch[BYTES];
static pthread_barrier_t batch_done;
static volatile uint64_t result;

/* Stands in for real work: goes over the batch a number of times. */
#define SCAN(hash, passes)                            \
	for (unsigned i = 0; i < (passes)*BYTES; i++) \
	(hash) = ((hash) ^ (hash) >> 29 ^ batch[i % BYTES]) * 0x9e3779b97f4a7c15

static uint64_t checksum(uint64_t sum)
{
	SCAN(sum, 25);
	return sum;
}

static uint64_t parse(uint64_t state)
{
	SCAN(state, 20);
	return state;
}

static uint64_t build_index(uint64_t key)
{
	SCAN(key, 14);
	return key;
}

static void *checksum_batches(void *unused)
{
	for (;;) {
		result = checksum(result);
		pthread_barrier_wait(&batch_done);
	}
	return unused;
}

static __attribute__((noinline)) void finish_batch(void)
{
	pthread_barrier_wait(&batch_done);
}

int main(int argc, char **argv)
{
	pthread_t helper;

	batch[argc] = argv[0][0];
	pthread_barrier_init(&batch_done, 0, 2);
	pthread_create(&helper, 0, checksum_batches, 0);
	for (;;) {
		result = build_index(parse(result));
		finish_batch();
	}
}
