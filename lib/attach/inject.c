#include "lib/attach/inject.h"

#include "lib/attach/target.h"
#include "lib/base/clock.h"
#include "lib/control/edits.h"
#include "lib/linux/proc.h"
#include "lib/symbols/paths.h"

#include <dlfcn.h>
#include <errno.h>
#include <sys/param.h>

#define PATIENCE (4 * SECOND)
/* For one thread to stop, or to leave libc. */
#define MOMENT (50 * MILLISECOND)

struct injection {
	struct processes *processes;
	const char *library;
	uint64_t deadline, allocator;
};

/* The one that the process uses comes first, unless it is libc's. */
static uint64_t find_allocator(struct target *target)
{
	const char *last = NULL;

	EACH (file, &target->maps) {
		const uint64_t found = file->is_code && file->path != last &&
						       !path_is_libc(file->path) &&
						       !path_is_loader(file->path) ?
					       target_symbol(target, file, "malloc") :
					       0;

		if (found)
			return found;
		last = file->is_code ? file->path : last;
	}
	return 0;
}

static struct moment_verdict judge(struct target *target, const struct injection *injection,
				   const struct tracee *tracee)
{
	AUTO_FREE struct stopped_thread thread = target_unwind(target, tracee);

	return moment_judge(&target->maps, injection->allocator, &thread);
}

/* Leaves the thread stopped if it is fit. */
static bool try_thread(struct target *target, const struct injection *injection,
		       struct tracee *tracee, bool may_lead_out)
{
	struct moment_verdict verdict = judge(target, injection, tracee);

	if (verdict.way_out && may_lead_out &&
	    tracee_run_to(tracee, verdict.way_out, clock_now() + MOMENT))
		verdict = judge(target, injection, tracee);
	if (verdict.fitness == MOMENT_UNSAFE)
		tracee_let_go(tracee);
	return verdict.fitness != MOMENT_UNSAFE;
}

static struct error *find_moment(struct target *target, const struct injection *injection,
				 struct tracee *tracee)
{
	enum { ROUNDS_BY_LUCK = 20 };

	for (int round = 0;; round++) {
		AUTO_FREE pid_list threads = threads_of(target->pid);

		EACH (tid, &threads) {
			if (clock_now() > injection->deadline)
				return moment_never_came();
			/* A thread that waits is disturbed only if none runs. */
			if (!strchr(round ? "RSTt" : "R", process_state(*tid) ?: '?'))
				continue;
			if (!tracee_stop(tracee, *tid, injection->deadline)) {
				if (errno == EPERM && process_state(*tid) != 'Z')
					return target_explain_refusal(target->pid);
			} else if (try_thread(target, injection, tracee, round >= ROUNDS_BY_LUCK)) {
				return NULL;
			}
		}
		if (threads.count == 0)
			return target_explain_refusal(target->pid);
		usleep(MIN(100 * round, 5000));
		target_read_maps(target);
	}
}

/* dladdr takes the same lock as dlopen, but can be given up while it waits. */
static struct error *load_library(struct target *target, const struct injection *injection,
				  struct tracee *tracee)
{
	const struct mapping *libc = maps_find(&target->maps, path_is_libc, true);
	const struct call probe = { target_symbol(target, libc, "dladdr"),
				    { target->signal_return },
				    .has_result = true,
				    .may_abandon = true,
				    .signal_return = target->signal_return };
	const struct call load = { target_symbol(target, libc, "dlopen"),
				   { 0, RTLD_NOW | RTLD_GLOBAL },
				   injection->library,
				   .signal_return = target->signal_return };
	const off_t errno_at = (off_t)tracee_find_errno(
		tracee, target->memory, target_symbol(target, libc, "__errno_location"));
	int saved_errno;
	const bool has_errno =
		errno_at && pread(target->memory, &saved_errno, sizeof saved_errno, errno_at) > 0;

	if (!tracee_call(tracee, &probe, injection->deadline) ||
	    (!maps_find(&target->maps, path_is_runtime, true) &&
	     !tracee_call(tracee, &load, injection->deadline + SECOND / 4)))
		return moment_never_came();
	if (has_errno && pwrite(target->memory, &saved_errno, sizeof saved_errno, errno_at) < 0)
		return error_from_errno("cannot write to process %d", target->pid);
	target_read_maps(target);
	return NULL;
}

static struct error *start_runtime(struct target *target, const struct injection *injection,
				   struct tracee *tracee)
{
	struct processes *processes = injection->processes;
	const struct mapping *runtime = maps_find(&target->maps, path_is_runtime, true);
	const struct call start = { target_symbol(target, runtime, COZ_ATTACH_FUNCTION),
				    .text = processes->segment->ticket,
				    .signal_return = target->signal_return };

	if (!runtime)
		return error_advise(
			error_new("process %d could not load %s", target->pid, injection->library),
			"A sandbox or a security module may forbid it. Start the program with `coz run` instead.");
	if (!start.function)
		return error_advise(
			error_new("process %d has another version of coz's runtime", target->pid),
			"Restart it.");
	if (!tracee_call(tracee, &start, injection->deadline + SECOND / 2))
		return moment_never_came();
	processes_update(processes);
	if (processes_find(processes, target->pid))
		return NULL;

	AUTO_FREE char *maps = read_small_file("/proc/%d/maps", target->pid);

	return moment_explain_outcome(maps && strstr(maps, "/memfd:coz-plan") ? COZ_TAKEN :
										COZ_NO_CONTROLLER);
}

