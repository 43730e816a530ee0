#include "lib/attach/inject.h"

#include "lib/attach/libc_threads.h"
#include "lib/base/clock.h"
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
	uint64_t dladdr, dlopen, dlsym, dlerror, errno_location;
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

/* Any other thread that waits is disturbed only if none runs. The main one comes first, since in
 * another malloc may reserve a new heap. */
static bool is_worth_trying(const struct target *target, pid_t tid, int round)
{
	return strchr(round || tid == target->pid ? "RSTt" : "R", process_state(tid) ?: '?') &&
	       is_libc_thread(target, tid);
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
			if (!is_worth_trying(target, *tid, round))
				continue;
			if (!target_stop(target, tracee, *tid, injection->deadline)) {
				if (errno == EPERM && process_state(*tid) != 'Z')
					return target_explain_refusal(target->pid);
			} else if (try_thread(target, injection, tracee, round >= ROUNDS_BY_LUCK)) {
				return NULL;
			}
		}
		if (threads.count == 0 || process_state(target->pid) == 'Z')
			return error_advise(
				error_new(
					"process %d ended before there was a safe moment to load the runtime",
					target->pid),
				"Start the program with `coz run` instead.");
		usleep(MIN(100 * round, 5000));
		if (round)
			target_read_maps(target);
	}
}

static uint64_t place_text(struct borrowed *borrowed, const char *text)
{
	return borrowed_place(borrowed, text, strlen(text) + 1);
}

static struct error *explain_unloaded(const struct target *target,
				      const struct injection *injection, struct borrowed *borrowed)
{
	char reason[512] = "";
	uint64_t address = 0;

	if (borrowed_call(borrowed,
			  (struct call){ injection->dlerror, .deadline = clock_now() + SECOND },
			  &address) &&
	    pread(target->memory, reason, sizeof reason - 1, (off_t)address) < 0)
		reason[0] = '\0';
	return error_advise(
		error_new("process %d could not load the runtime: %s", target->pid, reason),
		"Mend that, or start the program with `coz run` instead.");
}

/* dladdr takes the same lock as dlopen, but can be given up while it waits. */
static struct error *start_runtime(const struct target *target, const struct injection *injection,
				   struct borrowed *borrowed)
{
	const uint64_t room = borrowed_place(borrowed, &(Dl_info){ 0 }, sizeof(Dl_info));
	const uint64_t deadline = injection->deadline + SECOND / 2;
	const bool is_loaded = maps_find(&target->maps, path_is_runtime, true);
	const uint64_t name =
		place_text(borrowed, is_loaded ? COZ_RUNTIME_FILE : injection->library);
	uint64_t library, adopt, attach, outcome;

	if (!borrowed_call(borrowed,
			   (struct call){ injection->dladdr,
					  { injection->dladdr, room },
					  injection->deadline,
					  true },
			   &outcome) ||
	    !borrowed_call(borrowed,
			   (struct call){ injection->dlopen,
					  { name, RTLD_NOW | RTLD_GLOBAL },
					  .deadline = deadline },
			   &library))
		return moment_never_came();
	if (!library)
		return explain_unloaded(target, injection, borrowed);
	if (!borrowed_call(borrowed,
			   (struct call){ injection->dlsym,
					  { library, place_text(borrowed, COZ_ADOPT_FUNCTION) },
					  .deadline = deadline },
			   &adopt) ||
	    !borrowed_call(borrowed,
			   (struct call){ injection->dlsym,
					  { library, place_text(borrowed, COZ_ATTACH_FUNCTION) },
					  .deadline = deadline },
			   &attach))
		return moment_never_came();
	if (!adopt || !attach)
		return error_advise(
			error_new("process %d has another version of coz's runtime", target->pid),
			"Restart it.");
	if (!borrowed_call(
		    borrowed,
		    (struct call){ attach,
				   { place_text(borrowed, injection->processes->segment->ticket) },
				   .deadline = deadline },
		    &outcome))
		return moment_never_came();
	return (int)outcome == COZ_DONE ? NULL : moment_explain_outcome((int)outcome);
}

static struct error *use_thread(struct target *target, const struct injection *injection,
				const struct tracee *tracee)
{
	const off_t errno_at =
		(off_t)tracee_find_errno(tracee, target->memory, injection->errno_location);
	int saved_errno;
	const bool has_errno =
		errno_at && pread(target->memory, &saved_errno, sizeof saved_errno, errno_at) > 0;
	struct borrowed borrowed;

	TRY(target_borrow(target, tracee, &borrowed));

	struct error *error = start_runtime(target, injection, &borrowed);

	if (has_errno && !borrowed.is_lost &&
	    pwrite(target->memory, &saved_errno, sizeof saved_errno, errno_at) < 0)
		error = error ?: error_from_errno("cannot write to process %d", target->pid);
	borrow_end(&borrowed);
	return error;
}

/* All that takes time comes before any thread is stopped. */
static struct error *prepare(struct target *target, struct injection *injection)
{
	const struct mapping *libc = maps_find(&target->maps, path_is_libc, true);

	TRY(moment_require_loader(&target->maps));
	if (!target_symbol(target, libc, "_dl_find_object"))
		return error_advise(
			error_new("process %d does not have glibc 2.35 or later", target->pid),
			"Run it on a newer system.");
	injection->dladdr = target_symbol(target, libc, "dladdr");
	injection->dlopen = target_symbol(target, libc, "dlopen");
	injection->dlsym = target_symbol(target, libc, "dlsym");
	injection->dlerror = target_symbol(target, libc, "dlerror");
	injection->errno_location = target_symbol(target, libc, "__errno_location");
	injection->allocator = find_allocator(target);
	libc_threads_read(target);
	injection->deadline = clock_now() + PATIENCE;
	return NULL;
}

static struct error *inject(struct target *target, void *context)
{
	struct injection *injection = context;
	struct tracee tracee;

	TRY(prepare(target, injection));
	TRY(find_moment(target, injection, &tracee));

	struct error *error = use_thread(target, injection, &tracee);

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
	TRY(target_visit(pid, inject, &(struct injection){ processes, .library = library }));
	processes_update(processes);
	return processes_find(processes, pid) ? NULL : moment_explain_outcome(COZ_NO_CONTROLLER);
}
