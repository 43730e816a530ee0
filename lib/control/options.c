#include "lib/control/options.h"

#include "lib/base/clock.h"
#include "lib/base/random.h"
#include "lib/base/suggest.h"
#include "lib/base/text.h"
#include "lib/profile/profile.h"

#include <errno.h>
#include <limits.h>

const struct option run_option_table[] = {
	{ "progress", required_argument, NULL, 'p' },
	{ "begin", required_argument, NULL, 0 },
	{ "end", required_argument, NULL, 0 },
	{ "load", required_argument, NULL, 0 },
	{ "max-slowdown", required_argument, NULL, 0 },
	{ "fixed-line", required_argument, NULL, 0 },
	{ "fixed-function", required_argument, NULL, 0 },
	{ "fixed-speedup", required_argument, NULL, 0 },
	{ "binary-scope", required_argument, NULL, 'b' },
	{ "source-scope", required_argument, NULL, 's' },
	{ "end-to-end", no_argument, NULL, 0 },
	{ "repeat", required_argument, NULL, 0 },
	{ "wait", required_argument, NULL, 0 },
	{ "duration", required_argument, NULL, 0 },
	{ "until-settled", no_argument, NULL, 0 },
	{ "sampler", required_argument, NULL, 0 },
	{ "count-by", required_argument, NULL, 0 },
	{ "seed", required_argument, NULL, 0 },
	{ "output", required_argument, NULL, 'o' },
	{ "quiet", no_argument, NULL, 'q' },
	{ "verbose", no_argument, NULL, 'v' },
	{ "legacy-format", no_argument, NULL, 0 }, /* the only one that we write */
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

struct options options_default(void)
{
	return (struct options){ .output = name_of(COZ_DEFAULT_PROFILE),
				 .speedup = ANY_SPEEDUP,
				 .repeat = 1,
				 .seed = random_seed() >> 40,
				 .max_slowdown = 4 };
}

/* The `=` of NAME=LOC, as opposed to that of operator==. */
static const char *find_name_end(const char *text)
{
	const char *equals = strchr(text, '='), *before = equals;

	while (before && before > text && strchr("!%&*+-/<>^| ", before[-1]))
		before--;

	AUTO_FREE char *name = text_format("::%.*s", before ? (int)(before - text) : 0, text);

	return equals == text || ends_with(name, ":operator") ? NULL : equals;
}

static struct error *add_point(struct options *options, enum coz_point_kind kind, const char *text)
{
	const char *name_end = find_name_end(text);
	struct point_request request = { .kind = kind, .has_location = true };

	if (strstr(text, " if "))
		return error_advise(error_new("a condition needs GDB to compile it"),
				    "Start `coz gdb`, and type: coz progress %s", text);
	TRY(location_parse(name_end ? name_end + 1 : text, &request.location));
	if (name_end)
		request.name = name_of_part(text, name_end - text);
	else
		request.name = name_of(kind == COZ_POINT_THROUGHPUT ? text : "latency");
	EACH (other, &options->points)
		if (other->name == request.name && other->kind == kind &&
		    other->location.text == request.location.text)
			return NULL;
	PUSH(&options->points, request);
	return NULL;
}

static struct error *add_fixed(struct options *options, enum location_kind kind, const char *text)
{
	struct location location;

	TRY(location_parse(text, &location));
	if (location.kind != kind && kind == LOCATION_LINE)
		return error_advise(error_new("\"%s\" is not a line", text),
				    "Write FILE:LINE. For a whole function use --fixed-function.");
	if (location.kind != kind)
		return error_advise(error_new("\"%s\" is not a function", text),
				    "Write its name. For one line use --fixed-line.");
	PUSH(&options->fixed, location);
	return NULL;
}

static struct error *set_speedup(struct options *options, const char *text)
{
	AUTO_FREE char *digits = must_exist(strndup(text, strlen(text) - ends_with(text, "%")));
	long percent = ANY_SPEEDUP;

	if (strcmp(text, "auto") != 0)
		TRY(parse_integer("speedup", digits, 0, COZ_FULL_SPEEDUP, &percent));
	options->speedup = (int)percent;
	return NULL;
}

static struct error *set_max_slowdown(struct options *options, const char *text)
{
	char *end;
	const double factor = strtod(text, &end);

	if (*end || !(factor > 1 && factor <= 1000))
		return error_advise(error_new("\"%s\" is not a valid slowdown", text),
				    "Give a factor above 1 and up to 1000, such as 1.5.");
	options->max_slowdown = factor;
	return NULL;
}

static struct error *set_method(struct options *options, const char *name, const char *text)
{
	static const char *const samplers[] = { "auto", "perf", "timer" };
	static const char *const counters[] = { "patch", "hardware", "trap" };
	const bool is_sampler = strcmp(name, "sampler") == 0;

	for (size_t i = 0; i < COUNT_OF(samplers); i++) {
		if (strcmp(text, (is_sampler ? samplers : counters)[i]) != 0)
			continue;
		if (is_sampler)
			options->sampler = i;
		else
			options->count_by = i;
		return NULL;
	}
	return error_advise(error_new("%s cannot be \"%s\"", name, text),
			    is_sampler ? "Choose perf or timer." :
					 "Choose patch, hardware or trap.");
}

static struct error *set_duration(struct options *options, const char *text)
{
	TRY(duration_parse(text, &options->duration));
	return options->duration ? NULL :
				   error_advise(error_new("a run cannot last for no time"),
						"Leave the duration out to run with no limit.");
}

static struct error *set_seed(struct options *options, const char *text)
{
	long seed;

	TRY(parse_integer("seed", text, 0, LONG_MAX, &seed));
	options->seed = seed;
	return NULL;
}

static struct error *set_flag(struct options *options, const char *name, const char *value)
{
	const bool on = !value || strcmp(value, "on") == 0;

	if (!on && strcmp(value, "off") != 0)
		return error_advise(error_new("%s cannot be \"%s\"", name, value),
				    "Give on or off.");
	if (IS_OPTION("end-to-end"))
		options->end_to_end = on;
	else if (IS_OPTION("until-settled"))
		options->until_settled = on;
	else if (IS_OPTION("quiet"))
		options->verbosity = -on;
	else if (IS_OPTION("verbose"))
		options->verbosity = on;
	return NULL;
}

static struct error *set_value(struct options *options, const char *name, const char *value)
{
	if (IS_OPTION("progress"))
		return add_point(options, COZ_POINT_THROUGHPUT, value);
	if (IS_OPTION("begin") || IS_OPTION("end"))
		return add_point(options, IS_OPTION("begin") ? COZ_POINT_BEGIN : COZ_POINT_END,
				 value);
	if (IS_OPTION("fixed-line") || IS_OPTION("fixed-function"))
		return add_fixed(options,
				 IS_OPTION("fixed-line") ? LOCATION_LINE : LOCATION_FUNCTION,
				 value);
	if (IS_OPTION("fixed-speedup"))
		return set_speedup(options, value);
	if (IS_OPTION("max-slowdown"))
		return set_max_slowdown(options, value);
	if (IS_OPTION("repeat"))
		return parse_integer("number of runs", value, 1, LONG_MAX, &options->repeat);
	if (IS_OPTION("wait"))
		return duration_parse(value, &options->wait);
	if (IS_OPTION("duration"))
		return set_duration(options, value);
	if (IS_OPTION("sampler") || IS_OPTION("count-by"))
		return set_method(options, name, value);
	if (IS_OPTION("seed"))
		return set_seed(options, value);
	if (IS_OPTION("binary-scope") || IS_OPTION("source-scope"))
		PUSH(IS_OPTION("binary-scope") ? &options->binary_scope : &options->source_scope,
		     name_of(value));
	else
		*(IS_OPTION("load") ? &options->load : &options->output) = name_of(value);
	return NULL;
}

struct error *options_set(struct options *options, const char *name, const char *value)
{
	struct suggestions suggestions = { .wanted = name };

	for (const struct option *option = run_option_table; option->name; option++) {
		suggestions_offer(&suggestions, option->name);
		if (!IS_OPTION(option->name))
			continue;
		if (option->has_arg == no_argument)
			return set_flag(options, name, value);
		if (!value || !*value)
			return error_advise(error_new("%s needs a value", name), "See coz-run(1).");
		return set_value(options, name, value);
	}
	return error_advise(
		suggestions_advise(&suggestions, error_new("there is no option \"%s\"", name)),
		"`coz run --help` lists them.");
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

void options_clear(struct options *options)
{
	EACH (point, &options->points)
		CLEAR(&point->addresses);
	CLEAR(&options->points);
	CLEAR(&options->binary_scope);
	CLEAR(&options->source_scope);
	CLEAR(&options->modules);
	CLEAR(&options->fixed);
	CLEAR(&options->occupied);
}
