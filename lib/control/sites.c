#include "lib/control/sites.h"

#include "lib/base/clock.h"
#include "lib/control/scope.h"

#include <math.h>

/* Bounds memory on a program with endless variety. */
enum { MOST_SITES = 2000000 };

void sightings_add(struct sightings *sightings, uint64_t now)
{
	sightings->first = sightings->count++ ? sightings->first : now;
	sightings->last = now;
}

bool sightings_are_recent(const struct sightings *sightings, uint64_t now)
{
	const double usual_gap =
		(double)(sightings->last - sightings->first) / fmax((double)sightings->count, 1);

	return sightings->count &&
	       (double)(now - sightings->last) < fmax(8 * usual_gap, 300.0 * MILLISECOND);
}

/* Where a subject of that kind is. A function without debug info is in its binary. */
static const char *subject_location(const struct code_file *file, const struct source_frame *source,
				    enum subject_kind kind)
{
	if (kind == SUBJECT_LINE)
		return location_of(source->file, source->line);
	if (source->function.file)
		return location_of(source->function.file, source->function.line);

	AUTO_FREE char *location = text_format("%s:%s", file->path, source->function.name);

	return name_of(location);
}

static uint64_t function_key(const char *name, enum subject_kind kind)
{
	return kind == SUBJECT_FUNCTION ? KEY(name) : 0;
}

static struct candidate *find_candidate(struct sites *sites, struct code_file *file,
					const struct source_frame *source, enum subject_kind kind,
					bool add)
{
	const char *location = subject_location(file, source, kind);
	const uint64_t key = function_key(source->function.name, kind);
	struct candidate *candidate = table_get(&sites->by_subject, KEY(location), key);

	if (!candidate && add) {
		candidate = *PUSH(&sites->candidates, NEW(struct candidate));
		*candidate = (struct candidate){ kind, location, .source = *source };
		table_put(&sites->by_subject, KEY(location), key, candidate);
	}
	if (!candidate)
		return NULL;
	EACH (known, &candidate->files)
		if (*known == file)
			return candidate;
	PUSH(&candidate->files, file);
	return candidate;
}

/* NULL unless it is in scope, or fixed. */
static const struct candidate *link_candidate(struct sites *sites, struct live_site *site,
					      const struct source_frame *source,
					      enum subject_kind kind, bool in_scope)
{
	const bool is_under = kind == SUBJECT_FUNCTION &&
			      focus_is_under(&sites->code->options->focus, source->function.name);
	struct candidate *candidate =
		find_candidate(sites, site->file, source, kind, in_scope || is_under);

	if (!candidate)
		return NULL;
	candidate->is_under |= is_under;
	return in_scope || candidate->is_fixed ? *PUSH(&site->candidates, candidate) : NULL;
}

static bool holds_fixed(const struct sites *sites, const struct code_file *file)
{
	if (sites->code->options->fixed.count)
		EACH (candidate, &sites->candidates)
			EACH (known, &(*candidate)->files)
				if ((*candidate)->is_fixed && *known == file)
					return true;
	return false;
}

size_t sites_read_frames(const struct sites *sites, struct code_file *file, uint64_t address,
			 struct source_frame frames[static MOST_INLINED_FRAMES])
{
	const size_t count = code_file_in_scope(sites->code, file) || holds_fixed(sites, file) ?
				     file->source->frames_at(file, address, frames) :
				     0;

	if (count)
		return count;

	AUTO_FREE char *unnamed = text_format("[%s]", path_base(file->path));

	frames[0] =
		(struct source_frame){ .function.name = file->source->symbol_at(file, address) ?:
								name_of(unnamed) };
	return 1;
}

static uint32_t frame_id(struct sites *sites, struct live_site *site,
			 const struct source_frame *source, bool in_scope)
{
	const struct candidate *line =
		source->file ? link_candidate(sites, site, source, SUBJECT_LINE, in_scope) : NULL;
	const struct candidate *function =
		link_candidate(sites, site, source, SUBJECT_FUNCTION, in_scope);
	const uint64_t place = hash_word(hash_pair(KEY(line), KEY(source->file)), source->line);
	uint32_t *id =
		table_ensure(&sites->frame_ids, hash_word(place, source->function.line),
			     hash_pair(KEY(function), KEY(source->function.name)), sizeof *id);

	if (*id == 0) {
		*id = sites->frame_ids.count;
		record_frame(sites->recorder, *id - 1, site->file, source, line != NULL,
			     function ? function->location : NULL);
	}
	return *id - 1;
}

