#include "lib/control/counting.h"

#include "lib/arch/native.h"
#include "lib/base/clock.h"
#include "lib/control/taps.h"
#include "lib/linux/maps.h"
#include "lib/linux/perf.h"
#include "lib/symbols/java.h"

#include <errno.h>

void counting_add(struct counting *counting, struct spot spot)
{
	struct spot *copy = NEW(struct spot);

	*copy = spot;
	PUSH(&counting->spots, copy);
	PUSH(&spot.file->spots, copy);
}

/* libc blocks every signal while it starts or ends a thread or a process, and a trap is then fatal.
 */
static bool forbids_traps(const struct counting *counting, const struct code_file *file)
{
	return !counting->patcher.plan->debugged &&
	       (path_is_libc(file->path) || path_is_loader(file->path));
}

static enum mechanism cheapest_in(const struct counting *counting, const struct code_file *file)
{
	return counting->cheapest == MECHANISM_TRAP && forbids_traps(counting, file) ?
		       MECHANISM_PATCH :
		       counting->cheapest;
}

static void note_mechanism(const struct spot *spot, enum mechanism mechanism)
{
	if (spot->point->mechanism < mechanism)
		spot->point->mechanism = mechanism;
}

static bool has_stand_in(const struct counting *counting, const struct spot *spot,
			 const struct process *process, bool is_inherited)
{
	EACH (other, &counting->stand_ins)
		if (other->spot == spot && (other->process == process->serial ||
					    (is_inherited && other->image == process->image &&
					     other->made < process->began)))
			return true;
	return false;
}

static void add_stand_in(struct counting *counting, const struct spot *spot,
			 const struct process *process, int event)
{
	PUSH(&counting->stand_ins,
	     (struct stand_in){ spot, event, process->serial, process->image, clock_now() });
	if (event >= 0)
		PUSH(&spot->tally->events, event);
}

static void end_stand_in(struct counting *counting, size_t index)
{
	const struct stand_in ended = counting->stand_ins.items[index];
	struct tally *tally = ended.spot->tally;

	counting->stand_ins.items[index] = counting->stand_ins.items[--counting->stand_ins.count];
	if (ended.event < 0)
		return;
	tally->retired += perf_read_count(ended.event);
	for (size_t i = tally->events.count; i--;)
		if (tally->events.items[i] == ended.event)
			tally->events.items[i] = tally->events.items[--tally->events.count];
	close(ended.event);
}

static uint64_t stop_of(const struct spot *spot)
{
	return spot->follows ? spot->address : spot->anchor;
}

/* On every thread or on none. */
static bool watch(struct counting *counting, const struct spot *spot, struct process *process,
		  uint64_t bias)
{
	const size_t before = counting->stand_ins.count;

	if (cheapest_in(counting, spot->file) > MECHANISM_HARDWARE || spot_evaluates(spot) ||
	    !process_is_genuine(counting->processes, process))
		return false;

	AUTO_FREE pid_list threads = threads_of(process->pid);

	EACH (thread, &threads) {
		const int event = perf_open_breakpoint(*thread, bias + stop_of(spot), true);

		if (event >= 0) {
			add_stand_in(counting, spot, process, event);
		} else if (errno != ESRCH) {
			while (counting->stand_ins.count > before)
				end_stand_in(counting, counting->stand_ins.count - 1);
			return false;
		}
	}
	sites_note_trap(counting->sites, spot->file, stop_of(spot));
	note_mechanism(spot, MECHANISM_HARDWARE);
	return true;
}

static bool was_refused(const struct process *process, int patch)
{
	EACH (refusal, &process->refusals)
		if (*refusal == (uint32_t)patch)
			return true;
	return false;
}

static struct error *cannot_count(const struct spot *spot)
{
	return error_advise(
		error_new("%s cannot be patched, and no hardware breakpoint or trap can count it",
			  spot->point->name),
		"Choose a line nearby or fewer points, or use COZ_PROGRESS.");
}

/* libc blocks every signal in the threads that it makes for the first of these. The rest set a mask
 * without our wrapper. */
static bool may_block_traps(struct module *module)
{
	static const char *const calls[] = {
		"timer_create", "mq_notify",  "aio_%",	 "lio_listio%", "getaddrinfo_a",
		"sigblock",	"sigsetmask", "sighold", "sigset",
	};

	for (size_t i = 0; i < COUNT_OF(calls); i++)
		if (module_imports(module, calls[i]))
			return true;
	return false;
}

static struct error *trap(struct counting *counting, spot_list *spots,
			  const struct process *process, uint64_t bias)
{
	const bool under_gdb = counting->patcher.plan->debugged;

	EACH (spot, spots) {
		if (!(*spot)->counter || forbids_traps(counting, (*spot)->file) ||
		    (under_gdb ? process != counting->debugged ||
					 ((*spot)->condition.count && !(*spot)->image) :
				 process->is_attached || process->host != COZ_HOST_GLIBC ||
					 process_has_own(process, counting->sites->code,
							 may_block_traps)))
			return cannot_count(*spot);
		note_mechanism(*spot, under_gdb ? MECHANISM_GDB : MECHANISM_TRAP);
		/* A trap of ours would stop at GDB's prompt. */
		if (under_gdb)
			PUSH(&counting->gdb_counts,
			     (struct gdb_count){ *spot, bias + (*spot)->address });
	}
	if (under_gdb || spots->count == 0)
		return NULL;
	patcher_plan_traps(&counting->patcher, spots, process->image);
	return spots->count ? cannot_count(spots->items[0]) : NULL;
}

