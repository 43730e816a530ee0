#include "lib/attach/bare.h"

#include "lib/attach/bare_file.h"
#include "lib/attach/target.h"
#include "lib/base/text.h"
#include "lib/symbols/program.h"

#include <errno.h>
#include <sys/mman.h>

#define PATIENCE (4 * SECOND)

/* Gives where it lies. */
static struct error *copy_in(const struct bare_file *file, struct borrowed *borrowed,
			     uint64_t *base)
{
	const long mapped =
		borrowed_system_call(borrowed, SYS_mmap,
				     (uint64_t[]){ 0, file->size, PROT_READ | PROT_WRITE,
						   MAP_PRIVATE | MAP_ANONYMOUS, -1, 0 });
	long result = mapped;

	if (mapped > 0)
		result = pwrite(borrowed->memory, file->bytes, file->stored, mapped) !=
					 (ssize_t)file->stored ?
				 -errno :
				 borrowed_system_call(borrowed, SYS_mprotect,
						      (uint64_t[6]){ mapped, file->code_size,
								     PROT_READ | PROT_EXEC });
	*base = mapped;
	if (result >= 0)
		return NULL;
	if (mapped > 0)
		borrowed_system_call(borrowed, SYS_munmap, (uint64_t[6]){ mapped, file->size });
	errno = (int)-result;
	return error_advise(
		error_from_errno("cannot map coz's runtime in process %d", borrowed->tracee->tid),
		"It may be at its `ulimit -v`, or be forbidden to make code.");
}

static struct error *give_orders(const struct target *target, uint64_t at,
				 const struct coz_bare_orders *orders)
{
	return pwrite(target->memory, orders, sizeof *orders, (off_t)at) == sizeof *orders ?
		       NULL :
		       error_from_errno("cannot write to process %d", target->pid);
}

struct attachment {
	const struct segment *segment;
	struct bare_file file;
	int outcome;
};

/* It takes no lock of the program's, so any moment will do. */
static struct error *use_thread(struct target *target, struct attachment *attachment,
				const struct tracee *tracee)
{
	const struct bare_file *file = &attachment->file;
	const struct coz_bare_orders orders =
		bare_orders(attachment->segment, target->pid, target->host);
	uint64_t base = bare_file_find(file, &target->maps, target->memory), outcome;
	struct borrowed borrowed;

	TRY(target_borrow(target, tracee, &borrowed));

	struct error *error = (base ? NULL : copy_in(file, &borrowed, &base)) ?:
				      give_orders(target, base + file->orders, &orders);

	if (!error &&
	    borrowed_call(&borrowed,
			  (struct call){ base + file->attach, .deadline = clock_now() + PATIENCE },
			  &outcome))
		attachment->outcome = (int)outcome;
	else if (!error)
		error = error_advise(
			error_new("process %d did not start coz's runtime", target->pid),
			"If SIGSYS killed it, its seccomp filter forbids a call that coz(1) lists.");
	borrow_end(&borrowed);
	return error;
}

static struct error *attach(struct target *target, void *context)
{
	struct attachment *attachment = context;
	const uint64_t deadline = clock_now() + PATIENCE;
	struct tracee tracee;

	for (size_t turn = 0; attachment->outcome == COZ_BUSY && clock_now() < deadline; turn++) {
		AUTO_FREE pid_list threads = threads_of(target->pid);

		if (threads.count == 0)
			break;

		const pid_t tid = threads.items[turn % threads.count];

		if (!target_stop(target, &tracee, tid, deadline)) {
			if (errno == EPERM && process_state(tid) != 'Z')
				return target_explain_refusal(target->pid);
			usleep(200);
			continue;
		}

		struct error *error = use_thread(target, attachment, &tracee);

		tracee_let_go(&tracee);
		TRY(error);
		target_read_maps(target);
	}
	return attachment->outcome == COZ_DONE ? NULL : moment_explain_outcome(attachment->outcome);
}

struct error *bare_attach(struct processes *processes, pid_t pid)
{
	struct attachment attachment = { processes->segment, .outcome = COZ_BUSY };
	struct error *error =
		bare_file_read(&attachment.file) ?: target_visit(pid, attach, &attachment);

	bare_file_clear(&attachment.file);
	TRY(error);
	processes_update(processes);
	return processes_find(processes, pid) ? NULL : moment_explain_outcome(COZ_NO_CONTROLLER);
}

struct start {
	const struct awaited_exec *exec;
	struct tracee tracee;
};

static uint64_t word_at(const struct target *target, uint64_t address)
{
	uint64_t word = 0;

	return pread(target->memory, &word, sizeof word, (off_t)address) == sizeof word ? word : 0;
}

