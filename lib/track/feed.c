#include "lib/track/feed.h"

#include "lib/base/clock.h"
#include "lib/linux/perf.h"

#include <errno.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <time.h>

/* In pages. By default a user may lock 129 for each core, and 2048 more. */
enum { LARGEST_RING = 64, TOTALS_FOR_CORE = 60, SPARE_TOTALS = 1536, MOST_RINGS = 4096 };

/* Each is followed by the time. */
union record {
	struct perf_event_header header;
	struct {
		struct perf_event_header header;
		pid_t pid, parent_pid, tid, parent_tid;
	} task;
	struct {
		struct perf_event_header header;
		pid_t pid, tid;
		char name[THREAD_NAME_SIZE];
	} comm;
	struct {
		struct perf_event_header header;
		pid_t pid, tid;
		uint64_t value, enabled, running;
	} read;
	struct {
		struct perf_event_header header;
		uint64_t id, count;
	} lost;
};

static struct perf_event_attr timed(struct perf_event_attr attributes)
{
	attributes.sample_type = PERF_SAMPLE_TIME;
	attributes.sample_id_all = attributes.use_clockid = 1;
	attributes.clockid = CLOCK_MONOTONIC;
	return attributes;
}

static struct perf_event_attr counting_nothing(void)
{
	return timed((struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
					       .config = PERF_COUNT_SW_DUMMY,
					       .exclude_kernel = 1,
					       .exclude_hv = 1 });
}

static struct perf_event_attr inherited(const struct feed *feed, struct perf_event_attr attributes)
{
	attributes.inherit = 1;
	attributes.inherit_thread = !feed->plan->follows_fork;
	return timed(attributes);
}

static bool map_ring(struct feed_ring *ring, size_t pages)
{
	for (; pages; pages /= 2) {
		ring->size = pages * getpagesize();
		ring->page = mmap(NULL, ring->size + getpagesize(), PROT_READ | PROT_WRITE,
				  MAP_SHARED, ring->descriptor, 0);
		if (ring->page != MAP_FAILED)
			return true;
	}
	ring->page = NULL;
	return false;
}

static void close_ring(const struct feed_ring *ring)
{
	if (ring->page)
		munmap(ring->page, ring->size + getpagesize());
	close_at(&ring->descriptor);
}

/* Only one core at a time may write to a ring. These are our own, so they outlast any thread. */
struct error *feed_open(struct feed *feed)
{
	struct perf_event_attr attributes = counting_nothing();

	attributes.watermark = attributes.wakeup_watermark = 1;
	feed->wakeups = epoll_create1(EPOLL_CLOEXEC);
	for (int core = 0; core < sysconf(_SC_NPROCESSORS_CONF); core++) {
		const int owner = perf_open(attributes, 0, core);

		if (owner < 0 && errno == ENODEV)
			continue;

		struct feed_ring *ring = PUSH(&feed->cores, { .descriptor = owner, .core = core });

		if (ring->descriptor < 0 ||
		    epoll_ctl(feed->wakeups, EPOLL_CTL_ADD, ring->descriptor,
			      &(struct epoll_event){ .events = EPOLLIN }) != 0)
			return perf_explain("watch for new threads");
		if (!map_ring(ring, LARGEST_RING))
			return error_advise(
				error_from_errno("cannot lock memory for perf's records"),
				"Raise `ulimit -l`, or kernel.perf_event_mlock_kb.");
	}
	return NULL;
}

bool feed_gives_total(const struct feed *feed, const struct pic *pic)
{
	return !feed->plan->is_debugged || event_is_software(&pic->event);
}

/* The kernel maps an inherited event only if it is for one core. A total is written from whichever
 * core the thread ends on, under its event's lock, so these cannot share rings. */
static void bequeath(struct feed *feed, const struct pic *pic, pid_t tid, size_t pages, size_t set)
{
	struct perf_event_attr attributes = inherited(feed, pic_attributes(feed->plan, pic, set));
	const size_t before = feed->totals.count;

	attributes.inherit_stat = 1;
	EACH (core, &feed->cores) {
		struct feed_ring *ring =
			PUSH(&feed->totals, { .descriptor = perf_open(attributes, tid, core->core),
					      .pic = pic - feed->plan->pics.items,
					      .ancestor = tid });

		if (feed->totals.count <= MOST_RINGS && map_ring(ring, pages))
			continue;
		feed->lacks_totals = true;
		while (feed->totals.count > before)
			close_ring(&feed->totals.items[--feed->totals.count]);
		return;
	}
}