static struct error *check_stop(const struct spot *spot)
{
	const struct code_map *map = spot->file->map;
	const char *reason =
		map ? native_forbids_stop(layout_segment(map->layout, spot->anchor), spot->anchor) :
		      NULL;

	return reason ? error_advise(
				error_new("%s cannot be counted: %s", spot->point->name, reason),
				"Choose a line nearby.") :
			NULL;
}

static void plan_file(struct counting *counting, const struct code_file *file)
{
	const bool may_patch = cheapest_in(counting, file) == MECHANISM_PATCH;
	AUTO_FREE spot_list patched = { 0 }, others = { 0 };

	EACH (spot, &file->spots)
		if (!(*spot)->is_planned)
			PUSH(may_patch || (*spot)->tap ? &patched : &others, *spot);
	patcher_plan(&counting->patcher, &patched, true);
	patcher_plan(&counting->patcher, &others, false);
}

static struct error *add_taps(struct counting *counting, struct code_file *file)
{
	if (!file || !file->is_bare || table_get(&counting->tapped, file->number, 0))
		return NULL;
	table_put(&counting->tapped, file->number, 0, file);

	AUTO_FREE tap_list taps = { 0 };

	if (!taps_find(&counting->patcher, file, &taps))
		counting->processes->segment->shared->troubles[COZ_TROUBLE_TAPS]++;
	EACH (tap, &taps)
		counting_add(counting, *tap);
	return guides_provide(counting->processes->segment, file) ?
		       NULL :
		       error_advise(
			       error_new("there is no room for the unwind table of %s", file->path),
			       "Profile fewer programs in one run.");
}

static struct error *apply_module(struct counting *counting, struct process *process, size_t index)
{
	const struct coz_loaded_module *loaded = &process->modules.items[index];
	const struct code_file *file = code_file(counting->sites->code, loaded->module);
	AUTO_FREE spot_list unwatched = { 0 };
	struct error *first = NULL;

	if (!file || !file->spots.count)
		return NULL;
	plan_file(counting, file);
	EACH (each, &file->spots) {
		struct spot *spot = *each;

		if (spot->tap || (process->is_load && !spot->is_in_load))
			continue;
		if (spot->image && spot->image != process->image) {
			spot->point->missed_an_image = true;
			continue;
		}
		if (spot->patch != NO_PATCH && !was_refused(process, spot->patch)) {
			note_mechanism(spot, MECHANISM_PATCH);
			continue;
		}
		if (has_stand_in(counting, spot, process, index < process->inherited_modules))
			continue;

		struct error *forbidden = check_stop(spot);

		if (forbidden || !watch(counting, spot, process, loaded->bias)) {
			add_stand_in(counting, spot, process, -1);
			if (!forbidden)
				PUSH(&unwatched, spot);
		}
		first = error_first(first, forbidden);
	}
	return error_first(first, trap(counting, &unwatched, process, loaded->bias));
}

/* Nothing is left to try after a trap. */
static struct error *check_traps(const struct counting *counting, struct process *process)
{
	const struct patcher *patcher = &counting->patcher;

	while (process->refusals_checked < process->refusals.count) {
		const uint32_t index = process->refusals.items[process->refusals_checked++];

		if (index < patcher->patches.count &&
		    patcher->plan->patches[index].form == COZ_PATCH_TRAP)
			return error_advise(
				error_new(
					"%s is not counted in process %d, whose code could not be changed",
					patcher->patches.items[index].name, process->pid),
				"Choose a line nearby, or use COZ_PROGRESS.");
	}
	return NULL;
}

/* A debugger would stop at our fault, and a JVM has faults of its own all the time. */
static bool may_catch_faults(const struct counting *counting, const struct process *process)
{
	struct code *code = counting->sites->code;

	return !counting->patcher.plan->debugged &&
	       !process_has_own(process, code, may_block_traps) &&
	       !process_has_own(process, code, module_is_java_launcher) &&
	       !process_has_file(process, code, path_is_jvm);
}

static bool evaluates_any(const struct counting *counting)
{
	EACH (spot, &counting->spots)
		if (spot_evaluates(*spot) && !(*spot)->tap)
			return true;
	return false;
}

struct error *counting_apply(struct counting *counting, struct process *process)
{
	struct error *first = check_traps(counting, process);

	if (evaluates_any(counting) && !may_catch_faults(counting, process))
		counting->patcher.plan->catches_faults = false;
	EACH (loaded, &process->modules)
		first = error_first(first, add_taps(counting, code_file(counting->sites->code,
									loaded->module)));
	for (size_t i = 0; i < process->modules.count && counting->spots.count; i++)
		first = error_first(first, apply_module(counting, process, i));
	return first;
}

void counting_sweep(struct counting *counting)
{
	for (size_t i = counting->stand_ins.count; i--;) {
		bool is_in_use = false;

		EACH (process, &counting->processes->list)
			is_in_use |= (*process)->image == counting->stand_ins.items[i].image;
		if (!is_in_use)
			end_stand_in(counting, i);
	}
}

void counting_stop(struct counting *counting)
{
	while (counting->stand_ins.count)
		end_stand_in(counting, counting->stand_ins.count - 1);
	EACH (spot, &counting->spots) {
		CLEAR(&(*spot)->file->spots);
		CLEAR(&(*spot)->condition);
		CLEAR(&(*spot)->key);
		free(*spot);
	}
	CLEAR(&counting->spots);
	CLEAR(&counting->stand_ins);
	CLEAR(&counting->gdb_counts);
	table_clear(&counting->tapped, NULL);
}