/* musl's loader would fail on our library, and in Go it would take a signal that Go needs. */
static void drop_preload(const struct target *target, uint64_t sp, const char *ours)
{
	static const char name[] = "LD_PRELOAD=";
	enum { WORD = sizeof sp };
	char text[2 * COZ_MAX_PATH] = "";

	for (uint64_t slot = sp + (word_at(target, sp) + 2) * WORD, entry;
	     (entry = word_at(target, slot)); slot += WORD) {
		const ssize_t size = pread(target->memory, text, sizeof text - 1, (off_t)entry);

		text[size > 0 ? size : 0] = '\0';

		char *found = starts_with(text, name) ? strstr(text, ours) : NULL;
		const size_t length = strlen(text);

		if (!found || length == sizeof text - 1)
			continue;

		const char *rest = found + strlen(ours) + (found[strlen(ours)] == ':');
		const size_t kept = strlen(rest);

		memmove(found, rest, kept);
		memset(found + kept, 0, text + length - (found + kept));
		if (pwrite(target->memory, text, length, (off_t)entry) < 0)
			return;
	}
}

/* Past its loader, all of its libraries are there. Without a breakpoint they are met as they come.
 */
static bool pass_loader(struct target *target, struct start *start)
{
	const struct key_registers first = key_registers_of(&start->tracee.registers);
	const uint64_t entry = process_entry_point(target->pid);

	if (first.pc == entry)
		return true;
	if (!tracee_run_to(&start->tracee, entry, clock_now() + PATIENCE))
		return false;
	target_read_maps(target);

	const uint64_t pc = key_registers_of(&start->tracee.registers).pc;

	return pc == entry || pc == first.pc;
}

static struct error *divert_start(struct target *target, void *context)
{
	AUTO(bare_file_clear) struct bare_file file = { 0 };
	struct start *start = context;
	struct borrowed borrowed;
	uint64_t base;

	if (key_registers_of(&start->tracee.registers).pc != process_entry_point(target->pid))
		drop_preload(target, key_registers_of(&start->tracee.registers).sp,
			     start->exec->segment->preload);
	TRY(program_check_process(target->pid));
	TRY(bare_file_read(&file));
	if (!pass_loader(target, start))
		return NULL;

	struct coz_bare_orders orders =
		bare_orders(start->exec->segment, target->pid, target->host);

	orders.entry = key_registers_of(&start->tracee.registers).pc;
	orders.is_attached = false;
	orders.is_load = start->exec->is_load;
	orders.is_alone = process_status_field(target->pid, "Threads") == 1;
	TRY(target_borrow(target, &start->tracee, &borrowed));

	struct error *error = copy_in(&file, &borrowed, &base) ?:
				      give_orders(target, base + file.orders, &orders);

	borrow_end(&borrowed);
	if (!error)
		tracee_jump(&start->tracee, base + file.entry);
	return error;
}

static struct error *follow(void *context)
{
	struct start *start = context;
	const struct awaited_exec *exec = start->exec;

	if (!tracee_watch_for_exec(&start->tracee, exec->tid, exec->is_in_child)) {
		exec->segment->shared->troubles[COZ_TROUBLE_TRACING]++;
		return target_explain_refusal(exec->tid);
	}
	exec->let_go_on(exec->context);
	if (!tracee_await_exec(&start->tracee, clock_now() + PATIENCE))
		return NULL;

	struct error *error = target_visit_traced(start->tracee.tid, divert_start, start);

	if (error && exec->is_essential)
		kill(start->tracee.tid, SIGKILL);
	tracee_let_go(&start->tracee);
	return error;
}

struct error *bare_follow_exec(const struct awaited_exec *exec)
{
	return target_trace(follow, &(struct start){ .exec = exec });
}

struct request {
	_Atomic uint32_t *slot;
	uint32_t value;
};

static void clear_request(void *context)
{
	struct request *request = context;

	if (request->value && atomic_compare_exchange_strong(request->slot, &request->value, 0))
		futex_wake_all(request->slot);
	request->value = 0;
}

/* Any profiled process can write the request, so it must name one of them. A program that is
 * refused is told of in the report. */
void bare_answer_request(const struct segment *segment)
{
	struct request request = { &segment->shared->exec_request, segment->shared->exec_request };
	const struct awaited_exec exec = { segment,
					   (pid_t)(request.value % COZ_EXEC_OF_LOAD),
					   request.value & COZ_EXEC_IN_CHILD,
					   request.value & COZ_EXEC_OF_LOAD,
					   .let_go_on = clear_request,
					   &request };

	if (request.value && segment_is_mapped_by(segment, exec.tid))
		error_free(bare_follow_exec(&exec));
	clear_request(&request);
}
