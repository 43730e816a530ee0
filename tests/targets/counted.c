/* Code of many shapes, whose visits are known. Arguments: rounds, and threads.
 * It prints a sum that any wrong register or flag would change. */
#include "target.h"

struct request {
	int status;
	unsigned flags : 3;
	struct request *next;
};

static volatile long rounds;
static volatile int limit = 7;

static NOINLINE long classify(long value)
{
	switch (value % 8) {
	case 0:
		value += 11; /* falls through */
		__attribute__((fallthrough));
	case 1:
		value *= 3;
		break;
	case 2:
		return value ^ 0x55;
	case 3:
		value -= limit;
		break;
	case 5:
		value = value / 3 + 1;
		break;
	case 6:
		value <<= 2;
		break;
	default:
		value = -value;
	}
	return value + 1;
}

static NOINLINE long interpret(long value)
{
	static const void *const steps[] = { &&add, &&twice, &&done };
	int at = (int)(value & 1);

	goto *steps[at++];
add:
	value += 5;
twice:
	value *= 2;
	goto *steps[at < 2 ? ++at : 2];
done:
	return value;
}

static inline long clamp(long value)
{
	if (value > 1000)
		value = 1000;
	return value;
}

static NOINLINE long tiny(long value)
{
	return value;
}

static NOINLINE double halve(double value)
{
	return value / 2;
}

/* Not static, so that it keeps its parameters. */
NOINLINE long answer(const struct request *request, long round)
{
	long total = request->status; /* answers */

	for (int i = 0; i < limit; i++)
		total += clamp(round * i);
	return total;
}

static void *work(void *result)
{
	struct request *request = calloc(1, sizeof *request);
	long sum = 0;

	for (long round = 0; round < rounds; round++) {
		request->status = round % 4 ? 200 : 404;
		request->flags = round % 8;
		request->next = round % 2 ? request : (struct request *)(round % 4 * 4096);
		sum += classify(round) + interpret(round) + answer(request, round);
		sum += clamp(tiny(sum)) + (long)halve((double)round);
	}
	free(request);
	*(long *)result = sum;
	return NULL;
}

int main(int argc, char **argv)
{
	const long count = argument(argc, argv, 2, 0);
	pthread_t threads[64];
	long sums[64] = { 0 };

	rounds = argument(argc, argv, 1, 40);
	if (count == 0)
		work(sums);
	for (long i = 0; i < count; i++)
		threads[i] = spawn(work, &sums[i]);
	for (long i = 0; i < count; i++)
		MUST(pthread_join(threads[i], NULL) == 0 && sums[i] == sums[0]);
	printf("sum %ld\n", sums[0]);
	return 0;
}
