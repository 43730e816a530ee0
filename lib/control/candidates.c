#include "lib/control/candidates.h"

#include "lib/base/text.h"
#include "lib/x86_64/spin.h"

/* Bounds memory on a program with endless variety; the time still counts by line. */
enum { MOST_STACKS = 200000, MOST_SITES = 2000000 };

static struct candidate *find_candidate(struct candidates *candidates, struct code_file *file,
					const struct source_frame *source, bool is_function,
					bool add)
{
	const struct function *function = &source->function;
	const char *path = is_function ? function->file : source->file;
	const int line = is_function ? function->line : source->line;
	const uint64_t second =
		is_function ? hash_word(KEY(function->name), line) | 1 : 2 * (uint64_t)line;
	struct candidate *candidate =
		table_get(&candidates->by_source, KEY(path ?: file->path), second);

	if (!candidate && add) {
		AUTO_FREE char *location = path ? text_format("%s:%d", path, line) :
						  text_format("%s:%s", file->path, function->name);

		candidate = NEW(struct candidate);
		*candidate = (struct candidate){ name_of(location), path, line, *function,
						 .is_function = is_function };
		table_put(&candidates->by_source, KEY(path ?: file->path), second, candidate);
		PUSH(&candidates->list, candidate);
	}
	if (!candidate)
		return NULL;
	EACH (known, &candidate->files)
		if (*known == file)
			return candidate;
	PUSH(&candidate->files, file);
	return candidate;
}

static void link_candidate(struct candidates *candidates, struct site *site,
			   const struct source_frame *source, bool is_function, bool in_scope)
{
	struct candidate *candidate =
		find_candidate(candidates, site->file, source, is_function, in_scope);

	if (candidate && (in_scope || candidate->is_fixed))
		PUSH(&site->candidates, candidate);
}

static bool holds_fixed(const struct candidates *candidates, const struct code_file *file)
{
	if (candidates->code->options->fixed.count)
		EACH (candidate, &candidates->list)
			EACH (known, &(*candidate)->files)
				if ((*candidate)->is_fixed && *known == file)
					return true;
	return false;
}

static void describe_by_symbol(struct candidates *candidates, struct site *site, bool in_scope)
{
	struct module *module = code_module(site->file);
	const struct symbol *symbol = module ? module_symbol_at(module, site->address) : NULL;
	AUTO_FREE char *unnamed = text_format("[%s]", path_base(site->file->path));

	site->function = symbol ? readable_name(symbol->raw_name) : name_of(unnamed);
	PUSH(&site->functions, site->function);
	/* Where there is debug info, code without it belongs to its caller. */
	if (symbol)
		link_candidate(candidates, site,
			       &(struct source_frame){ .function.name = site->function }, true,
			       in_scope && !module_has_debug_info(module));
}

static void describe(struct candidates *candidates, struct site *site)
{
	const bool in_scope = code_file_in_scope(candidates->code, site->file);
	struct module *module = code_module(site->file);
	struct source_frame frames[MOST_INLINED_FRAMES];
	const size_t count = module && (in_scope || holds_fixed(candidates, site->file)) ?
				     module_frames_at(module, site->address, frames) :
				     0;

	if (count == 0) {
		describe_by_symbol(candidates, site, in_scope);
		return;
	}
	site->declared =
		location_of(frames[count - 1].function.file, frames[count - 1].function.line);
	for (size_t i = count; i--;) {
		if (i + 1 < count && !code_source_in_scope(candidates->code, frames[i].file))
			continue;
		site->location = location_of(frames[i].file, frames[i].line);
		site->function = frames[i].function.name;
	}
	for (size_t i = 0; i < count; i++) {
		const bool wanted =
			in_scope && code_source_in_scope(candidates->code, frames[i].file);

		PUSH(&site->functions, frames[i].function.name);
		link_candidate(candidates, site, &frames[i], false, wanted);
		link_candidate(candidates, site, &frames[i], true, wanted);
	}
}

static struct site *site_at(struct candidates *candidates, coz_place place)
{
	struct site *site = table_get(&candidates->site_by_place, place, 0);
	struct code_file *file = site ? NULL : code_file(candidates->code, coz_place_module(place));

