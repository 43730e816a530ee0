#include "lib/attach/moment.h"

#include "lib/base/text.h"
#include "lib/symbols/paths.h"
#include "runtime/abi.h"

#include <linux/futex.h>

static bool sounds_like_allocator(const char *name)
{
	static const char *const patterns[] = { "%alloc%",  "%free%",	     "%memalign%",
						"%arena%",  "%tcache%",	     "je_%",
						"tc_%",	    "mi_%",	     "%sanitizer%",
						"%__asan%", "operator new%", "operator delete%" };

	for (size_t i = 0; i < COUNT_OF(patterns); i++)
		if (matches_pattern(patterns[i], name))
			return true;
	return false;
}

struct process_view {
	const mapping_list *maps;
	const char *allocator; /* the file that has malloc */
};

static const char *path_of(struct process_view view, const struct stack_frame *frame)
{
	return maps_at(view.maps, frame->pc)->path;
}

static bool is_delicate(struct process_view view, const struct stack_frame *frame)
{
	const char *path = path_of(view, frame);

	if (!frame->pc || path_is_libc(path) || path_is_loader(path) || path_is_runtime(path))
		return true;
	if (*path && path == view.allocator)
		return strstr(path_base(path), ".so") || !frame->function ||
		       sounds_like_allocator(frame->function);
	return false;
}

/* libc's own locks wait with FUTEX_WAIT, and malloc may read a file in /proc. */
static bool only_waits(const struct stopped_thread *thread, const struct stack_frame *entered)
{
	const char *name = entered->function;

	if (thread->call == CALL_WAIT)
		return true;
	if (thread->call == CALL_FUTEX)
		return (thread->second_argument & FUTEX_CMD_MASK) == FUTEX_WAIT_BITSET ||
		       (name && (strcmp(name, "syscall") == 0 || strstr(name, "barrier_wait")));
	return thread->call == CALL_READ && name &&
	       (strstr(name, "read") || strstr(name, "get") || strstr(name, "flow"));
}

/* Leaves out _start and what libc runs before main() or a thread's own function. */
static size_t count_own_frames(struct process_view view, const struct stopped_thread *thread)
{
	const struct stack_frame *frames = thread->frames.items;
	size_t count = thread->frames.count;

	if (count > 1 && !is_delicate(view, &frames[count - 1]) &&
	    path_is_libc(path_of(view, &frames[count - 2])) &&
	    (!frames[count - 2].function || strstr(frames[count - 2].function, "start_main")))
		count--;

	const size_t with_libc = count;

	while (count && path_is_libc(path_of(view, &frames[count - 1])))
		count--;
	/* A thread that is all in libc is starting or ending. */
	return count || (frames[0].function && strstr(frames[0].function, "start_main")) ?
		       count :
		       with_libc;
}

/* A coroutine's stack may lie anywhere, and be of any size. Its frames end without libc's two. */
bool moment_has_own_stack(const mapping_list *maps, const struct stopped_thread *thread)
{
	enum { ROOM_FOR_DLOPEN = 48 * 1024, LARGEST_GUARD = 1 << 20 };
	const struct mapping *stack = maps_at(maps, thread->sp),
			     *guard = maps_at(maps, stack->span.begin - 1);
	const size_t count = thread->frames.count;

	if (count == 0)
		return false;

	const char *last = maps_at(maps, thread->frames.items[count - 1].pc)->path;
	const char *next =
		count > 1 ? maps_at(maps, thread->frames.items[count - 2].pc)->path : NULL;

	if (strcmp(stack->path, "[stack]") == 0)
		return !next || path_is_libc(next) || path_is_loader(next);
	return next && path_is_libc(last) && path_is_libc(next) && !*stack->path &&
	       guard->span.end && guard->span.end - guard->span.begin <= LARGEST_GUARD &&
	       thread->sp - stack->span.begin > ROOM_FOR_DLOPEN;
}

struct moment_verdict moment_judge(const mapping_list *maps, uint64_t allocator,
				   const struct stopped_thread *thread)
{
	const struct process_view view = { maps, maps_at(maps, allocator)->path };
	const struct stack_frame *frames = thread->frames.items;
	struct moment_verdict verdict = { MOMENT_RUNNING, false, 0 };

	if (!frames)
		return (struct moment_verdict){ .may_hold_lock = true };

	const size_t own = count_own_frames(view, thread);
	size_t delicate = own; /* how many frames, up to the outermost delicate one */

	while (delicate && !is_delicate(view, &frames[delicate - 1]))
		delicate--;
	verdict.may_hold_lock = delicate && !only_waits(thread, &frames[delicate - 1]);
	for (size_t i = 0; i < delicate; i++)
		verdict.may_hold_lock |= !path_is_libc(path_of(view, &frames[i])) &&
					 !path_is_runtime(path_of(view, &frames[i]));
	if (verdict.may_hold_lock) {
		verdict.fitness = MOMENT_UNSAFE;
		verdict.way_out = delicate < own ? frames[delicate].pc : 0;
	} else if (delicate) {
		verdict.fitness = MOMENT_WAITING;
	}
	return verdict;
}

struct error *moment_require_loader(const mapping_list *maps)
{
	if (maps_find(maps, path_is_loader, false))
		return NULL;
	return error_advise(
		error_new(
			"the program does not use glibc's loader, and through gdbserver coz needs that"),
		"Use `coz run --on` or `coz attach --on`, or a GDB on that machine.");
}

struct error *moment_never_came(void)
{
	return error_advise(
		error_new(
			"found no safe moment to load the runtime, and left the process as it was"),
		"Every thread stayed inside libc, the allocator, the loader or a transfer that a stop would cut short, or one kept the loader's lock.\nTry again, or start the program with `coz run`.");
}

struct error *moment_explain_outcome(int outcome)
{
	if (outcome == COZ_TAKEN)
		return error_advise(error_new("the process is already being profiled"),
				    "End that run first. If it set traps, restart the program.");
	if (outcome == COZ_NO_CONTROLLER)
		return error_advise(
			error_new("the runtime could not reach the controller"),
			"The process needs two free descriptors and a Unix socket, and coz must be of one version throughout.");
	if (outcome == COZ_BUSY)
		return moment_never_came();
	return error_advise(error_new("the runtime could not start in the process"),
			    "It may be out of memory, or of thread-specific keys.");
}
