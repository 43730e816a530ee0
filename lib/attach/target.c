#include "lib/attach/target.h"

#include "lib/base/text.h"
#include "lib/linux/proc.h"
#include "lib/symbols/module.h"
#include "lib/symbols/program.h"
#include "runtime/abi.h"

#include <elfutils/libdwfl.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <sys/file.h>
#include <sys/param.h>

enum { MOST_FRAMES = 1024 };

/* Its paths hold in its own mount namespace. */
static int find_elf(Dwfl_Module *module, void **target, const char *name, Dwarf_Addr base,
		    char **path, Elf **elf)
{
	AUTO_FREE char *inside =
		text_format("/proc/%d/root%s", ((const struct target *)*target)->pid, name);
	const int file =
		name[0] == '/' ? open(inside, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY) : -1;

	return file >= 0 ? file : dwfl_linux_proc_find_elf(module, target, name, base, path, elf);
}

/* Threads are stopped meanwhile, so nothing is looked for. */
static int find_no_debug_info(Dwfl_Module *module, void **target, const char *name, Dwarf_Addr base,
			      const char *file, const char *link, GElf_Word checksum, char **path)
{
	(void)module, (void)target, (void)name, (void)base, (void)file, (void)link, (void)checksum,
		(void)path;
	return -1;
}

static int note_target(Dwfl_Module *module, void **slot, const char *name, Dwarf_Addr base,
		       void *target)
{
	(void)module, (void)name, (void)base;
	*slot = target;
	return DWARF_CB_OK;
}

void target_read_maps(struct target *target)
{
	CLEAR(&target->maps);
	target->maps = maps_of(target->pid);
	dwfl_report_begin(target->session);
	dwfl_linux_proc_report(target->session, target->pid);
	dwfl_report_end(target->session, NULL, NULL);
	dwfl_getmodules(target->session, note_target, target, 0);
}

struct error *target_explain_refusal(pid_t pid)
{
	const bool has_ended = errno == ESRCH;
	struct error *error = error_from_errno("cannot trace process %d", pid);
	const long tracer = process_status_field(pid, "TracerPid"),
		   owner = process_status_field(pid, "Uid");
	AUTO_FREE char *scope = read_small_file("/proc/sys/kernel/yama/ptrace_scope");

	if (has_ended || owner < 0)
		return error_advise(error, "It is not running.");
	if (tracer > 0)
		return error_advise(
			error,
			"Process %ld is tracing it. Detach that, or if it is GDB, use the coz commands there.",
			tracer);
	if (owner != geteuid() && geteuid() != 0)
		return error_advise(
			error, "It belongs to user %ld. Run coz as that user, or as root.", owner);
	if (scope && scope[0] != '0')
		return error_advise(
			error,
			"kernel.yama.ptrace_scope is %c. Run coz as root, or: sudo sysctl kernel.yama.ptrace_scope=0",
			scope[0]);
	return error_advise(
		error,
		"It has changed its user, or a sandbox forbids ptrace. Run coz as root; in a container, with CAP_SYS_PTRACE.");
}

/* The rest of the last page of some file's code. */
static uint64_t find_padding(struct target *target)
{
	EACH (mapping, &target->maps) {
		Dwfl_Module *module =
			mapping->is_code && (mapping->path[0] == '/' ||
					     strcmp(mapping->path, "[vdso]") == 0) ?
				dwfl_addrmodule(target->session, mapping->span.begin) :
				NULL;
		GElf_Addr bias;
		Elf *elf = module ? dwfl_module_getelf(module, &bias) : NULL;
		uint64_t end = 0;
		GElf_Phdr segment;

		for (int i = 0; elf && gelf_getphdr(elf, i, &segment); i++)
			if (segment.p_type == PT_LOAD && bias + segment.p_vaddr < mapping->span.end)
				end = MAX(end, bias + segment.p_vaddr + segment.p_memsz);
		if (end && end + borrow_stubs_size <= mapping->span.end)
			return mapping->span.end - borrow_stubs_size;
	}
	return 0;
}

struct error *target_borrow(struct target *target, const struct tracee *tracee,
			    struct borrowed *borrowed)
{
	target->padding = target->padding ?: find_padding(target);
	*borrowed = (struct borrowed){ tracee, target->memory, .stubs = target->padding };
	if (!target->padding)
		return error_advise(
			error_new("process %d has no room for coz's first steps", target->pid),
			"Start the program with `coz run` instead.");
	/* Two tracers must not write there at once. */
	if (flock(target->memory, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
		return moment_explain_outcome(COZ_TAKEN);
	return borrow_begin(borrowed) ?
		       NULL :
		       error_advise(
			       error_from_errno("cannot map a stack in process %d", target->pid),
			       "It may be out of memory, or at its `ulimit -v`.");
}

static int open_memory(pid_t pid)
{
	AUTO_FREE char *path = text_format("/proc/%d/mem", pid);

	return open(path, O_RDWR | O_CLOEXEC);
}

struct error *target_check_access(pid_t pid)
{
	AUTO_CLOSE const int memory = open_memory(pid);

	return memory < 0 ? target_explain_refusal(pid) : NULL;
}

struct tracing {
	struct error *(*work)(void *);
	void *context;
};

static void *run_tracer(void *argument)
{
	const struct tracing *tracing = argument;
	sigset_t all;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, NULL);
	return tracing->work(tracing->context);
}

struct error *target_trace(struct error *(*work)(void *), void *context)
{
	struct tracing tracing = { work, context };
	void *error = NULL;
	pthread_t tracer;
	sigset_t stops, before;

