#include "lib/control/option_table.h"

#include "lib/base/clock.h"
#include "lib/base/suggest.h"
#include "lib/base/text.h"

#include <limits.h>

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
	struct point_request request = { .kind = kind, .has_location = true };
	const char *named;

	TRY(clauses_split(text, &named, &request.clauses));

	const char *name_end = find_name_end(named);

	TRY(location_parse(name_end ? name_end + 1 : named, &request.location));
	TRY(point_request_check(&request));
	if (name_end)
		request.name = name_of_part(named, name_end - named);
	else
		request.name = name_of(kind == COZ_POINT_THROUGHPUT ? text : "latency");
	EACH (other, &options->points)
		if (other->name == request.name && other->kind == kind &&
		    other->location.text == request.location.text &&
		    memcmp(&other->clauses, &request.clauses, sizeof request.clauses) == 0)
			return NULL;
	PUSH(&options->points, request);
	return NULL;
}

static struct error *add_progress(struct options *options, const char *text)
{
	return add_point(options, COZ_POINT_THROUGHPUT, text);
}

static struct error *add_begin(struct options *options, const char *text)
{
	return add_point(options, COZ_POINT_BEGIN, text);
}

static struct error *add_end(struct options *options, const char *text)
{
	return add_point(options, COZ_POINT_END, text);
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

static struct error *add_fixed_line(struct options *options, const char *text)
{
	return add_fixed(options, LOCATION_LINE, text);
}

static struct error *add_fixed_function(struct options *options, const char *text)
{
	return add_fixed(options, LOCATION_FUNCTION, text);
}

static struct error *add_binary_scope(struct options *options, const char *pattern)
{
	PUSH(&options->binary_scope, name_of(pattern));
	return NULL;
}

static struct error *add_source_scope(struct options *options, const char *pattern)
{
	PUSH(&options->source_scope, name_of(pattern));
	return NULL;
}

static struct error *add_under(struct options *options, const char *function)
{
	PUSH(&options->focus.under, name_of(function));
	return NULL;
}

static struct error *add_thread(struct options *options, const char *pattern)
{
	PUSH(&options->focus.threads, name_of(pattern));
	return NULL;
}

static struct error *add_exclusion(struct options *options, const char *pattern)
{
	PUSH(&options->focus.excluded, name_of(pattern));
	return NULL;
}

static struct error *parse_speedup(const char *text, int *percent)
{
	AUTO_FREE char *digits = must_exist(strndup(text, strlen(text) - ends_with(text, "%")));
	long number;

	TRY(parse_integer("speedup", digits, 0, COZ_FULL_SPEEDUP, &number));
	*percent = (int)number;
	return NULL;
}

static struct error *set_speedup(struct options *options, const char *text)
{
	if (strcmp(text, "auto") != 0)
		return parse_speedup(text, &options->speedup);
	options->speedup = ANY_SPEEDUP;
	return NULL;
}

static struct error *add_assumption(struct options *options, const char *text)
{
	const char *equals = strrchr(text, '=');
	struct assumed assumed;

	if (!equals || equals == text)
		return error_advise(error_new("\"%s\" does not say what is how much faster", text),
				    "Write LOC=PERCENT, as in hash.c:41=50 or lookup=30.");
	TRY(location_parse(name_of_part(text, equals - text), &assumed.location));
	TRY(parse_speedup(equals + 1, &assumed.percent));
	if (assumed.location.kind == LOCATION_ADDRESS)
		return error_advise(error_new("an address cannot be made faster"),
				    "Name a line or a function.");
	EACH (other, &options->assumed) {
		if (other->location.text == assumed.location.text) {
			*other = assumed;
			return NULL;
		}
	}
	if (options->assumed.count == COZ_MAX_ASSUMPTIONS)
		return error_advise(
			error_new("at most %d changes can be assumed", COZ_MAX_ASSUMPTIONS),
			"Name their functions or callers instead.");
	PUSH(&options->assumed, assumed);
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

static struct error *set_sampler(struct options *options, const char *text)
{
	static const char *const words[] = { "auto", "perf", "timer", NULL };
	const unsigned choice = find_word(words, text);

	if (!words[choice])
		return error_advise(error_new("sampler cannot be \"%s\"", text),
				    "Choose perf or timer.");
	options->sampler = choice;
	return NULL;
}

static struct error *set_count_by(struct options *options, const char *text)
{
	static const char *const words[] = { "patch", "hardware", "trap", NULL };
	const unsigned choice = find_word(words, text);

