/* Preloaded into GDB, it refuses writes of the vector registers, as the kernel does to GDB 13 on a
 * processor with AMX. */
#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <linux/ptrace.h>
#include <stdlib.h>

long ptrace(int request, int pid, long address, void *data);

__attribute__((constructor)) static void stay_in_gdb(void)
{
	if (dlsym(RTLD_DEFAULT, "readline"))
		unsetenv("LD_PRELOAD");
}

long ptrace(int request, int pid, long address, void *data)
{
	long (*const real)(int, int, long, void *) = dlsym(RTLD_NEXT, "ptrace");

	if (request != PTRACE_SETREGSET || address != NT_X86_XSTATE)
		return real(request, pid, address, data);
	errno = EFAULT;
	return -1;
}
