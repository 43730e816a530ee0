#include "lib/control/collector.h"

#include "lib/control/scope.h"

#include <inttypes.h>

/* These bound memory on a program with endless variety. Past the first a new stack keeps only its
 * innermost sites, and past the second a new step is no stage of its own. */
enum { MOST_WHOLE_STACKS = 100000, MOST_STACKS = 300000, MOST_STAGES = 2000 };

struct live_stack {
	uint32_t id;
	struct amounts amounts;
	uint64_t unbooked_time;
	bool is_unwritten;
};

/* Its innermost line in scope, or else its function. */
static const char *label_of(struct sites *sites, struct code_file *file, uint64_t address)
{
	struct source_frame frames[MOST_INLINED_FRAMES];
	const size_t count = sites_read_frames(sites, file, address, frames);

	for (size_t i = 0; i < count; i++)
		if (frames[i].file && code_frame_in_scope(sites->code, file, &frames[i]))
			return location_of(frames[i].file, frames[i].line);
	return frames[count - 1].function.name;
}

static void describe_stage(struct sites *sites, struct live_stage *stage)
{
	struct code_file *file = code_file(sites->code, coz_place_module(stage->step));
	const uint64_t address = coz_place_address(stage->step & ~COZ_RARE_STEP);
	AUTO_FREE char *name = text_format("%s+0x%" PRIx64 "%s", file ? path_base(file->path) : "",
					   address, stage->step & COZ_RARE_STEP ? " long" : "");

	stage->step_name = stage->step ? name_of(name) : NULL;
	record_stage(sites->recorder, stage->id, stage->kind->id,
		     stage->waker ? stage->waker->id : NO_WAKER,
		     (struct stage){ .activity = stage->activity,
				     .step = stage->step_name,
				     .place = file ? label_of(sites, file, address - 1) : NULL });
}

static struct live_stage *stage_of(struct collector *collector, const struct sample *sample,
				   const struct live_kind *kind, enum activity activity)
{
	const struct live_kind *waker =
		sample->head.waker ? kinds_of_slot(collector->kinds, sample->head.waker - 1) : NULL;
	const uint64_t key = hash_word(hash_pair(kind->id, KEY(waker)), activity);
	coz_place step = activity == ACTIVITY_SPINNING ? 0 : sample->head.step;
	struct live_stage *stage = table_get(&collector->stage_index, key, step);

	if (!stage && collector->stages.count >= MOST_STAGES)
		stage = table_get(&collector->stage_index, key, step = 0);
	if (stage)
		return stage;
	stage = *PUSH(&collector->stages, NEW(struct live_stage));
	*stage = (struct live_stage){ collector->stages.count - 1, kind, waker, activity,
				      .step = step };
	table_put(&collector->stage_index, key, step, stage);
	describe_stage(collector->sites, stage);
	return stage;
}

static uint64_t hash_sites(const struct live_stage *stage, struct live_site *const *sites,
			   uint32_t depth)
{
	uint64_t hash = KEY(stage);

	for (uint32_t i = 0; i < depth; i++)
		hash = hash_word(hash, sites[i]->id + 1);
	return hash;
}

/* The leaf, and the innermost visit to each site that is in scope. */
static uint32_t fold(struct live_site **sites, uint32_t depth)
{
	uint32_t kept = depth > 0;

	for (uint32_t i = 1; i < depth; i++) {
		bool is_wanted = sites[i]->candidates.count;

		for (uint32_t j = 0; j < kept && is_wanted; j++)
			is_wanted = sites[j] != sites[i];
		if (is_wanted)
			sites[kept++] = sites[i];
	}
	return kept;
}

/* The leaf, and the innermost site that is in scope. */
static uint32_t shorten(struct live_site **sites, uint32_t depth)
{
	for (uint32_t i = 1; i < depth && !sites[0]->candidates.count; i++) {
		if (sites[i]->candidates.count) {
			sites[1] = sites[i];
			return 2;
		}
	}
	return depth > 0;
}

static struct live_stack *stack_of(struct collector *collector, const struct live_stage *stage,
				   struct live_site **sites, uint32_t depth)
{
	struct table *index = &collector->stack_index;
	uint32_t ids[COZ_MAX_FRAMES];