bool feed_follow(struct feed *feed, pid_t tid, size_t threads, size_t set)
{
	struct perf_event_attr attributes = inherited(feed, counting_nothing());
	const size_t allowance = TOTALS_FOR_CORE + SPARE_TOTALS / feed->cores.count;
	size_t pages = LARGEST_RING;

	while (pages > 1 && (pages + 1) * threads * feed->plan->pics.count > allowance)
		pages /= 2;
	/* These come first, so that a thread that we hear of has them. */
	EACH (pic, &feed->plan->pics)
		if (feed_gives_total(feed, pic))
			bequeath(feed, pic, tid, pages, set);
	attributes.task = attributes.comm = attributes.comm_exec = 1;
	EACH (core, &feed->cores) {
		const int watcher = perf_open(attributes, tid, core->core);

		if (watcher < 0 || ioctl(*PUSH(&feed->watchers, watcher), PERF_EVENT_IOC_SET_OUTPUT,
					 core->descriptor) != 0)
			return false;
	}
	return true;
}

void counter_switch(int counter, bool on)
{
	ioctl(counter, on ? PERF_EVENT_IOC_ENABLE : PERF_EVENT_IOC_DISABLE, 0);
}

void feed_take_turn(struct feed *feed, size_t set)
{
	EACH (ring, &feed->totals)
		counter_switch(ring->descriptor,
			       pic_is_in(&feed->plan->pics.items[ring->pic], set));
}

void feed_forget(struct feed *feed)
{
	EACH (ring, &feed->totals)
		close_ring(ring);
	EACH (watcher, &feed->watchers)
		close(*watcher);
	CLEAR(&feed->totals);
	CLEAR(&feed->watchers);
}

void feed_close(struct feed *feed)
{
	feed_forget(feed);
	EACH (ring, &feed->cores)
		close_ring(ring);
	if (feed->cores.count)
		close_at(&feed->wakeups);
	CLEAR(&feed->cores);
	CLEAR(&feed->waiting);
}

static void copy_out(const struct feed_ring *ring, uint64_t position, void *bytes, size_t size)
{
	const char *data = (const char *)ring->page + getpagesize();
	const size_t offset = position % ring->size, first = MIN(size, ring->size - offset);

	memcpy(bytes, data + offset, first);
	memcpy((char *)bytes + first, data, size - first);
}

static void take_record(struct feed *feed, const union record *record, struct news news)
{
	news.pid = record->comm.pid;
	news.tid = record->comm.tid;
	switch (record->header.type) {
	case PERF_RECORD_FORK:
	case PERF_RECORD_EXIT:
		news.kind = record->header.type == PERF_RECORD_FORK ? NEWS_BIRTH : NEWS_DEATH;
		news.tid = record->task.tid;
		news.parent_pid = record->task.parent_pid;
		news.parent_tid = record->task.parent_tid;
		break;
	case PERF_RECORD_COMM:
		news.kind =
			record->header.misc & PERF_RECORD_MISC_COMM_EXEC ? NEWS_EXEC : NEWS_NAME;
		memcpy(news.name, record->comm.name,
		       strnlen(record->comm.name, sizeof news.name - 1));
		break;
	case PERF_RECORD_READ:
		news.kind = NEWS_TOTAL;
		news.total = (struct reading){ record->read.value, record->read.enabled,
					       record->read.running, 0 };
		break;
	default:
		feed->lost += record->header.type == PERF_RECORD_LOST ? record->lost.count : 0;
		return;
	}
	PUSH(&feed->waiting, news);
}

static void drain(struct feed *feed, const struct feed_ring *ring)
{
	const uint64_t head = __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
	union record record;

	/* The kernel owns up to a loss only with its next record, which may never come. */
	feed->lost += head - ring->page->data_tail + 2 * sizeof record > ring->size;
	for (uint64_t at = ring->page->data_tail; at < head; at += record.header.size) {
		struct news news = { .sequence = feed->sequence++,
				     .pic = ring->pic,
				     .ancestor = ring->ancestor };

		copy_out(ring, at, &record, sizeof record);
		copy_out(ring, at + record.header.size - sizeof news.time, &news.time,
			 sizeof news.time);
		take_record(feed, &record, news);
	}
	__atomic_store_n(&ring->page->data_tail, head, __ATOMIC_RELEASE);
}

static int by_time(const void *first, const void *second)
{
	const struct news *a = first, *b = second;

	return ORDER(a->time, b->time) ?: ORDER(a->sequence, b->sequence);
}

/* Whatever led to a record that is older than the collection was written before it began. */
uint64_t feed_collect(struct feed *feed)
{
	const uint64_t now = clock_now();

	feed->waiting.count -= feed->taken;
	if (feed->taken)
		memmove(feed->waiting.items, feed->waiting.items + feed->taken,
			feed->waiting.count * sizeof *feed->waiting.items);
	feed->taken = 0;
	EACH (ring, &feed->cores)
		drain(feed, ring);
	EACH (ring, &feed->totals)
		drain(feed, ring);
	SORT(&feed->waiting, by_time);
	return now;
}

const struct news *feed_next(struct feed *feed, uint64_t until)
{
	return feed->taken < feed->waiting.count && feed->waiting.items[feed->taken].time <= until ?
		       &feed->waiting.items[feed->taken++] :
		       NULL;
}
