/* Submits work and a timeout to io_uring, and waits for both in one call. It has no handler, so
 * nothing may cut that short. Exits with 77 where there is no io_uring. */
#include "hazard.h"

#include <linux/io_uring.h>
#include <sys/mman.h>
#include <sys/syscall.h>

enum { ENTRIES = 2 };

int main(void)
{
	static char zeros[1 << 18];
	struct io_uring_params layout = { 0 };
	const int ring = (int)syscall(SYS_io_uring_setup, ENTRIES, &layout);

	if (ring < 0)
		return 77;

	const int access = PROT_READ | PROT_WRITE;
	_Atomic unsigned *words = mmap(NULL, 4096, access, MAP_SHARED, ring, IORING_OFF_SQ_RING);
	struct io_uring_sqe *jobs = mmap(NULL, 4096, access, MAP_SHARED, ring, IORING_OFF_SQES);
	const struct __kernel_timespec moment = { 0, 50000 };

	jobs[0] = (struct io_uring_sqe){ .opcode = IORING_OP_READ,
					 .fd = open("/dev/zero", O_RDONLY),
					 .addr = (uintptr_t)zeros,
					 .len = sizeof zeros };
	jobs[1] = (struct io_uring_sqe){ .opcode = IORING_OP_TIMEOUT,
					 .addr = (uintptr_t)&moment,
					 .len = 1 };
	words[layout.sq_off.array / 4 + 1] = 1;
	for (int i = 0; i < 4000; i++) {
		make_rounds(i % 10 == 0);
		words[layout.sq_off.tail / 4] += ENTRIES;
		MUST(syscall(SYS_io_uring_enter, ring, ENTRIES, ENTRIES, IORING_ENTER_GETEVENTS,
			     NULL, 0) == ENTRIES);
		words[layout.cq_off.head / 4] += ENTRIES;
		MUST(words[layout.cq_off.head / 4] == words[layout.cq_off.tail / 4]);
	}
	return 0;
}
