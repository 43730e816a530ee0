#include "lib/attach/errands.h"

#include "lib/attach/bare_file.h"
#include "lib/attach/libc_threads.h"
#include "lib/symbols/paths.h"

#define PATIENCE (4 * SECOND)

static uint64_t runtime_function(struct target *target, const char *name)
{
	AUTO(bare_file_clear) struct bare_file file = { 0 };

	if (target->host == COZ_HOST_GLIBC) {
		libc_threads_read(target);
		return target_symbol(target, maps_find(&target->maps, path_is_runtime, true), name);
	}

	struct error *error = bare_file_read(&file);
	const uint64_t base = error ? 0 : bare_file_find(&file, &target->maps, target->memory);

	error_free(error);
	return base ? base + (strcmp(name, COZ_ADOPT_FUNCTION) == 0 ? file.adopt : file.release) :
		      0;
}

/* The function gets whether the thread blocks our signal. Gives whether it has run. */
static bool run_errand(struct target *target, pid_t tid, uint64_t function)
{
	struct tracee tracee;
	struct borrowed borrowed;
	bool has_run = false;

	if (!function || (target->host == COZ_HOST_GLIBC && !is_libc_thread(target, tid)) ||
	    !target_stop(target, &tracee, tid, clock_now() + TRACEE_GRACE))
		return false;

	struct error *error = target_borrow(target, &tracee, &borrowed);

	if (!error) {
		has_run = borrowed_call(&borrowed,
					(struct call){ function,
						       { borrowed.mask >> (COZ_SIGNAL - 1) & 1 },
						       .deadline = clock_now() + SECOND },
					&(uint64_t){ 0 });
		borrow_end(&borrowed);
	}
	error_free(error);
	tracee_let_go(&tracee);
	return has_run;
}

static struct error *adopt(struct target *target, void *context)
{
	const pid_list *threads = context;
	const uint64_t function = runtime_function(target, COZ_ADOPT_FUNCTION);

	EACH (tid, threads)
		run_errand(target, *tid, function);
	return NULL;
}

void adopt_threads(const struct process *process, const pid_list *threads)
{
	pid_list copy = *threads;

	if (threads->count)
		error_free(target_visit(process->pid, adopt, &copy));
}

static bool are_all_in_transfers(const pid_list *threads)
{
	EACH (tid, threads)
		if (thread_state(*tid) != THREAD_TRANSFERS)
			return false;
	return true;
}

/* Letting a thread go drops those of perf, also if it has them blocked. It takes a timer's itself.
 */
static void drain_samples(const struct target *target)
{
	const int sample = coz_signal_for(target->host);
	const uint64_t deadline = clock_now() + PATIENCE / 8;
	AUTO_FREE pid_list threads = threads_of(target->pid);
	struct tracee tracee;

	EACH (tid, &threads)
		if (thread_has_pending(*tid, sample) &&
		    target_stop(target, &tracee, *tid, clock_now() + TRACEE_GRACE))
			tracee_let_go(&tracee);
	EACH (tid, &threads)
		while (thread_has_pending(*tid, sample) && clock_now() < deadline)
			usleep(500);
}

static struct error *call_release(struct target *target, const struct coz_process *shared,
				  uint64_t patience)
{
	const uint64_t function = runtime_function(target, COZ_RELEASE_FUNCTION);
	const uint64_t deadline = clock_now() + patience;
	uint64_t last_free = clock_now();

	for (size_t turn = 0; function && clock_now() < deadline; turn++) {
		AUTO_FREE pid_list threads = threads_of(target->pid);

		if (threads.count == 0 || (threads.count == 1 && process_state(target->pid) == 'Z'))
			return NULL;
		last_free = are_all_in_transfers(&threads) ? last_free : clock_now();
		if (clock_now() > last_free + PATIENCE / 8)
			return error_new(
				"process %d waits in a transfer, which releasing it now would cut short",
				target->pid);
		if (run_errand(target, threads.items[turn % threads.count], function) &&
		    shared->has_left)
			return NULL;
		usleep(500);
	}
	return shared->has_left ? NULL : error_new("could not release process %d", target->pid);
}

/* The first call stops the samples. The second gives the signal back to a program that handles it.
 */
static struct error *release(struct target *target, void *context)
{
	struct coz_process *shared = context;

	if (shared->has_left)
		return NULL;
	shared->keeps_handler = true;

	struct error *error = call_release(target, shared, PATIENCE);

	if (!shared->has_left) {
		shared->keeps_handler = false;
	} else if (shared->keeps_handler) {
		drain_samples(target);
		error_free(call_release(target, shared, PATIENCE / 4));
	}
	return error;
}

struct error *release_processes(struct processes *processes)
{
	struct error *first = NULL;

	processes_update(processes);
	processes_sweep(processes);
	EACH (each, &processes->list) {
		struct process *process = *each;

		if (!process->is_attached || process_status_field(process->pid, "TracerPid") != 0 ||
		    !segment_is_mapped_by(processes->segment, process->pid))
			continue;

		struct error *error = target_visit(process->pid, release, process->shared);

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
