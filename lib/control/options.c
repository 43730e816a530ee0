#include "lib/control/options.h"

#include "lib/base/random.h"

struct options options_default(void)
{
	return (struct options){ .output = name_of(COZ_DEFAULT_PROFILE),
				 .speedup = ANY_SPEEDUP,
				 .repeat = 1,
				 .seed = random_seed() >> 40,
				 .max_slowdown = 4 };
}

struct error *options_check(const struct options *options)
{
	if (options->end_to_end && options->wait)
		return error_advise(
			error_new("--end-to-end measures the whole execution, so it cannot wait"),
			"Leave --wait out.");
	EACH (point, &options->points) {
		const bool begins = point->kind == COZ_POINT_BEGIN;
		bool is_paired = point->kind == COZ_POINT_THROUGHPUT;

		EACH (other, &options->points)
			is_paired |= other->name == point->name &&
				     other->kind == (begins ? COZ_POINT_END : COZ_POINT_BEGIN);
		if (!is_paired)
			return error_advise(
				error_new("\"%s\" has %s", point->name,
					  begins ? "a begin but no end" : "an end but no begin"),
				"Latency needs both, under the same name.");
	}
	return NULL;
}

bool options_leave_subjects_free(const struct options *options)
{
	return !options->times_only && (options->fixed.count == 0 || options->fixed_by_chance);
}

void options_clear(struct options *options)
{
	EACH (point, &options->points)
		CLEAR(&point->addresses);
	CLEAR(&options->points);
	CLEAR(&options->binary_scope);
	CLEAR(&options->source_scope);
	focus_clear(&options->focus);
	CLEAR(&options->modules);
	CLEAR(&options->fixed);
	CLEAR(&options->occupied);
}