static void describe(struct sites *sites, struct live_site *site)
{
	struct source_frame frames[MOST_INLINED_FRAMES];
	uint32_t ids[MOST_INLINED_FRAMES];
	const size_t count = sites_read_frames(sites, site->file, site->address, frames);
	const struct code_source *source = site->file->source;
	const char *name = source->symbol_at(site->file, site->address);
	const bool in_scope =
		code_file_in_scope(sites->code, site->file) &&
		(frames[0].file || (name && source->stands_without_lines(site->file)));

	for (size_t i = 0; i < count; i++)
		ids[i] = frame_id(sites, site, &frames[i],
				  in_scope &&
					  code_frame_in_scope(sites->code, site->file, &frames[i]));
	if (site->candidates.count) {
		record_module(sites->recorder, site->file);
		record_binary(sites->recorder, site->file);
	}

	const bool is_implied = count == 1 && name == frames[0].function.name;

	record_site(sites->recorder, site->id,
		    (struct site){ site->file->path, site->address, is_implied ? NULL : name,
				   .frame_count = count },
		    ids);
}

struct live_site *sites_at(struct sites *sites, coz_place place)
{
	struct live_site *site = table_get(&sites->by_place, place, 0);
	const uint32_t module = coz_place_module(place);
	struct code_file *file = site		      ? NULL :
				 module == JIT_MODULE ? code_of_jits(sites->code) :
				 place		      ? code_file(sites->code, module) :
							code_unknown(sites->code);

	if (site || !file || sites->by_place.count == MOST_SITES)
		return site;
	site = NEW(struct live_site);
	*site = (struct live_site){ file, coz_place_address(place), .id = sites->by_place.count };
	table_put(&sites->by_place, place, 0, site);
	describe(sites, site);
	return site;
}

bool sites_is_spin(struct sites *sites, struct live_site *site)
{
	struct coz_plan *plan = sites->code->segment->plan;

	if (site->was_leaf)
		return site->is_spin;
	site->was_leaf = true;
	site->is_spin = site->file->source->is_spin &&
			site->file->source->is_spin(site->file, site->address);
	if (site->is_spin && plan->spin_count < COZ_MAX_SPINS) {
		plan->spins[plan->spin_count] = coz_place_make(site->file->number, site->address);
		plan->spin_count++;
	}
	record_binary(sites->recorder, site->file);
	return site->is_spin;
}

struct candidate *sites_name(struct sites *sites, struct code_file *file,
			     const struct source_frame *source, enum subject_kind kind)
{
	return find_candidate(sites, file, source, kind, true);
}

subject_list sites_fixed(const struct sites *sites)
{
	subject_list fixed = { 0 };

	EACH (candidate, &sites->candidates)
		if ((*candidate)->is_fixed)
			PUSH(&fixed,
			     profile_subject(&sites->recorder->profile, (*candidate)->location,
					     (*candidate)->source.function.name,
					     (*candidate)->kind));
	return fixed;
}

const struct candidate *sites_candidate(const struct sites *sites, const struct subject *code)
{
	return table_get(&sites->by_subject, KEY(code->location),
			 function_key(code->function, code->kind));
}

void sites_note_trap(struct sites *sites, struct code_file *file, uint64_t address)
{
	table_set(&sites->traps, coz_place_make(file->number, address), 0, file);
}

void sites_write_counts(struct sites *sites)
{
	EACH (each, &sites->candidates) {
		struct candidate *candidate = *each;

		if (candidate->kind == SUBJECT_LINE &&
		    candidate->samples > candidate->samples_written)
			record_count_of_line(sites->recorder, candidate->location,
					     candidate->source.function.name, candidate->samples);
		candidate->samples_written = candidate->samples;
	}
	recorder_flush(sites->recorder);
}

static void free_site(void *value)
{
	struct live_site *site = value;

	CLEAR(&site->candidates);
	free(site);
}

static void free_candidate(void *value)
{
	struct candidate *candidate = value;

	CLEAR(&candidate->files);
	free(candidate);
}

void sites_clear(struct sites *sites)
{
	sites->code->segment->plan->spin_count = 0;
	table_clear(&sites->by_place, free_site);
	table_clear(&sites->by_subject, free_candidate);
	table_clear(&sites->frame_ids, free);
	table_clear(&sites->traps, NULL);
	CLEAR(&sites->candidates);
}
