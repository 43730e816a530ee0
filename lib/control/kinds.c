#include "lib/control/kinds.h"

#include "lib/control/goroutines.h"
#include "lib/control/jvm_threads.h"
#include "lib/control/scope.h"
#include "lib/symbols/paths.h"

/* A thread may be named only after it has started, so its name is read again at this sample. */
enum { SECOND_LOOK = 8 };

/* Threads that wait for others for this share of their CPU time do only the work that they are
 * given. Half of it keeps that standing, so that it seldom changes. */
#define IN_STEP 0.15

/* The thread that has a slot. */
struct occupant {
	uint32_t slot;
	pid_t tid;
	uint64_t origin_key, samples;
	uint64_t ran, waits; /* as last read, or 0 */
	bool has_ended;
	bool runs_goroutines; /* its kind is that of its last sample */
	struct live_kind *kind;
};

/* The functions by which the standard libraries start any thread. */
static bool is_launcher(const struct code_file *file, const struct source_frame *frame)
{
	static const char *const names[] = { "std::%",	 "core::%",
					     "alloc::%", "<alloc::%",
					     "<core::%", "execute_native_thread_routine" };
	/* Those of glibc and musl, in a static program. */
	static const char *const starters[] = { "%clone", "%clone3", "start_thread", "start",
						"start_c11" };

	if (frame->file)
		return is_toolchain_source(frame->file);
	for (size_t i = 0; i < COUNT_OF(names); i++)
		if (matches_pattern(names[i], frame->function.name))
			return true;
	for (size_t i = 0; file->is_bare && i < COUNT_OF(starters); i++)
		if (matches_pattern(starters[i], frame->function.name))
			return true;
	return is_standard_library(file->path) || path_is_musl(file->path);
}

/* Takes the outermost function there that is no launcher, if there is one. */
static bool take_entry(struct sites *sites, coz_place place, struct thread_kind *description)
{
	struct source_frame frames[MOST_INLINED_FRAMES];
	struct code_file *file = code_file(sites->code, coz_place_module(place));

	for (size_t i = file ? sites_read_frames(sites, file, coz_place_address(place), frames) : 0;
	     i--;) {
		const char *name = frames[i].function.name, *package_end = strstr(name, "::");

		if (is_launcher(file, &frames[i]))
			continue;
		description->is_pool = code_is_dependency(sites->code, file, frames[i].file);
		/* A pool is better known by its package than by its inner workings. */
		description->entry = description->is_pool && package_end ?
					     name_of_part(name + (*name == '<'),
							  package_end - name - (*name == '<')) :
					     name;
		return true;
	}
	return false;
}

static void find_entry(struct sites *sites, const struct sample *sample,
		       struct thread_kind *description)
{
	const uint64_t origin = coz_place_address(sample->head.origin);

	description->entry = name_of(origin == COZ_ORIGIN_MAIN ? "main" :
				     origin == COZ_ORIGIN_FORK ? "fork" :
								 "thread");
	if (origin < COZ_ORIGIN_UNKNOWN || sample->head.is_load ||
	    (origin > COZ_ORIGIN_UNKNOWN && take_entry(sites, sample->head.origin, description)))
		return;
	for (uint32_t i = sample->head.depth; i--;)
		if (take_entry(sites, sample->frames[i], description))
			return;
}

/* False if the thread is gone. The name is NULL if it has only its process's. */
static bool read_name(const struct kinds *kinds, const struct coz_sample *head, const char **name)
{
	const struct process *process = processes_owner(kinds->processes, head->slot);
	const pid_t tid = process && process->pid ? process_thread(process, head->tid) : 0;

	if (!tid)
		return false;

	AUTO_FREE char *own = thread_name(tid), *usual = thread_name(process->pid);
	size_t size = strlen(own);

	while (size && strchr("0123456789-_#/:. ", own[size - 1]))
		size--;
	*name = size && strcmp(own, usual) != 0 ? name_of_part(own, size) : NULL;
	return *own;
}

static bool starts_alike(const struct thread_kind *first, const struct thread_kind *second)
{
	return first->program == second->program && first->entry == second->entry &&
	       first->is_load == second->is_load && first->service == second->service;
}

