#include "lib/control/segment.h"

#include "lib/base/clock.h"
#include "lib/base/memory.h"
#include "lib/base/random.h"
#include "lib/base/table.h"
#include "lib/base/text.h"
#include "lib/linux/proc.h"
#include "lib/symbols/java.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/futex.h>
#include <poll.h>
#include <pthread.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/un.h>

enum { HEARTBEAT_IN_MILLISECONDS = 50 };
enum { PLAN_SIZE = sizeof(struct coz_plan) + sizeof(struct coz_guides) };

struct door {
	const struct segment *segment;
	int listener;
	pthread_t doorman;
};

static struct error *create_mapping(const char *name, size_t size, size_t beyond, int seals,
				    int *file, void **address)
{
	/* A program that shrank the file would crash us. */
	const int fixed_size = F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_SEAL;

	*file = memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING);
	if (*file < 0 || fchmod(*file, 0600) != 0 ||
	    ftruncate(*file, (off_t)(size + beyond)) != 0 ||
	    (*address = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, *file, 0)) ==
		    MAP_FAILED ||
	    fcntl(*file, F_ADD_SEALS, fixed_size | seals) != 0)
		return error_advise(
			error_from_errno("cannot create %zu MB of shared memory",
					 (size + beyond) >> 20),
			"Little of it is used, but `ulimit -f` and `ulimit -v` must allow it.");
	madvise(*address, size, MADV_DONTDUMP);
	madvise(*address, size, MADV_DONTFORK);
	return NULL;
}

static pthread_mutex_t *life_sign(const struct segment *segment)
{
	return (void *)&segment->plan->controller;
}

static void show_life(const struct segment *segment)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(life_sign(segment), &attributes);
	pthread_mutex_lock(life_sign(segment));
}

static bool knows_token(const struct segment *segment, int guest)
{
	const struct timeval patience = { .tv_sec = 1 };
	struct coz_hello hello;
	int difference = 0;

	setsockopt(guest, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
	if (recv(guest, &hello, sizeof hello, 0) != sizeof hello ||
	    hello.version != COZ_ABI_VERSION)
		return false;
	for (int i = 0; i < COZ_TICKET_PART; i++)
		difference |= hello.token[i] ^ segment->ticket[COZ_TICKET_PART + i];
	return difference == 0;
}

static void hand_over(const struct segment *segment, int guest)
{
	union {
		struct cmsghdr header;
		char space[CMSG_SPACE(sizeof segment->files)];
	} control = { .header = { .cmsg_len = CMSG_LEN(sizeof segment->files),
				  .cmsg_level = SOL_SOCKET,
				  .cmsg_type = SCM_RIGHTS } };
	char byte = 0;
	struct iovec data = { &byte, 1 };
	const struct msghdr message = { .msg_iov = &data,
					.msg_iovlen = 1,
					.msg_control = &control,
					.msg_controllen = sizeof control };

	memcpy(CMSG_DATA(&control.header), segment->files, sizeof segment->files);
	sendmsg(guest, &message, MSG_NOSIGNAL);
}

/* A thread of its own, so that no exec waits while debug info is being read. That also lets it show
 * that we are busy and not stopped. */
static void *answer_door(void *argument)
{
	const struct door *door = argument;
	const struct segment *segment = door->segment;

	for (;;) {
		segment->plan->heartbeat = clock_now();
		if (poll(&(struct pollfd){ door->listener, POLLIN, 0 }, 1,
			 HEARTBEAT_IN_MILLISECONDS) == 0)
			continue;

		AUTO_CLOSE const int guest = accept4(door->listener, NULL, NULL, SOCK_CLOEXEC);

		if (guest >= 0 && knows_token(segment, guest))
			hand_over(segment, guest);
		else if (guest < 0 && errno == EINVAL)
			return NULL;
		else if (guest < 0)
			usleep(1000);
	}
}

struct error *segment_add_door(struct segment *segment)
{
	struct sockaddr_un address = { AF_UNIX, "\0" COZ_SOCKET_PREFIX };
	const size_t prefix = sizeof COZ_SOCKET_PREFIX;
	struct door *door = NEW(struct door);
	sigset_t all, before;

	memcpy(address.sun_path + prefix, segment->ticket, COZ_TICKET_PART);
	*door = (struct door){ segment, socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0), 0 };
	if (bind(door->listener, (struct sockaddr *)&address,
		 offsetof(struct sockaddr_un, sun_path) + prefix + COZ_TICKET_PART) == 0 &&
	    listen(door->listener, SOMAXCONN) == 0) {
		sigfillset(&all);
		pthread_sigmask(SIG_SETMASK, &all, &before);
		errno = pthread_create(&door->doorman, NULL, answer_door, door);
		pthread_sigmask(SIG_SETMASK, &before, NULL);
		if (errno == 0) {
			PUSH(&segment->doors, door);
			return NULL;
		}
	}

	struct error *error = errno == EADDRINUSE && segment->doors.count ?
				      NULL :
				      error_from_errno("cannot open a Unix socket");

	close_at(&door->listener);
	free(door);
	return error;
}

static struct error *find_runtime(struct segment *segment)
{
	TRY(find_own_library(COZ_RUNTIME_FILE, &segment->preload));
	if (!strpbrk(segment->preload, " :$"))
		return NULL;
	segment->library = open(segment->preload, O_RDONLY | O_CLOEXEC);
	if (segment->library < 0)
		return error_from_errno("cannot read %s", segment->preload);
	free(segment->preload);
	segment->preload = text_format("/proc/%d/fd/%d", getpid(), segment->library);
	return NULL;
}

