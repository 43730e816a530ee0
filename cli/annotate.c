/* coz annotate */
#include "cli/viewing.h"

#include "lib/base/clock.h"
#include "lib/base/suggest.h"
#include "lib/base/system.h"
#include "lib/base/text.h"
#include "lib/report/annotation.h"
#include "lib/report/report.h"
#include "runtime/abi.h"

#include <elf.h>

static const char help[] =
	"Usage: coz annotate [OPTIONS] [PROGRAM] [FILE...]\n\n"
	"Shows the hottest functions and lines, then their source with samples, gains and visits.\n"
	"FILE defaults to " COZ_DEFAULT_PROFILE ", and PROGRAM to the one that was profiled.\n\n"
	"  -A                   print the hottest functions; the default\n"
	"  --print-all-code     print all of them\n"
	"  --at LOCATION        print only this function, FILE:LINE or file; repeatable\n"
	"  --asm                print instructions by basic block\n"
	"  --point NAME         show the gains for this point\n"
	"  -n, --top N          how many are the hottest; 0 for all\n"
	"  --time-passes        print the time of each step to stderr\n" METRIC_HELP VIEWING_HELP;

struct request {
	struct viewing viewing;
	name_list places, profiles;
	const char *program;
	bool wants_all, wants_assembly, wants_times;
	uint64_t pass_began;
	struct text times;
};

static void request_clear(struct request *request)
{
	viewing_clear(&request->viewing);
	CLEAR(&request->places);
	CLEAR(&request->profiles);
	free(text_finish(&request->times));
}

static void end_pass(struct request *request, const char *name)
{
	const uint64_t now = clock_now();

	fprintf(text_stream(&request->times), "%10.3f ms  %s\n",
		(double)(now - request->pass_began) / MILLISECOND, name);
	request->pass_began = now;
}

static bool is_program(const char *path)
{
	char start[SELFMAG] = "";

	/* Reading a pipe would take bytes from the profile. */
	if (!is_regular_file(path))
		return false;

	AUTO_FCLOSE FILE *in = fopen(path, "re");

	return in && fread(start, 1, SELFMAG, in) == SELFMAG && memcmp(start, ELFMAG, SELFMAG) == 0;
}

static struct error *take_operands(struct request *request, char *const *words)
{
	for (; *words; words++) {
		if (access(*words, R_OK) != 0 && !ends_with(*words, ".coz") &&
		    strcmp(*words, "-") != 0)
			return error_advise(
				error_from_errno("cannot read %s", *words),
				"Name a program or a profile. For a function or a line, use --at.");
		if (!is_program(*words))
			PUSH(&request->profiles, *words);
		else if (!request->program)
			request->program = *words;
		else
			return usage_error("annotate",
					   error_advise(error_new("%s and %s are both programs",
								  request->program, *words),
							"Name one, and the profile."));
	}
	return NULL;
}

static struct error *parse(int argc, char **argv, struct request *request)
{
	static const struct option table[] = {
		{ "annotated", no_argument, NULL, 'A' },
		{ "print-all-code", no_argument, NULL, 0 },
		{ "at", required_argument, NULL, 0 },
		{ "asm", no_argument, NULL, 0 },
		{ "point", required_argument, NULL, 0 },
		{ "top", required_argument, NULL, 'n' },
		{ "time-passes", no_argument, NULL, 0 },
		METRIC_OPTION,
		VIEWING_OPTIONS,
		{ 0 },
	};

	for (const char *name;;) {
		TRY(next_option(argc, argv, "An:", table, &name));
		if (!name)
			return take_operands(request, argv + optind);
		TRY(usage_error(argv[0], viewing_set(&request->viewing, name)));
		if (IS_OPTION("at"))
			PUSH(&request->places, optarg);
		request->wants_all |= IS_OPTION("print-all-code");
		request->wants_assembly |= IS_OPTION("asm");
		request->wants_times |= IS_OPTION("time-passes");
	}
}

static bool is_own_and_usable(const struct binary *binary)
{
	return binary_is_usable(binary) &&
	       !(binary->recorded && binary->recorded->kind == BINARY_SYSTEM);
}

static void add_all_code(struct excerpts *excerpts, const struct binaries *binaries)
{
	EACH (binary, &binaries->list)
		if (is_own_and_usable(*binary))
			excerpts_add_code(excerpts, (*binary)->module);
}

static void add_place(struct excerpts *excerpts, const struct binaries *binaries,
		      const struct location *location)
{
	EACH (binary, &binaries->list)
		if (binary_is_usable(*binary))
			excerpts_add_place(excerpts, (*binary)->module, location);
}

/* A point's function may have had no sample. */
static void add_points(struct excerpts *excerpts, const struct binaries *binaries)
{
	EACH (total, &excerpts->view->analysis->points) {
		struct location location;
		struct error *error = location_parse(total->place ?: total->point->name, &location);

		if (!error && location.kind == LOCATION_LINE)
			add_place(excerpts, binaries, &location);
		error_free(error);
	}
}

/* `text` may end in a comma and a last line, as for GDB's `list`. */
static struct error *ask_for(struct excerpts *excerpts, struct binaries *binaries, const char *text)
{
	const char *comma = strrchr(text, ',');
	const bool is_range = comma && comma[1] && !comma[1 + strspn(comma + 1, "0123456789")];
	const int last = is_range ? (int)(strtol(comma + 1, NULL, 10) % INT_MAX) : 0;
	struct suggestions suggestions = { .wanted = text };
	struct location location;