	if (index->count >= MOST_WHOLE_STACKS &&
	    !table_get(index, hash_sites(stage, sites, depth), depth))
		depth = fold(sites, depth);
	if (index->count >= MOST_STACKS &&
	    !table_get(index, hash_sites(stage, sites, depth), depth)) {
		depth = shorten(sites, depth);
		if (collector->shortened++ == 0)
			record_warning(
				collector->sites->recorder, "limit-stacks",
				"The run had over %d different stacks, so later ones lost their callers, "
				"whose gains are understated.\nMake shorter runs; the results add up.",
				MOST_STACKS);
	}

	struct live_stack *stack =
		table_ensure(index, hash_sites(stage, sites, depth), depth, sizeof *stack);

	if (stack->amounts.samples)
		return stack;
	stack->id = index->count - 1;
	for (uint32_t i = 0; i < depth; i++)
		ids[i] = sites[i]->id;
	record_stack(collector->sites->recorder, stack->id, stage->id, ids, depth);
	return stack;
}

static void note_change(struct collector *collector, struct live_stack *stack)
{
	if (!stack->is_unwritten)
		PUSH(&collector->unwritten, stack);
	stack->is_unwritten = true;
}

static void charge(struct collector *collector, struct live_stack *stack,
		   const struct coz_sample *head)
{
	if (stack->unbooked_time == 0)
		PUSH(&collector->unbooked, stack);
	stack->unbooked_time += head->weight;
	stack->amounts.samples++;
	stack->amounts.time += head->weight;
	stack->amounts.kernel += head->in_kernel ? head->weight : 0;
	note_change(collector, stack);
}

/* Returns the innermost, or NULL if none is in scope. */
static struct candidate *sight_candidates(struct live_site *const *sites, uint32_t depth,
					  uint64_t now)
{
	struct candidate *owner = NULL;

	for (uint32_t i = 0; i < depth; i++) {
		EACH (candidate, &sites[i]->candidates) {
			sightings_add(&(*candidate)->sightings, now);
			owner = owner ?: *candidate;
		}
	}
	return owner;
}

static void count_cpu(struct collector *collector, const struct live_site *leaf,
		      struct candidate *owner, uint64_t weight)
{
	collector->samples++;
	collector->cpu += weight;
	if (leaf)
		leaf->file->cpu += weight;
	if (owner) {
		owner->samples++;
		return;
	}
	collector->cpu_outside += weight;
	if (leaf)
		leaf->file->cpu_outside += weight;
}

static bool is_selected(const struct collector *collector, const struct sample *sample,
			const struct live_stage *stage)
{
	const struct coz_plan *plan = collector->sites->code->segment->plan;

	return activity_can_be_sped_up(stage->activity) &&
	       coz_selection_holds(&plan->selections[plan->selection % 2],
				   (struct coz_stage){ stage->kind->id + 1, sample->head.kind,
						       sample->head.step },
				   sample->frames, sample->head.is_load ? 0 : sample->head.depth);
}

/* Code in no file has an address in its process, which only a perf map can make sense of. */
static coz_place named_place(struct collector *collector, const struct sample *sample,
			     coz_place place)
{
	if (coz_place_module(place) != 0 || place == 0)
		return place;

	struct process *process = processes_owner(collector->kinds->processes, sample->head.slot);
	const char *name =
		process ? perf_map_find(&process->perf_map, process->pid, process->own_pid, place) :
			  NULL;

	return name ? coz_place_make(JIT_MODULE,
				     perf_map_address(code_of_jits(collector->sites->code), name)) :
		      0;
}

/* Returns whether the sample is kept. */
static bool note_compiling(struct collector *collector, const struct live_kind *kind, uint64_t cpu)
{
	collector->cpu_seen += cpu;
	if (strcmp(kind->description.entry, COMPILER_ENTRY) == 0) {
		collector->cpu_compiling_seen += cpu;
		collector->cpu_compiling += collector->drops_samples ? 0 : cpu;
	}
	return !collector->drops_samples;
}