	if (site || !file || candidates->sites.count == MOST_SITES)
		return site;
	site = NEW(struct site);
	site->file = file;
	site->address = coz_place_address(place);
	describe(candidates, site);
	table_put(&candidates->site_by_place, place, 0, site);
	PUSH(&candidates->sites, site);
	return site;
}

static void charge(struct candidates *candidates, struct candidate *candidate,
		   const struct sample *sample, bool is_own, uint64_t now)
{
	struct usage *usage = &candidate->usage;
	const bool is_wait = sample->kind == COZ_SAMPLE_WAIT;

	/* A recursive call puts it on the stack twice. */
	if (candidate->last_sample == candidates->serial)
		return;
	candidate->last_sample = candidates->serial;
	if (sample->kind == COZ_SAMPLE_IDLE) {
		usage->idle += is_own ? sample->weight : 0;
		candidate->has_news |= is_own;
		return;
	}
	candidate->has_news = true;
	*(is_wait ? &usage->total_wait : &usage->total) += sample->weight;
	candidate->total += sample->weight;
	if (candidate->pending == 0)
		PUSH(&candidates->touched, candidate);
	candidate->pending += sample->weight;
	if (!is_own)
		return;
	*(is_wait ? &usage->own_wait : &usage->own) += sample->weight;
	usage->samples += !is_wait;
	candidate->own += sample->weight;
	candidate->own_wait += is_wait ? sample->weight : 0;
	candidate->first_seen = candidate->sightings++ ? candidate->first_seen : now;
	candidate->last_seen = now;
}

static void add_stack(struct candidates *candidates, struct site *const *sites, uint32_t depth,
		      uint64_t weight)
{
	uint64_t hash = KEY(sites[0]->file->path);

	for (uint32_t i = 0; i < depth; i++)
		EACH (function, &sites[i]->functions)
			hash = hash_word(hash, KEY(*function));

	struct stack *stack = table_get(&candidates->stack_by_hash, hash, 0);

	if (!stack && candidates->stacks.count < MOST_STACKS) {
		struct text text = { 0 };

		for (uint32_t i = depth; i--;)
			for (size_t j = sites[i]->functions.count; j--;)
				for (const char *at = sites[i]->functions.items[j];; at++)
					if (fputc(*at == ';' ? ',' :
						  *at	     ?:
							       ';',
						  text_stream(&text)) == ';')
						break;

		AUTO_FREE char *frames = text_finish(&text);

		stack = NEW(struct stack);
		stack->frames = name_of_part(frames, strlen(frames) - 1);
		stack->module = sites[0]->file->path;
		table_put(&candidates->stack_by_hash, hash, 0, stack);
		PUSH(&candidates->stacks, stack);
	}
	if (stack)
		stack->cpu += weight;
}

static void add_cpu(struct candidates *candidates, struct site *const *sites, uint32_t depth,
		    uint64_t weight, bool in_scope)
{
	candidates->samples++;
	candidates->cpu += weight;
	candidates->cpu_outside += in_scope ? 0 : weight;
	if (depth == 0)
		return;
	sites[0]->samples++;
	sites[0]->cpu += weight;
	sites[0]->file->cpu += weight;
	sites[0]->file->cpu_outside += in_scope ? 0 : weight;
	add_stack(candidates, sites, depth, weight);
}

/* Tells the runtime too, which then treats the time there as waiting. */
static bool is_spin(struct candidates *candidates, struct site *site)
{
	struct coz_plan *plan = candidates->code->segment->plan;
	struct module *module = site->was_leaf ? NULL : code_module(site->file);

	site->was_leaf = true;
	if (module && is_in_spin_loop(module_code_at(module, site->address), site->address)) {
		site->is_spin = true;
		if (plan->spin_count < COZ_MAX_SPINS) {
			plan->spins[plan->spin_count] =
				coz_place_make(site->file->number, site->address);
			plan->spin_count++;
		}
	}
	return site->is_spin;
}

