#include "lib/control/pairing.h"

#include "lib/base/clock.h"
#include "lib/base/table.h"

#include <sys/param.h>
#include <sys/queue.h>

enum { BUCKETS = MOST_OPEN_REQUESTS / 4 };

struct request {
	TAILQ_ENTRY(request) by_age, in_bucket;
	struct coz_timed_visit begin;
};

TAILQ_HEAD(request_queue, request);

struct pairing {
	struct request_queue open, buckets[BUCKETS]; /* oldest first */
	uint64_t open_count, begins, given_up;
	uint64_t longest, latest; /* of the pairs, and the last visit; both in real time */
	/* When the begins last reached a power of two, and the time before that. */
	uint64_t open_lately, open_earlier;
	/* Since visits were last missed. A thread whose begin was among them takes another's, which
	 * must not go on to take a third's. */
	bool has_missed;
	enum { YET_TO_END, ROBBED, HAS_ENDED } __attribute__((packed)) threads[UINT16_MAX + 1];
};

struct pairing *pairing_create(void)
{
	struct pairing *pairing = NEW(struct pairing);

	TAILQ_INIT(&pairing->open);
	for (size_t i = 0; i < BUCKETS; i++)
		TAILQ_INIT(&pairing->buckets[i]);
	return pairing;
}

void pairing_destroy(struct pairing *pairing)
{
	pairing_forget(pairing);
	free(pairing);
}

static struct request_queue *bucket_of(struct pairing *pairing, const struct coz_timed_visit *visit)
{
	return &pairing->buckets[(visit->has_key ? hash_word(0, visit->key) >> 32 : visit->thread) %
				 BUCKETS];
}

static void close_request(struct pairing *pairing, struct request *request)
{
	struct request_queue *bucket = bucket_of(pairing, &request->begin);

	TAILQ_REMOVE(&pairing->open, request, by_age);
	TAILQ_REMOVE(bucket, request, in_bucket);
	pairing->open_count--;
	free(request);
}

/* The oldest that its own thread began under its key. With none, `*foreign` is another thread's. */
static struct request *find_own(struct pairing *pairing, const struct coz_timed_visit *visit,
				struct request **foreign)
{
	struct request *request;

	*foreign = visit->has_key ? NULL : TAILQ_FIRST(&pairing->open);
	TAILQ_FOREACH (request, bucket_of(pairing, visit), in_bucket) {
		if (request->begin.has_key != visit->has_key || request->begin.key != visit->key)
			continue;
		if (request->begin.thread == visit->thread)
			return request;
		*foreign = *foreign ?: request;
	}
	return NULL;
}

/* A thread that uses a key again, as with a descriptor or an address, has dropped its request. */
static struct request *find_displaced(struct pairing *pairing, const struct coz_timed_visit *visit)
{
	struct request *foreign, *own = visit->has_key ? find_own(pairing, visit, &foreign) : NULL;

	return !own && pairing->open_count == MOST_OPEN_REQUESTS ? TAILQ_FIRST(&pairing->open) :
								   own;
}

void pairing_begin(struct pairing *pairing, const struct coz_timed_visit *visit)
{
	struct request_queue *bucket = bucket_of(pairing, visit);
	struct request *displaced = find_displaced(pairing, visit), *request = NEW(struct request);

	if (displaced) {
		close_request(pairing, displaced);
		pairing->given_up++;
	}
	request->begin = *visit;
	TAILQ_INSERT_TAIL(&pairing->open, request, by_age);
	TAILQ_INSERT_TAIL(bucket, request, in_bucket);
	pairing->open_count++;
	pairing->latest = visit->time;
	pairing->begins++;
	if (powerof2(pairing->begins)) {
		pairing->open_earlier = pairing->open_lately;
		pairing->open_lately = pairing->open_count;
	}
}

bool pairing_end(struct pairing *pairing, const struct coz_timed_visit *visit, int64_t *latency)
{
	struct request *foreign, *request = find_own(pairing, visit, &foreign) ?: foreign;
	const bool may_rob = request && request->begin.thread != visit->thread &&
			     pairing->has_missed && !visit->has_key;
	const int state = pairing->threads[visit->thread];

	pairing->threads[visit->thread] = HAS_ENDED;
	if (!request || (may_rob && state == ROBBED))
		return false;
	if (may_rob && state == YET_TO_END)
		pairing->threads[request->begin.thread] = ROBBED;
	*latency = (int64_t)(visit->virtual_time - request->begin.virtual_time);
	pairing->longest =
		MAX(pairing->longest, visit->time - MIN(request->begin.time, visit->time));
	pairing->latest = visit->time;
	close_request(pairing, request);
	return true;
}

void pairing_forget(struct pairing *pairing)
{
	for (struct request *request = TAILQ_FIRST(&pairing->open), *next; request;
	     request = next) {
		next = TAILQ_NEXT(request, by_age);
		close_request(pairing, request);
	}
	pairing->has_missed = true;
	memset(pairing->threads, 0, sizeof pairing->threads);
}

/* Without a key, each end takes the begin before its own from then on. None grows old, but they
 * grow in number, in step with the run. */
static bool piles_up(const struct pairing *pairing)
{
	enum { FEWEST_IN_A_PILE = 16 };

	return pairing->open_earlier >= FEWEST_IN_A_PILE &&
	       2 * pairing->open_lately > 3 * pairing->open_earlier &&
	       pairing->open_count >= pairing->open_lately && pairing->open_count < pairing->begins;
}

uint64_t pairing_unmatched(const struct pairing *pairing)
{
	const uint64_t patience = 4 * pairing->longest + 100 * MILLISECOND;
	const struct request *request;
	uint64_t overdue = 0;

	TAILQ_FOREACH (request, &pairing->open, by_age)
		overdue += request->begin.time + patience < pairing->latest;
	return pairing->given_up + (piles_up(pairing) ? pairing->open_count : overdue);
}