static void add_sample(struct collector *collector, const struct sample *sample, uint64_t now)
{
	static const enum activity activities[COZ_SAMPLE_KINDS] = {
		ACTIVITY_RUNNING, ACTIVITY_HOLDING, ACTIVITY_WAITING, ACTIVITY_IDLE
	};
	const struct coz_sample *head = &sample->head;
	enum activity activity = activities[head->kind];
	struct live_site *sites[COZ_MAX_FRAMES];
	uint32_t depth = 0;

	if (head->depth && (sample->frames[0] == COZ_PLACE_TRAMPOLINE ||
			    table_get(&collector->sites->traps, sample->frames[0], 0))) {
		collector->cpu_in_traps += head->weight;
		collector->cpu += head->weight;
		return;
	}

	struct live_kind *kind = kinds_of_sample(collector->kinds, sample);

	if (!note_compiling(collector, kind,
			    activity_uses_cpu(activity) && !head->is_load ? head->weight : 0)) {
		kind->lately[activity] += head->weight;
		return;
	}
	for (uint32_t i = 0; i < head->depth && !head->is_load; i++)
		depth += (sites[depth] = sites_at(
				  collector->sites,
				  named_place(collector, sample, sample->frames[i]))) != NULL;
	if (depth && activity_uses_cpu(activity) && sites_is_spin(collector->sites, sites[0]))
		activity = ACTIVITY_SPINNING;

	struct live_stage *stage = stage_of(collector, sample, kind, activity);
	struct candidate *owner =
		activity == ACTIVITY_IDLE ? NULL : sight_candidates(sites, depth, now);

	sightings_add(&stage->sightings, now);
	kind->lately[activity] += head->weight;
	kind->waited += stage->waker && stage->waker != kind ? head->weight : 0;
	kind->spun += activity == ACTIVITY_SPINNING ? head->weight : 0;
	collector->cpu_spinning += activity == ACTIVITY_SPINNING ? head->weight : 0;
	if (activity_uses_cpu(activity) && !head->is_load)
		count_cpu(collector, depth ? sites[0] : NULL, owner, head->weight);
	if (is_selected(collector, sample, stage))
		collector->selected_time += head->weight;
	charge(collector, stack_of(collector, stage, sites, depth), head);
}

void collector_add(struct collector *collector, struct sample *sample, uint64_t now)
{
	const struct coz_plan *plan = collector->sites->code->segment->plan;
	struct coz_sample *head = &sample->head;

	/* The profile is of the program as it would be with the assumed changes. */
	if (head->kind != COZ_SAMPLE_IDLE && !head->is_load)
		head->weight =
			(uint64_t)((double)head->weight *
				   coz_selection_leaves(&plan->selections[plan->selection % 2],
							sample->frames, head->depth));
	if (head->weight)
		add_sample(collector, sample, now);
}

void collector_book(struct collector *collector, enum occasion occasion)
{
	EACH (each, &collector->unbooked) {
		struct live_stack *stack = *each;

		stack->amounts.measured +=
			occasion == OUTSIDE_EXPERIMENTS ? 0 : stack->unbooked_time;
		stack->amounts.calm += occasion == DURING_BASELINE ? stack->unbooked_time : 0;
		stack->unbooked_time = 0;
		note_change(collector, stack);
	}
	collector->unbooked.count = 0;
	collector->selected_time = 0;
}

void collector_write(struct collector *collector)
{
	AUTO_FREE VECTOR(struct stack_times) times = { 0 };

	kinds_count_threads(collector->kinds);
	EACH (stack, &collector->unwritten) {
		PUSH(&times, (struct stack_times){ (*stack)->id, (*stack)->amounts });
		(*stack)->is_unwritten = false;
	}
	collector->unwritten.count = 0;
	record_times(collector->sites->recorder, times.items, times.count);
}

const struct live_stage *collector_find_stage(const struct collector *collector,
					      const struct stage *stage)
{
	const struct live_kind *kind = kinds_find(collector->kinds, stage->thread);

	EACH (each, &collector->stages)
		if ((*each)->kind == kind && (*each)->activity == stage->activity &&
		    (*each)->step_name == stage->step)
			return *each;
	return NULL;
}

void collector_clear(struct collector *collector)
{
	EACH (file, &collector->sites->code->files)
		(*file)->cpu = (*file)->cpu_outside = 0;
	table_clear(&collector->stage_index, free);
	table_clear(&collector->stack_index, free);
	CLEAR(&collector->stages);
	CLEAR(&collector->unbooked);
	CLEAR(&collector->unwritten);
	kinds_clear(collector->kinds);
	sites_clear(collector->sites);
	*collector = (struct collector){ collector->sites, .kinds = collector->kinds };
}