static struct live_kind *add_kind(struct kinds *kinds, struct thread_kind description)
{
	if (kinds->count == COUNT_OF(kinds->list))
		return &kinds->list[kinds->count - 1];
	if (kinds->count == COUNT_OF(kinds->list) - 1)
		description = (struct thread_kind){ description.program, .entry = name_of("other"),
						    .service = kinds->service };

	struct live_kind *kind = &kinds->list[kinds->count];

	*kind = (struct live_kind){ description, kinds->count++, .count = 1 };
	record_thread(kinds->sites->recorder, kind->id, &kind->description, kind->count);
	return kind;
}

static const char *service_of(const struct kinds *kinds, const struct sample *sample)
{
	const struct process *process = processes_owner(kinds->processes, sample->head.slot);

	return kinds->service ?: process ? table_get(&kinds->services, process->image, 0) : NULL;
}

static struct live_kind *classify(struct kinds *kinds, const struct sample *sample)
{
	const struct code_file *program = code_file(kinds->sites->code, sample->head.executable);
	struct thread_kind description = { name_of(program ? path_base(program->path) : "?"),
					   .is_load = sample->head.is_load,
					   .service = service_of(kinds, sample) };
	const bool is_go = sample_is_of_go(kinds->sites->code, sample);
	const bool has_own_name = coz_place_address(sample->head.origin) >= COZ_ORIGIN_UNKNOWN &&
				  !is_go && !description.is_load;
	const bool is_gone = has_own_name && !read_name(kinds, &sample->head, &description.name);

	if (is_go)
		describe_goroutine(kinds->sites, sample, &description);
	else if (!describe_jvm_thread(kinds->sites->code, sample, &description))
		find_entry(kinds->sites, sample, &description);
	for (struct live_kind *kind = kinds->list + kinds->count; kind-- > kinds->list;)
		if (starts_alike(&kind->description, &description) &&
		    (is_gone || kind->description.name == description.name))
			return kind;
	return add_kind(kinds, description);
}

static void note_end(struct occupant *occupant)
{
	if (occupant->kind && !occupant->has_ended)
		occupant->kind->ended++;
	occupant->has_ended = true;
}

/* Its origin is its first function. */
static struct live_kind *kind_of_goroutine(struct kinds *kinds, const struct sample *sample,
					   uint64_t key)
{
	const uint64_t service = KEY(service_of(kinds, sample));
	struct live_kind *kind = table_get(&kinds->by_goroutine, key, service);

	if (!kind)
		table_put(&kinds->by_goroutine, key, service, kind = classify(kinds, sample));
	kinds->processes->segment->plan->kinds_by_origin[coz_origin_slot(key)] =
		key | (kind->id + 1);
	return kind;
}

struct live_kind *kinds_of_sample(struct kinds *kinds, const struct sample *sample)
{
	const struct coz_sample *head = &sample->head;
	const struct segment *segment = kinds->processes->segment;
	const uint64_t key = coz_origin_key(head->origin, head->executable, head->is_load);
	struct occupant *occupant = table_ensure(&kinds->by_slot, head->slot, 0, sizeof *occupant);

	if (sample_is_of_go(kinds->sites->code, sample)) {
		*occupant = (struct occupant){ head->slot, head->tid, .runs_goroutines = true,
					       .kind = kind_of_goroutine(kinds, sample, key) };
		return occupant->kind;
	}
	if (occupant->tid != head->tid || occupant->origin_key != key) {
		note_end(occupant);
		*occupant = (struct occupant){ head->slot, head->tid, .origin_key = key };
	}
	if (++occupant->samples > 1 && occupant->samples != SECOND_LOOK)
		return occupant->kind;
	occupant->kind = classify(kinds, sample);
	segment->shared->threads[head->slot].kind =
		(uint64_t)head->tid << 32 | (occupant->kind->id + 1);
	segment->plan->kinds_by_origin[coz_origin_slot(key)] = key | (occupant->kind->id + 1);
	return occupant->kind;
}

