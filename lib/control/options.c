#include "lib/control/options.h"

#include "lib/base/random.h"
#include "lib/symbols/java.h"

struct error *point_request_check(const struct point_request *request)
{
	if (request->clauses.key && request->kind == COZ_POINT_THROUGHPUT)
		return error_advise(
			error_new(
				"a key pairs a begin with its end, and a progress point has neither"),
			"Leave the key out, or measure latency with a begin and an end.");
	if (has_clauses(&request->clauses) && location_is_only_java(&request->location))
		return error_advise(
			error_new("a point in Java code can have no `if` and no `key`"),
			"Name a line within an `if`. Requests are paired by thread, or else in order.");
	return NULL;
}

struct options options_default(void)
{
	return (struct options){ .output = name_of(COZ_DEFAULT_PROFILE),
				 .speedup = ANY_SPEEDUP,
				 .repeat = 1,
				 .seed = random_seed() >> 40,
				 .max_slowdown = 4 };
}

static struct error *check_joining(const struct options *options)
{
	if (options->service && !options->join)
		return error_advise(error_new("--service names one of several joined programs"),
				    "Add --join NAME, or leave it out.");
	if (!options->join)
		return NULL;
	if (options->end_to_end || options->assumed.count)
		return error_advise(
			error_new("joined programs cannot use %s",
				  options->end_to_end ? "--end-to-end" : "--assume"),
			"Start them all from one command under `coz run`, or leave it out.");
	if (options->speedup > MOST_JOINED_SPEEDUP)
		return error_advise(
			error_new("joined programs cannot be sped up by more than %d%%",
				  MOST_JOINED_SPEEDUP),
			"All their other code slows down to match. Try --fixed-speedup 50.");
	return NULL;
}

struct error *options_check(const struct options *options)
{
	TRY(check_joining(options));
	if (options->end_to_end && options->wait)
		return error_advise(
			error_new("--end-to-end measures the whole execution, so it cannot wait"),
			"Leave --wait out.");
	if (options->together && (options->fixed.count == 0 || options->fixed_by_chance))
		return error_advise(
			error_new("--together has nothing to join"),
			"Name each part with --fixed-line or --fixed-function, in GDB `coz line` or `coz function`.");
	if (options->together && options->fixed.count > MOST_MEMBERS)
		return error_advise(
			error_new("--together joins at most %d lines and functions", MOST_MEMBERS),
			"Name their functions or callers instead.");
	EACH (point, &options->points) {
		const bool begins = point->kind == COZ_POINT_BEGIN;
		bool is_paired = point->kind == COZ_POINT_THROUGHPUT;

		EACH (other, &options->points) {
			if (other->name != point->name || point->kind == COZ_POINT_THROUGHPUT ||
			    other->kind == COZ_POINT_THROUGHPUT)
				continue;
			if (!other->clauses.key != !point->clauses.key)
				return error_advise(
					error_new(
						"\"%s\" has a key in one place and none in another",
						point->name),
					"Give each begin and end the key that is the same for one request.");
			is_paired |= other->kind != point->kind;
		}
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
	CLEAR(&options->assumed);
	CLEAR(&options->occupied);
}
