#include "lib/attach/libc_threads.h"

#include "lib/linux/proc.h"

#include <proc_service.h>
#include <sys/syscall.h>
#include <thread_db.h>

/* The process runs meanwhile, so a list that changes under us could lead round in a circle. */
enum { MOST_READS = 1000000, ATTEMPTS = 3 };

struct ps_prochandle {
	struct target *target;
	size_t reads;
};

/* libthread_db reaches the process through these. It has no need to write, or of registers. */

ps_err_e ps_pdread(struct ps_prochandle *process, psaddr_t address, void *bytes, size_t size)
{
	return process->reads++ < MOST_READS && pread(process->target->memory, bytes, size,
						      (off_t)address) == (ssize_t)size ?
		       PS_OK :
		       PS_ERR;
}

ps_err_e ps_pglobal_lookup(struct ps_prochandle *process, const char *file, const char *name,
			   psaddr_t *address)
{
	struct target *target = process->target;

	(void)file;
	*address =
		(psaddr_t)(target_symbol(target, maps_find(&target->maps, path_is_libc, true), name) ?:
				   target_symbol(target,
						 maps_find(&target->maps, path_is_loader, true),
						 name));
	return *address ? PS_OK : PS_NOSYM;
}

pid_t ps_getpid(struct ps_prochandle *process)
{
	return process->target->pid;
}

ps_err_e ps_pdwrite(struct ps_prochandle *process, psaddr_t address, const void *bytes, size_t size)
{
	(void)process, (void)address, (void)bytes, (void)size;
	return PS_ERR;
}

#define WITHOUT_REGISTERS(name, registers_parameter)                                   \
	ps_err_e name(struct ps_prochandle *process, lwpid_t tid, registers_parameter) \
	{                                                                              \
		(void)process, (void)tid, (void)registers;                             \
		return PS_ERR;                                                         \
	}

WITHOUT_REGISTERS(ps_lgetregs, prgregset_t registers)
WITHOUT_REGISTERS(ps_lsetregs, const prgregset_t registers)
WITHOUT_REGISTERS(ps_lgetfpregs, prfpregset_t *registers)
WITHOUT_REGISTERS(ps_lsetfpregs, const prfpregset_t *registers)

static int add_thread(const td_thrhandle_t *thread, void *threads)
{
	td_thrinfo_t info;

	if (td_thr_get_info(thread, &info) == TD_OK && info.ti_tid &&
	    info.ti_state == TD_THR_ACTIVE)
		table_set(threads, info.ti_lid, 0, (const void *)info.ti_tid);
	return 0;
}

void libc_threads_read(struct target *target)
{
	struct ps_prochandle process = { .target = target };
	td_thragent_t *agent;

	if (td_init() != TD_OK || td_ta_new(&process, &agent) != TD_OK)
		return;
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		if (td_ta_thr_iter(agent, add_thread, &target->libc_threads, TD_THR_ANY_STATE,
				   TD_THR_LOWEST_PRIORITY, TD_SIGNO_MASK,
				   TD_THR_ANY_USER_FLAGS) == TD_OK)
			break;
		table_clear(&target->libc_threads, NULL);
	}
	td_ta_delete(agent);
}

uint64_t libc_thread_handle(const struct target *target, pid_t tid)
{
	return (uintptr_t)table_get(&target->libc_threads, innermost_id(tid), 0);
}

/* Failing libthread_db, the kernel can tell: glibc gives it a list of robust locks for each. */
bool is_libc_thread(const struct target *target, pid_t tid)
{
	void *list = NULL;

	if (tid == target->pid)
		return true;
	if (target->libc_threads.count)
		return libc_thread_handle(target, tid);
	return syscall(SYS_get_robust_list, tid, &list, &(size_t){ 0 }) == 0 && list;
}