void candidates_add_sample(struct candidates *candidates, const struct sample *sample, uint64_t now)
{
	struct site *sites[COZ_MAX_FRAMES];
	bool has_owner[2] = { false, false }; /* a line, a function */
	uint32_t depth = 0;

	if (sample->depth && (sample->frames[0] == COZ_PLACE_TRAMPOLINE ||
			      table_get(&candidates->traps, sample->frames[0], 0))) {
		candidates->cpu_in_traps += sample->weight;
		candidates->cpu += sample->weight;
		return;
	}
	candidates->serial++;
	for (uint32_t i = 0; i < sample->depth; i++) {
		struct site *site = site_at(candidates, sample->frames[i]);

		if (!site)
			continue;
		sites[depth++] = site;
		EACH (each, &site->candidates) {
			charge(candidates, *each, sample, !has_owner[(*each)->is_function], now);
			has_owner[(*each)->is_function] = true;
		}
	}
	if (sample->kind == COZ_SAMPLE_CPU && depth && is_spin(candidates, sites[0]))
		for (uint32_t i = 0; i < depth; i++)
			EACH (each, &sites[i]->candidates)
				(*each)->spun += sample->weight;
	if (sample->kind == COZ_SAMPLE_CPU)
		add_cpu(candidates, sites, depth, sample->weight, has_owner[0] || has_owner[1]);
}

struct candidate *candidates_fix(struct candidates *candidates, struct code_file *file,
				 const struct source_frame *source, bool is_function)
{
	struct candidate *candidate = find_candidate(candidates, file, source, is_function, true);

	candidate->is_fixed = true;
	return candidate;
}

void candidates_note_trap(struct candidates *candidates, struct code_file *file, uint64_t address)
{
	table_set(&candidates->traps, coz_place_make(file->number, address), 0, file);
}

void candidates_close_window(struct candidates *candidates, bool calm)
{
	EACH (each, &candidates->touched) {
		(*each)->usage.calm += calm ? (*each)->pending : 0;
		(*each)->has_news = true;
		(*each)->pending = 0;
	}
	candidates->touched.count = 0;
}

static void free_site(void *value)
{
	struct site *site = value;

	CLEAR(&site->functions);
	CLEAR(&site->candidates);
	free(site);
}

static void free_candidate(void *value)
{
	struct candidate *candidate = value;

	CLEAR(&candidate->files);
	free(candidate);
}

void candidates_restart(struct candidates *candidates)
{
	candidates_close_window(candidates, false);
	EACH (each, &candidates->list) {
		(*each)->usage = (struct usage){ 0 };
		(*each)->has_news = (*each)->is_fixed = false;
		(*each)->sightings = 0;
		/* The program may have been built again. */
		(*each)->files.count = 0;
	}
	EACH (file, &candidates->code->files)
		(*file)->cpu = (*file)->cpu_outside = 0;
	candidates->code->segment->plan->spin_count = 0;
	table_clear(&candidates->site_by_place, free_site);
	table_clear(&candidates->stack_by_hash, free);
	table_clear(&candidates->traps, NULL);
	CLEAR(&candidates->sites);
	CLEAR(&candidates->stacks);
	candidates->samples = candidates->cpu = candidates->cpu_outside = candidates->cpu_in_traps =
		0;
}

void candidates_clear(struct candidates *candidates)
{
	candidates_restart(candidates);
	table_clear(&candidates->by_source, free_candidate);
	CLEAR(&candidates->list);
	CLEAR(&candidates->touched);
}

static int compare_ranges(const void *a, const void *b)
{
	const struct coz_range *first = a, *second = b;

	return ORDER(first->begin, second->begin);
}

bool candidate_select(const struct candidate *candidate, struct coz_plan *plan)
{
	struct coz_selection *selection = &plan->selections[(plan->selection + 1) % 2];
	AUTO_FREE VECTOR(struct coz_range) ranges = { 0 };
	uint64_t count = 0;

	EACH (file, &candidate->files) {
		AUTO_FREE span_list spans = { 0 };

		if (candidate->is_function)
			module_function_spans(code_module(*file), &candidate->function, &spans);
		else
			module_line_spans(code_module(*file), candidate->file, candidate->line,
					  &spans);
		EACH (span, &spans)
			PUSH(&ranges,
			     (struct coz_range){ coz_place_make((*file)->number, span->begin),
						 coz_place_make((*file)->number, span->end) });
	}
	SORT(&ranges, compare_ranges);
	EACH (range, &ranges) {
		struct coz_range *last = count ? &selection->ranges[count - 1] : NULL;

		if (last && range->begin <= last->end)
			last->end = range->end > last->end ? range->end : last->end;
		else if (count < COZ_MAX_RANGES)
			selection->ranges[count++] = *range;
		else
			return false;
	}
	selection->count = count;
	plan->selection++;
	return true;
}
