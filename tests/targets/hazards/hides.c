/* Blocks every signal without libc's help, so that no sample can come. */
#include "hazard.h"

#include <sys/syscall.h>

int main(void)
{
	MUST(syscall(SYS_rt_sigprocmask, SIG_BLOCK, &(uint64_t){ UINT64_MAX }, NULL, 8) == 0);
	make_rounds(2000);
	return 0;
}
