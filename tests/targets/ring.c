/* Maps an io_uring, then computes. Exits with 77 where the kernel has none. */
#include "target.h"

#include <coz.h>
#include <linux/io_uring.h>
#include <sys/mman.h>
#include <sys/syscall.h>

int main(void)
{
	const long ring = syscall(SYS_io_uring_setup, 4, &(struct io_uring_params){ 0 });

	if (ring < 0)
		return 77;
	MUST(mmap(NULL, 4096, PROT_READ, MAP_SHARED, (int)ring, IORING_OFF_SQ_RING) != MAP_FAILED);
	for (int round = 0; round < 1500; round++) {
		WORK(1000);
		COZ_PROGRESS;
	}
	return 0;
}
