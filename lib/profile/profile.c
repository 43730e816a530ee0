#include "lib/profile/profile.h"

#include "lib/base/text.h"

#include <limits.h>

/* Gives the entry of `list` under a key, adding it from the initialisers if it is new. */
#define FIND_OR_ADD(index, first, second, list, ...)                                 \
	({                                                                           \
		__typeof__(*(list)->items) entry_ = table_get(index, first, second); \
		if (!entry_) {                                                       \
			entry_ = allocate(1, sizeof *entry_);                        \
			*entry_ = (__typeof__(*entry_)){ __VA_ARGS__ };              \
			table_put(index, first, second, entry_);                     \
			PUSH(list, entry_);                                          \
		}                                                                    \
		entry_;                                                              \
	})

struct run *profile_run(struct profile *profile, const char *id)
{
	const uint32_t index = profile->runs.count;

	return FIND_OR_ADD(&profile->run_index, KEY(id), id ? 0 : index, &profile->runs, .id = id,
			   .index = index);
}

struct subject *profile_subject(struct profile *profile, const char *location, const char *function,
				enum subject_kind kind)
{
	struct subject *subject =
		FIND_OR_ADD(&profile->subject_index, KEY(location),
			    kind == SUBJECT_FUNCTION ? ~KEY(function) : 0, &profile->subjects,
			    .location = location, .kind = kind, .index = profile->subjects.count);

	if (!subject->file)
		subject->file = location_file(location, &subject->line);
	if (function)
		subject->function = function;
	return subject;
}

struct point *profile_point(struct profile *profile, const char *name, enum point_kind kind)
{
	return FIND_OR_ADD(&profile->point_index, KEY(name), kind, &profile->points, .name = name,
			   .kind = kind, .index = profile->points.count);
}

struct run_usage *profile_usage(struct profile *profile, struct run *run,
				const struct subject *subject)
{
	return FIND_OR_ADD(&profile->usage_index, run->index, subject->index, &run->usages,
			   .subject = subject->index);
}

struct run_visits *profile_visits(struct profile *profile, struct run *run,
				  const struct point *point)
{
	return FIND_OR_ADD(&profile->visits_index, run->index, point->index, &run->visits,
			   .point = point->index);
}

struct run_stack *profile_stack(struct profile *profile, struct run *run, const char *frames,
				const char *module)
{
	return FIND_OR_ADD(&profile->stack_index, hash_word(KEY(module), run->index), KEY(frames),
			   &run->stacks, .frames = frames, .module = module);
}

struct run_address *profile_address(struct profile *profile, struct run *run, const char *module,
				    uint64_t address)
{
	return FIND_OR_ADD(&profile->address_index, hash_word(KEY(module), run->index), address,
			   &run->addresses, .module = module, .address = address);
}

void profile_clear(struct profile *profile)
{
	struct table *const indexes[] = {
		&profile->run_index,	 &profile->subject_index, &profile->point_index,
		&profile->usage_index,	 &profile->visits_index,  &profile->stack_index,
		&profile->address_index,
	};

	EACH (run, &profile->runs) {
		CLEAR(&(*run)->modules);
		CLEAR(&(*run)->binaries);
		CLEAR(&(*run)->sources);
		CLEAR(&(*run)->warnings);
		CLEAR(&(*run)->probes);
		CLEAR(&(*run)->usages);
		CLEAR(&(*run)->visits);
		CLEAR(&(*run)->stacks);
		CLEAR(&(*run)->addresses);
	}
	for (size_t i = 0; i < COUNT_OF(indexes); i++)
		table_clear(indexes[i], free);
	CLEAR(&profile->runs);
	CLEAR(&profile->subjects);
	CLEAR(&profile->points);
	CLEAR(&profile->experiments);
	CLEAR(&profile->measurements);
	profile->torn_lines = profile->wrapped_experiments = 0;
}

const char *point_kind_name(enum point_kind kind)
{
	return kind == POINT_LATENCY ? "latency" : "throughput";
}

const char *binary_kind_name(enum binary_kind kind)
{
	static const char *const names[] = { "program", "library", "system" };

	return names[kind];
}

const char *location_of(const char *file, int line)
{
	AUTO_FREE char *location = file ? text_format("%s:%d", file, line) : NULL;

	return location ? name_of(location) : NULL;
}

const char *location_file(const char *location, int *line)
{
	const char *colon = strrchr(location, ':');
	char *end = NULL;
	const long number = colon ? strtol(colon + 1, &end, 10) : 0;

	*line = number > 0 && number <= INT_MAX && !*end ? (int)number : 0;
	return *line ? name_of_part(location, colon - location) : name_of(location);
}