	TRY(usage_error(
		"annotate",
		location_parse(is_range ? name_of_part(text, comma - text) : text, &location)));
	if (location.kind == LOCATION_ADDRESS)
		return usage_error("annotate",
				   error_advise(error_new("an address needs GDB to find its line"),
						"Name a function or FILE:LINE."));
	if (excerpts_ask_for(excerpts, &location, last))
		return NULL;
	add_all_code(excerpts, binaries);
	if (excerpts_ask_for(excerpts, &location, last))
		return NULL;
	EACH (recorded, &excerpts->view->analysis->binaries)
		if ((*recorded)->path[0] == '/')
			binaries_open(binaries, *recorded);
	add_place(excerpts, binaries, &location);
	if (excerpts_ask_for(excerpts, &location, last))
		return NULL;
	EACH (excerpt, &excerpts->list)
		if ((*excerpt)->function.name)
			suggestions_offer(&suggestions, (*excerpt)->function.name);
	return error_advise(
		suggestions_advise(&suggestions,
				   error_new("the profiled code has nothing at %s", text)),
		"Name a function, FILE:LINE or a source file.");
}

static struct error *open_binaries(struct binaries *binaries, bool needs_them)
{
	const struct binary *missing = NULL;
	bool has_any = false;

	EACH (recorded, &binaries->view->analysis->binaries)
		if ((*recorded)->kind < BINARY_CLASSES)
			binaries_open(binaries, *recorded);
	EACH (binary, &binaries->list) {
		has_any |= (*binary)->module != NULL;
		missing = (*binary)->module ? missing : *binary;
	}
	if (!needs_them || has_any || !missing)
		return NULL;
	return error_advise(error_new("cannot read the program %s", missing->path),
			    "If it has moved, name it: coz annotate --asm PROGRAM");
}

static bool has_classes(const struct analysis *analysis)
{
	EACH (recorded, &analysis->binaries)
		if ((*recorded)->kind == BINARY_CLASSES)
			return true;
	return false;
}

static void print_code(const struct request *request, struct excerpts *excerpts,
		       struct binaries *binaries, size_t count)
{
	const enum coverage coverage = request->places.count ? COVER_ASKED :
				       request->wants_all    ? COVER_ALL :
							       COVER_HOTTEST;
	bool has_code = binaries->list.count == 0 && !has_classes(excerpts->view->analysis);

	EACH (binary, &binaries->list)
		has_code |= is_own_and_usable(*binary);
	if (request->wants_assembly && has_code &&
	    annotate_assembly(excerpts, binaries, coverage, count))
		return;
	if (request->wants_assembly && has_classes(excerpts->view->analysis))
		view_warn(
			excerpts->view, "no-instructions",
			"A profile has no instructions for Java code, which the JVM compiles anew as it runs.\nLeave --asm out.");
	else if (request->wants_assembly)
		view_warn(
			excerpts->view, "no-instructions",
			"Instructions need samples by address, and the very build that was profiled.\nProfile it with `coz run` or `coz prof`.");
	annotate_source(excerpts, coverage, count);
}

/* Takes over `program`, which may be NULL. */
static struct error *show(struct request *request, struct view *view, struct module *program)
{
	const struct analysis *analysis = view->analysis;
	const struct point *point = analysis->results.count ? analysis->results.items[0]->point :
				    analysis->points.count  ? analysis->points.items[0].point :
							      NULL;
	const size_t count = request->viewing.top ?: DEFAULT_ROWS;
	AUTO(binaries_clear) struct binaries binaries = { .view = view };
	AUTO(excerpts_clear) struct excerpts excerpts = { .view = view };

	if (program)
		binaries_substitute(&binaries, program);
	if (!analysis->samples && !analysis->results.count && !analysis->binaries.count) {
		view_warn_of_no_samples(view);
		return NULL;
	}
	TRY(open_binaries(&binaries, request->wants_assembly));
	/* Another profiler's lines get their functions from the program. */
	if (request->wants_all || analysis->binaries.count == 0)
		add_all_code(&excerpts, &binaries);
	add_points(&excerpts, &binaries);
	end_pass(request, "read the program");
	excerpts_add_figures(&excerpts, point);
	EACH (place, &request->places)
		TRY(ask_for(&excerpts, &binaries, *place));
	end_pass(request, "group the lines");
	if (!request->places.count)
		annotate_summary(&excerpts, point, count);
	print_code(request, &excerpts, &binaries, count);
	end_pass(request, "print");
	return NULL;
}

static struct error *annotate(struct request *request)
{
	AUTO(profile_clear)
	struct profile profile = { .skips_addresses = !request->wants_assembly,
				   .skips_stacks = true };
	AUTO(module_close_at) struct module *program = NULL;
	struct analysis_options options = viewing_analysis(&request->viewing);
	const struct terminal notes = terminal_for(stderr);

	request->pass_began = clock_now();
	if (request->program)
		TRY(module_open(request->program, &program));
	TRY(load_profiles(&profile, &request->profiles));
	if (request->wants_assembly)
		profile_list_times(&profile, options.focus);
	end_pass(request, "read the profile");
	options.build = program ? run_of_program(&profile, program) : NULL;

	AUTO(analysis_clear) struct analysis lines = analyse(&profile, options);
	AUTO(view_clear) struct view view = view_of(&lines, stdout, request->viewing.source_folder);

	TRY(analysis_filter(&lines, &request->viewing.filter));
	end_pass(request, "analyse");
	TRY(show(request, &view, TAKE(program)));
	view_print_warnings(&view, &notes, lines.experiments);
	if (request->wants_times) {
		AUTO_FREE char *times = text_finish(&request->times);

		fprintf(stderr, "\nTime of each step\n%s", times);
	}
	return NULL;
}

int command_annotate(int argc, char **argv)
{
	AUTO(request_clear) struct request request = { 0 };
	struct error *error = parse(argc, argv, &request);

	if (!error && request.viewing.wants_help)
		fputs(help, stdout);
	else if (!error)
		error = annotate(&request);
	return viewing_status(error);
}