static struct error *inject(struct target *target, void *context)
{
	struct injection *injection = context;
	struct tracee tracee;

	TRY(moment_require_loader(&target->maps));
	if (!target->signal_return ||
	    !target_symbol(target, maps_find(&target->maps, path_is_libc, true), "_dl_find_object"))
		return error_advise(
			error_new("process %d does not have glibc 2.35 or later", target->pid),
			"Run it on a newer system.");
	injection->allocator = find_allocator(target);
	TRY(find_moment(target, injection, &tracee));

	struct error *error = load_library(target, injection, &tracee) ?:
				      start_runtime(target, injection, &tracee);

	tracee_let_go(&tracee);
	if (!error || !strchr("Z", process_state(target->pid)))
		return error;
	error_free(error);
	return error_advise(
		error_new("process %d ended while it loaded the runtime", target->pid),
		"If SIGSYS killed it, its seccomp filter forbids a call that coz(1) lists.");
}

struct error *inject_runtime(struct processes *processes, const char *library, pid_t pid)
{
	return target_visit(
		pid, inject,
		&(struct injection){ processes, library, .deadline = clock_now() + PATIENCE });
}

static bool is_inside_patch(const struct coz_plan *plan, const struct process *process, uint64_t pc)
{
	for (const struct coz_patch *patch = plan->patches;
	     patch < plan->patches + plan->patch_count; patch++)
		EACH (loaded, &process->modules)
			if (patch->needs_quiet && loaded->module == patch->module &&
			    pc - (loaded->bias + patch->address) - 1 < patch->size - 1U)
				return true;
	return false;
}

static bool is_in_the_way(struct target *target, const struct coz_plan *plan,
			  const struct process *process)
{
	bool has_wide = false;

	for (uint32_t i = 0; i < plan->patch_count; i++)
		has_wide |= plan->patches[i].needs_quiet;
	for (size_t i = 0; has_wide && i < target->frozen.count; i++) {
		const struct tracee *tracee = &target->frozen.items[i];
		AUTO_FREE struct stopped_thread thread = target_unwind(target, tracee);

		if (is_inside_patch(plan, process, tracee->registers.rip))
			return true;
		EACH (frame, &thread.frames)
			if (is_inside_patch(plan, process, frame->pc))
				return true;
	}
	return false;
}

static void write_edit(void *context, struct edit edit)
{
	struct target *target = context;
	uint8_t found[COZ_BRANCH_SIZE];

	if (edit.expected &&
	    (pread(target->memory, found, sizeof found, (off_t)edit.address) != sizeof found ||
	     memcmp(found, edit.expected, sizeof found) != 0))
		return;
	/* No jump may follow a trampoline that is not there. */
	if (pwrite(target->memory, edit.bytes, edit.size, (off_t)edit.address) !=
		    (ssize_t)edit.size &&
	    !edit.expected)
		target->memory = -1;
}

struct patching {
	const struct patcher *patcher;
	const struct process *process;
};

/* What is left unwritten, the runtime applies or refuses. */
static struct error *patch(struct target *target, void *context)
{
	enum { ATTEMPTS = 50 };
	const struct patcher *patcher = ((const struct patching *)context)->patcher;
	const struct process *process = ((const struct patching *)context)->process;

	for (int attempt = 0; process && attempt < ATTEMPTS; attempt++) {
		TRY(target_freeze(target, clock_now() + SECOND));
		if (!is_in_the_way(target, patcher->plan, process)) {
			edits_list(patcher, process, EDITS_FOR_RUN, write_edit, target);
			break;
		}
		target_thaw(target);
		usleep(200);
	}
	return NULL;
}

struct error *inject_patches(const struct patcher *patcher, const struct process *process)
{
	return patcher->plan->patch_count ?
		       target_visit(process->pid, patch, &(struct patching){ patcher, process }) :
		       NULL;
}

static struct error *release(struct target *target, void *context)
{
	const struct coz_process *shared = context;
	const struct call call = { target_symbol(target,
						 maps_find(&target->maps, path_is_runtime, true),
						 COZ_RELEASE_FUNCTION),
				   { true },
				   .signal_return = target->signal_return };
	const uint64_t deadline = clock_now() + PATIENCE;

	while (call.function && !shared->has_left && clock_now() < deadline) {
		TRY(target_freeze(target, deadline));
		EACH (tracee, &target->frozen) {
			if (stack_has_room(&target->maps, tracee->registers.rsp,
					   TRACEE_CALL_ROOM)) {
				tracee_call(tracee, &call, deadline);
				break;
			}
		}
		if (target->frozen.count == 0)
			return NULL;
		target_thaw(target);
		usleep(shared->has_left ? 0 : 500);
	}
	return shared->has_left ? NULL : error_new("could not release process %d", target->pid);
}

struct error *inject_release_all(struct processes *processes)
{
	struct error *first = NULL;

	processes_update(processes);
	processes_sweep(processes);
	EACH (each, &processes->list) {
		struct process *process = *each;

		if (!process->is_attached || process_status_field(process->pid, "TracerPid") != 0 ||
		    !segment_is_mapped_by(processes->segment, process->pid))
			continue;

		struct error *error =
			target_visit(process->pid, release,
				     &processes->segment->shared->processes[process->slot]);

		if (first || !segment_is_mapped_by(processes->segment, process->pid))
			error_free(error);
		else if (error)
			first = error_advise(
				error,
				"It releases itself the next time that it runs, once coz has ended.");
	}
	processes_sweep(processes);
	return first;
}