const struct live_kind *kinds_of_slot(const struct kinds *kinds, uint32_t slot)
{
	const struct occupant *occupant = table_get(&kinds->by_slot, slot, 0);

	return occupant ? occupant->kind : NULL;
}

const struct live_kind *kinds_find(const struct kinds *kinds, const struct thread_kind *thread)
{
	for (const struct live_kind *kind = kinds->list; kind < kinds->list + kinds->count; kind++)
		if (starts_alike(&kind->description, thread) &&
		    kind->description.name == thread->name)
			return kind;
	return NULL;
}

struct work_reading kinds_read_work(struct kinds *kinds)
{
	const struct coz_thread *slots = kinds->processes->segment->shared->threads;
	struct work_reading reading = { 0 };

	EACH_VALUE (struct occupant, occupant, &kinds->by_slot) {
		const uint64_t ran = slots[occupant->slot].ran, waits = slots[occupant->slot].waits;

		if (occupant->runs_goroutines)
			continue;
		if (slots[occupant->slot].tid != occupant->tid || ran < occupant->ran ||
		    waits < occupant->waits) {
			note_end(occupant);
		} else if (occupant->ran) {
			occupant->kind->ran += ran - occupant->ran;
			occupant->kind->waits += waits - occupant->waits;
		}
		occupant->ran = ran;
		occupant->waits = waits;
	}
	for (struct live_kind *kind = kinds->list; kind < kinds->list + kinds->count; kind++) {
		kind->keeps_in_step = (double)kind->waited >
				      (double)kind->ran * IN_STEP / (1 + kind->keeps_in_step);
		reading.work[kind->id] = kind->ran - kind->spun;
		reading.ended[kind->id] = kind->ended;
		reading.waits[kind->id] = kind->waits;
	}
	return reading;
}

uint64_t kinds_work_between(const struct kinds *kinds, uint32_t lanes, bool with_team,
			    const struct work_reading *first, const struct work_reading *last)
{
	bool passes[COZ_THREAD_KINDS] = { false };
	int64_t work = 0;

	EACH_VALUE (const struct occupant, occupant, &kinds->by_slot)
		passes[occupant->kind->id] |=
			((lanes >> occupant->slot % COZ_LANES & 1) ||
			 (with_team && lanes && occupant->kind->keeps_in_step)) &&
			!occupant->kind->description.is_load;
	for (uint32_t id = 0; id < kinds->count; id++) {
		if (passes[id] && first->ended[id] != last->ended[id])
			return 0;
		work += passes[id] ? (int64_t)(last->work[id] - first->work[id]) : 0;
	}
	return work > 0 ? work : 0;
}

void kinds_count_threads(struct kinds *kinds)
{
	const struct coz_thread *slots = kinds->processes->segment->shared->threads;
	uint32_t alive[COUNT_OF(kinds->list)] = { 0 };

	EACH_VALUE (const struct occupant, occupant, &kinds->by_slot)
		if (slots[occupant->slot].tid == occupant->tid)
			alive[occupant->kind->id]++;
	for (struct live_kind *kind = kinds->list; kind < kinds->list + kinds->count; kind++) {
		/* The main goroutine is one, however many threads ran it last. */
		if (alive[kind->id] <= kind->count ||
		    (kind->description.is_goroutine && kind->description.entry == name_of("main")))
			continue;
		kind->count = alive[kind->id];
		record_thread(kinds->sites->recorder, kind->id, &kind->description, kind->count);
	}
}

void kinds_clear(struct kinds *kinds)
{
	const struct segment *segment = kinds->processes->segment;

	EACH_VALUE (const struct occupant, occupant, &kinds->by_slot)
		segment->shared->threads[occupant->slot].kind = 0;
	for (size_t i = 0; i < COZ_ORIGIN_SLOTS; i++)
		segment->plan->kinds_by_origin[i] = 0;
	table_clear(&kinds->by_slot, free);
	table_clear(&kinds->by_goroutine, NULL);
	table_clear(&kinds->services, NULL);
	kinds->service = NULL;
	kinds->count = 0;
}