	/* Ctrl-Z would keep its threads stopped for as long as we are. */
	sigemptyset(&stops);
	sigaddset(&stops, SIGTSTP);
	pthread_sigmask(SIG_BLOCK, &stops, &before);
	if ((errno = pthread_create(&tracer, NULL, run_tracer, &tracing)) != 0)
		error = error_from_errno("cannot start a thread");
	else
		pthread_join(tracer, &error);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
	return error;
}

struct error *target_visit_traced(pid_t pid, struct error *(*work)(struct target *, void *),
				  void *context)
{
	static const Dwfl_Callbacks callbacks = { .find_elf = find_elf,
						  .find_debuginfo = find_no_debug_info };
	AUTO_CLOSE const int memory = open_memory(pid);

	if (memory < 0)
		return target_explain_refusal(pid);

	struct target target = { pid, program_host_of(pid), memory,
				 .session = must_exist(dwfl_begin(&callbacks)) };

	target_read_maps(&target);
	dwfl_linux_proc_attach(target.session, pid, true);

	struct error *error = work(&target, context);

	target_thaw(&target);
	table_clear(&target.libc_threads, NULL);
	dwfl_end(target.session);
	CLEAR(&target.maps);
	return error;
}

struct visit {
	pid_t pid;
	struct error *(*work)(struct target *, void *);
	void *context;
};

static struct error *run_visit(void *context)
{
	const struct visit *visit = context;

	return target_visit_traced(visit->pid, visit->work, visit->context);
}

struct error *target_visit(pid_t pid, struct error *(*work)(struct target *, void *), void *context)
{
	return target_trace(run_visit, &(struct visit){ pid, work, context });
}

bool target_stop(const struct target *target, struct tracee *tracee, pid_t tid, uint64_t deadline)
{
	return tracee_ask_to_stop(tracee, tid, coz_signal_for(target->host)) &&
	       tracee_await_stop(tracee, deadline);
}

uint64_t target_symbol(struct target *target, const struct mapping *file, const char *name)
{
	Dwfl_Module *module = file ? dwfl_addrmodule(target->session, file->span.begin) : NULL;
	GElf_Addr address;
	GElf_Sym symbol;

	for (int i = module ? dwfl_module_getsymtab(module) : 0; i-- > 0;) {
		const char *found =
			dwfl_module_getsym_info(module, i, &symbol, &address, NULL, NULL, NULL);

		if (found && symbol.st_shndx != SHN_UNDEF && starts_with(found, name) &&
		    strchr("@", found[strlen(name)]))
			return address;
	}
	return 0;
}

static int add_frame(Dwfl_Frame *frame, void *argument)
{
	struct stopped_thread *thread = argument;
	Dwarf_Addr pc;
	bool is_exact;

	if (thread->frames.count == MOST_FRAMES || !dwfl_frame_pc(frame, &pc, &is_exact))
		return DWARF_CB_ABORT;
	pc %= UINT64_C(1) << 48; /* a return address may be signed in the bits above */

	Dwfl_Module *module = dwfl_addrmodule(dwfl_thread_dwfl(dwfl_frame_thread(frame)), pc);
	const char *name = module ? dwfl_module_addrname(module, pc - !is_exact) : NULL;

	PUSH(&thread->frames,
	     (struct stack_frame){ pc, name && *name ? readable_name(name) : NULL });
	return DWARF_CB_OK;
}

struct stopped_thread target_unwind(struct target *target, const struct tracee *tracee)
{
	const struct key_registers registers = key_registers_of(&tracee->registers);
	struct stopped_thread thread = { .call = architecture_native()->kind_of_call(
						 tracee->system_call),
					 .second_argument = registers.second_argument,
					 .sp = registers.sp };

	dwfl_getthread_frames(target->session, tracee->tid, add_frame, &thread);
	return thread;
}

/* Those that run stop last and go on first, as they are the ones that would notice. */
static bool order_for_stopping(const struct table *seen, pid_t pid, pid_list *ordered)
{
	AUTO_FREE pid_list threads = threads_of(pid), running = { 0 };

	EACH (tid, &threads) {
		if (table_get(seen, *tid, 0))
			continue;

		const enum thread_state state = thread_state(*tid);

		if (state == THREAD_TRANSFERS)
			return false;
		PUSH(state == THREAD_RUNS ? &running : ordered, *tid);
	}
	EACH (tid, &running)
		PUSH(ordered, *tid);
	return true;
}

static bool has_ended(pid_t tid)
{
	return strchr("ZX", process_state(tid));
}

static bool stop_all(struct target *target, const pid_list *threads, uint64_t deadline)
{
	AUTO_FREE VECTOR(struct tracee) asked = { 0 };
	bool are_all_stopped = true;
	struct tracee next;

	EACH (tid, threads) {
		if (tracee_ask_to_stop(&next, *tid, coz_signal_for(target->host)))
			PUSH(&asked, next);
		else
			are_all_stopped &= has_ended(*tid);
	}
	EACH (tracee, &asked) {
		if (tracee_await_stop(tracee, deadline))
			PUSH(&target->frozen, *tracee);
		else
			are_all_stopped &= has_ended(tracee->tid);
	}
	return are_all_stopped;
}

bool target_freeze(struct target *target, uint64_t deadline)
{
	struct table seen = { 0 };
	bool works = true;

	/* Those not yet stopped may start others. */
	do {
		AUTO_FREE pid_list threads = { 0 };

		works = order_for_stopping(&seen, target->pid, &threads) &&
			stop_all(target, &threads, deadline);
		if (threads.count == 0)
			break;
		EACH (tid, &threads)
			table_put(&seen, *tid, 0, target);
	} while (works);
	table_clear(&seen, NULL);
	if (!works)
		target_thaw(target);
	return works;
}

void target_thaw(struct target *target)
{
	while (target->frozen.count)
		tracee_let_go(&target->frozen.items[--target->frozen.count]);
	CLEAR(&target->frozen);
}