	if (!words[choice])
		return error_advise(error_new("count-by cannot be \"%s\"", text),
				    "Choose patch, hardware or trap.");
	options->count_by = choice;
	return NULL;
}

static struct error *set_wait(struct options *options, const char *text)
{
	options->has_wait = true;
	return duration_parse(text, &options->wait);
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

static struct error *set_repeat(struct options *options, const char *text)
{
	return parse_integer("number of runs", text, 1, LONG_MAX, &options->repeat);
}

static struct error *set_load(struct options *options, const char *command)
{
	options->load = name_of(command);
	return NULL;
}

static struct error *set_output(struct options *options, const char *path)
{
	options->output = name_of(path);
	return NULL;
}

static struct error *set_join(struct options *options, const char *name)
{
	options->join = name_of(name);
	return NULL;
}

static struct error *set_service(struct options *options, const char *name)
{
	options->service = name_of(name);
	return NULL;
}

static struct error *set_on(struct options *options, const char *command)
{
	options->on = name_of(command);
	return NULL;
}

static bool is_on(const char *flag)
{
	return strcmp(flag, "on") == 0;
}

static struct error *set_end_to_end(struct options *options, const char *flag)
{
	options->end_to_end = is_on(flag);
	return NULL;
}

static struct error *set_together(struct options *options, const char *flag)
{
	options->together = is_on(flag);
	return NULL;
}

static struct error *set_until_settled(struct options *options, const char *flag)
{
	options->until_settled = is_on(flag);
	return NULL;
}

static struct error *set_quiet(struct options *options, const char *flag)
{
	options->verbosity = -is_on(flag);
	return NULL;
}

static struct error *set_verbose(struct options *options, const char *flag)
{
	options->verbosity = is_on(flag);
	return NULL;
}

/* clang-format off */
const struct run_option run_options[] = {
	{ "progress", "[NAME=]LOC", add_progress, "count throughput here",
	  .traits = OPTION_REPEATS, .heading = "What to measure", .letter = 'p' },
	{ "begin", "[NAME=]LOC", add_begin, "measure the latency from here",
	  .traits = OPTION_REPEATS },
	{ "end", "[NAME=]LOC", add_end, "to here", .traits = OPTION_REPEATS },
	{ "end-to-end", NULL, set_end_to_end, "measure the whole execution",
	  .traits = OPTION_STARTS_PROGRAM },
	{ "load", "COMMAND", set_load, .help = "run a client on the same virtual clock" },

	{ "binary-scope", "PATTERN", add_binary_scope, "these files; % is the wildcard",
	  .traits = OPTION_REPEATS, .heading = "What to test", .letter = 'b' },
	{ "source-scope", "PATTERN", add_source_scope, "these sources",
	  .traits = OPTION_REPEATS, .letter = 's' },
	{ "exclude", "PATTERN", add_exclusion, "not this source, file or package",
	  .traits = OPTION_REPEATS },
	{ "under", "FUNCTION", add_under, "only the time beneath it", .traits = OPTION_REPEATS },
	{ "thread", "PATTERN", add_thread, "only these threads", .traits = OPTION_REPEATS },
	{ "fixed-line", "FILE:LINE", add_fixed_line, "only this line", .traits = OPTION_REPEATS },
	{ "fixed-function", "NAME", add_fixed_function, "only this function",
	  .traits = OPTION_REPEATS },
	{ "fixed-speedup", "0..100", set_speedup, .help = "only this speedup, between baselines" },
	{ "together", NULL, set_together, .help = "speed up all that is fixed at once" },
	{ "assume", "LOC=PERCENT", add_assumption, "take this change as made",
	  .traits = OPTION_REPEATS },

	{ "wait", "DURATION", set_wait, "start experiments after this long", .heading = "When" },
	{ "duration", "DURATION", set_duration, .help = "then stop after this long" },
	{ "until-settled", NULL, set_until_settled, .help = "stop when the ranking is sure" },
	{ "repeat", "N", set_repeat, "run the command N times", .traits = OPTION_STARTS_PROGRAM },

	{ "join", "NAME", set_join, "share one profile with all that you start so",
	  .heading = "Several programs and machines" },
	{ "service", "NAME", set_service, .help = "what results call this one" },
	{ "on", "COMMAND", set_on, .help = "work where this leads, as 'ssh db1' does" },

	{ "output", "FILE", set_output, "append to this profile; default " COZ_DEFAULT_PROFILE,
	  .heading = "How", .letter = 'o' },
	{ "max-slowdown", "FACTOR", set_max_slowdown,
	  .help = "bound what profiling may cost; default 4" },
	{ "sampler", "perf|timer", set_sampler, .help = "force a sampler" },
	{ "count-by", "patch|hardware|trap", set_count_by,
	  .help = "count points by nothing cheaper" },
	{ "seed", "N", set_seed, .help = "repeat a sequence of choices" },
	{ "quiet", NULL, set_quiet, .help = "say less", .letter = 'q' },
	{ "verbose", NULL, set_verbose, .help = "say more", .letter = 'v' },

	/* These two set nothing. Coz's older format is the only one that we write. */
	{ .name = "legacy-format" },
	{ .name = "help", .letter = 'h' },
	{ 0 },
};
/* clang-format on */

const struct run_option *run_option_named(const char *name)
{
	for (const struct run_option *option = run_options; option->name; option++)
		if (strcmp(option->name, name) == 0)
			return option;
	return NULL;
}

static struct error *no_such_option(const char *name)
{
	struct suggestions suggestions = { .wanted = name };

	for (const struct run_option *option = run_options; option->name; option++)
		suggestions_offer(&suggestions, option->name);
	return error_advise(
		suggestions_advise(&suggestions, error_new("there is no option \"%s\"", name)),
		"`coz run --help` lists them.");
}

struct error *options_set(struct options *options, const char *name, const char *value)
{
	const struct run_option *option = run_option_named(name);

	if (!option)
		return no_such_option(name);
	if (option->value && (!value || !*value))
		return error_advise(error_new("%s needs a value", name), "See coz-run(1).");
	if (!option->value && value && !is_on(value) && strcmp(value, "off") != 0)
		return error_advise(error_new("%s cannot be \"%s\"", name, value),
				    "Give on or off.");
	return option->set ? option->set(options, value ?: "on") : NULL;
}