void segment_offer_agent(const struct segment *segment, const char *path)
{
	snprintf(segment->plan->agent, sizeof segment->plan->agent, "%s", path);
}

static void offer_own_agent(const struct segment *segment)
{
	AUTO_FREE char *path = find_agent();

	segment_offer_agent(segment, path ?: "");
}

struct error *segment_open(struct segment *segment, const char *ticket)
{
	void *shared = NULL, *plan = NULL;

	*segment = (struct segment){ .library = -1 };
	TRY(find_runtime(segment));
	TRY(create_mapping("coz-shared", sizeof *segment->shared,
			   COZ_MAX_PROCESSES * sizeof(struct coz_process), 0, &segment->files[0],
			   &shared));
	TRY(create_mapping("coz-plan", PLAN_SIZE, 0, F_SEAL_FUTURE_WRITE, &segment->files[1],
			   &plan));
	segment->shared = must_exist(shared);
	segment->plan = must_exist(plan);
	show_life(segment);
	offer_own_agent(segment);
	segment->shared->stops_key = random_seed() >> 1 | 1;
	if (ticket)
		snprintf(segment->ticket, sizeof segment->ticket, "%s", ticket);
	else
		random_secret(segment->ticket, sizeof segment->ticket - 1);
	return segment_add_door(segment);
}

void segment_close(struct segment *segment)
{
	pthread_mutex_unlock(life_sign(segment));
	EACH (door, &segment->doors) {
		shutdown((*door)->listener, SHUT_RDWR);
		pthread_join((*door)->doorman, NULL);
		close((*door)->listener);
		free(*door);
	}
	CLEAR(&segment->doors);
	close(segment->files[0]);
	close(segment->files[1]);
	close_at(&segment->library);
	munmap(segment->shared, sizeof *segment->shared);
	munmap(segment->plan, PLAN_SIZE);
	free(segment->preload);
}

struct coz_process *segment_map_process(const struct segment *segment, uint32_t slot)
{
	void *address =
		mmap(NULL, sizeof(struct coz_process), PROT_READ | PROT_WRITE, MAP_SHARED,
		     segment->files[0],
		     (off_t)(sizeof(struct coz_shared) + slot * sizeof(struct coz_process)));

	return must_exist(address == MAP_FAILED ? NULL : address);
}

const char *segment_path(const struct segment *segment, uint32_t at)
{
	return name_in_untrusted(segment->shared->paths, COZ_PATH_BYTES, at);
}

void segment_wait(const struct segment *segment, uint32_t rings, uint64_t until)
{
	const struct timespec time = { (time_t)(until / SECOND), (long)(until % SECOND) };

	syscall(SYS_futex, &segment->shared->doorbell, FUTEX_WAIT_BITSET, rings, &time, NULL,
		FUTEX_BITSET_MATCH_ANY);
}

void futex_wake_all(_Atomic uint32_t *word)
{
	syscall(SYS_futex, word, FUTEX_WAKE, INT_MAX);
}

bool segment_is_mapped_by(const struct segment *segment, pid_t pid)
{
	AUTO_FREE char *maps = read_small_file("/proc/%d/maps", living_thread(pid));
	struct stat status;

	if (!maps || pid == getpid() || fstat(segment->files[0], &status) != 0)
		return false;

	AUTO_FREE char *inode = text_format(" %lu ", status.st_ino);

	for (const char *at = maps; (at = strstr(at, inode)); at++)
		if (starts_with(at + strlen(inode) + strspn(at + strlen(inode), " "),
				"/memfd:coz-shared"))
			return true;
	return false;
}

const char *const segment_variables[3] = { COZ_SESSION_VARIABLE, "LD_PRELOAD", "ASAN_OPTIONS" };

char *segment_variable_value(const struct segment *segment, size_t index, const char *present)
{
	/* AddressSanitizer would refuse to start behind a preloaded library. */
	const char *const ours[] = { segment->ticket, segment->preload,
				     "verify_asan_link_order=0" };

	return index && present && *present ? text_format("%s:%s", ours[index], present) :
					      copy_string(ours[index]);
}

variable_list segment_environment(const struct segment *segment, bool is_load)
{
	variable_list variables = { 0 };

	PUSH(&variables, (struct variable){ COZ_LOAD_VARIABLE, is_load ? "1" : NULL });
	for (size_t i = 0; i < COUNT_OF(segment_variables); i++) {
		AUTO_FREE char *value =
			segment_variable_value(segment, i, getenv(segment_variables[i]));

		PUSH(&variables, (struct variable){ segment_variables[i], name_of(value) });
	}
	return variables;
}

uint64_t segment_delay(const struct segment *segment, uint64_t now)
{
	const struct coz_plan *plan = segment->plan;

	coz_raise(&segment->shared->delay, coz_dilated_delay(plan, MIN(now, plan->lease)));
	return segment->shared->delay;
}

struct core_totals segment_core_totals(const struct segment *segment)
{
	const uint32_t limit = segment->shared->core_limit;
	struct core_totals totals = { 0 };

	for (uint32_t i = 0; i < MIN(limit, COZ_MAX_CORES); i++) {
		const struct coz_core *core = &segment->shared->cores[i];

		totals.paused += core->paused;
		totals.credited += core->credited;
		totals.excused += core->excused;
		totals.samples += core->samples;
		totals.selected_samples += core->selected_samples;
		totals.handoffs += core->handoffs;
	}
	return totals;
}
