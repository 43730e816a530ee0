/* coz plot */
#include "cli/viewing.h"

#include "lib/base/system.h"
#include "lib/base/text.h"
#include "lib/page/page.h"
#include "lib/profile/file.h"
#include "lib/report/report.h"
#include "runtime/abi.h"

#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>

#define DEFAULT_PAGE "profile.html"

static const char help[] =
	"Usage: coz plot [OPTIONS] [FILE...]\n\n"
	"Draws the profile as one HTML page, and opens it if there is a display.\n"
	"FILE defaults to " COZ_DEFAULT_PROFILE ".\n\n"
	"  -o, --output PAGE    where to write it; default " DEFAULT_PAGE ", and - is stdout\n"
	"  --no-browser         do not open it\n"
	"  --no-source          leave the source text out\n"
	"  -i, --input FILE     the same as FILE\n"
	"  -t, --text           print what `coz report` does instead\n"
	"  -j, --json [X.json]  likewise as JSON, or write that to a file\n" METRIC_HELP
		VIEWING_HELP;

struct request {
	struct viewing viewing;
	name_list paths;
	const char *page, *json;
	bool has_page, without_browser, without_source, wants_text;
};

static void request_clear(struct request *request)
{
	viewing_clear(&request->viewing);
	CLEAR(&request->paths);
}

static bool is_filled_profile(const char *path)
{
	struct stat status;

	return is_profile_file(path) && stat(path, &status) == 0 && status.st_size;
}

static struct error *parse(int argc, char **argv, struct request *request)
{
	static const struct option table[] = {
		{ "output", required_argument, NULL, 'o' },
		{ "input", required_argument, NULL, 'i' },
		{ "no-browser", no_argument, NULL, 0 },
		{ "no-source", no_argument, NULL, 0 },
		{ "text", no_argument, NULL, 't' },
		{ "json", no_argument, NULL, 'j' },
		/* Coz's, which mean nothing here. */
		{ "verbose", no_argument, NULL, 'v' },
		{ "port", required_argument, NULL, 'p' },
		METRIC_OPTION,
		VIEWING_OPTIONS,
		{ 0 },
	};

	for (const char *name;;) {
		TRY(next_option(argc, argv, "o:i:tjvp:", table, &name));
		if (!name)
			break;
		TRY(usage_error(argv[0], viewing_set(&request->viewing, name)));
		if (IS_OPTION("input"))
			PUSH(&request->paths, optarg);
		if (IS_OPTION("output"))
			request->page = optarg;
		request->has_page |= IS_OPTION("output");
		request->without_browser |= IS_OPTION("no-browser");
		request->without_source |= IS_OPTION("no-source");
		request->wants_text |= IS_OPTION("text");
	}
	for (char **word = argv + optind; *word; word++) {
		if (request->viewing.wants_json && !request->json && ends_with(*word, ".json") &&
		    !is_filled_profile(*word))
			request->json = *word;
		else
			PUSH(&request->paths, *word);
	}
	return NULL;
}

/* A slip such as `-o profile.coz` must lose nothing, nor may a project's own profile.html. */
static struct error *check_target(const char *path, bool was_named)
{
	char start[256] = "";
	struct stat status;

	if (stat(path, &status) != 0 || !S_ISREG(status.st_mode) || status.st_size == 0 ||
	    (was_named && ends_with(path, ".html") && !is_profile_file(path)))
		return NULL;

	AUTO_FCLOSE FILE *in = fopen(path, "re");

	if (in && fread(start, 1, sizeof start - 1, in) && strstr(start, PAGE_MARK))
		return NULL;
	return error_advise(
		error_new("%s is not a page of coz's, so coz will not replace it", path),
		"Choose another file with -o.");
}

static struct error *write_page(const char *path, const char *text)
{
	AUTO_CLOSE const int file =
		open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY, 0666);

	if (file >= 0 && write_fully(file, text, strlen(text)))
		return NULL;
	return error_advise(error_from_errno("cannot write the page %s", path),
			    "Choose another file with -o.");
}

static bool is_set(const char *variable)
{
	const char *value = getenv(variable);

	return value && *value;
}

/* The browser outlives us, so it gets neither our terminal nor our output. */
static struct error *open_browser(char *page)
{
	AUTO_FREE char *browser = copy_string(is_set("BROWSER") ? getenv("BROWSER") : "xdg-open");
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	pid_t pid;

	browser[strcspn(browser, ":")] = '\0';
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
	posix_spawn_file_actions_init(&files);
	for (int file = 0; file <= STDERR_FILENO; file++)
		posix_spawn_file_actions_addopen(&files, file, "/dev/null", O_RDWR, 0);
	posix_spawn_file_actions_addclosefrom_np(&files, STDERR_FILENO + 1);

	const int reason = posix_spawnp(&pid, browser, &files, &attributes,
					(char *[]){ browser, page, NULL }, environ);

	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	errno = reason;
	return reason ? error_advise(
				error_from_errno("cannot start %s", browser),
				"Open the page yourself, or set BROWSER to a browser's command.") :
			NULL;
}

static void announce(const struct request *request)
{
	AUTO_FREE char *path = realpath(request->page, NULL);

	if (!path || !is_regular_file(path))
		return;
	fputs("The page is ", stdout);
	text_print(stdout, path);
	fputc('\n', stdout);
	fflush(stdout);

	struct error *error =
		!request->without_browser && (is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")) ?
			open_browser(path) :
			NULL;

	if (error)
		error_print(error, stderr);
	error_free(error);
}

static struct error *draw(const struct request *request, struct view *view)
{
	const struct terminal notes = terminal_for(stderr);
	struct text page = { 0 };

	page_write(view, !request->without_source, text_stream(&page));

	AUTO_FREE char *text = text_finish(&page);

	if (strcmp(request->page, "-") == 0) {
		fputs(text, stdout);
	} else {
		TRY(check_target(request->page, request->has_page));
		TRY(write_page(request->page, text));
		announce(request);
	}
	view_print_warnings(view, &notes, view->analysis->experiments);
	return NULL;
}

static struct error *write_json(const char *path, const struct analysis *analysis)
{
	AUTO_FREE char *before = read_small_file("%s", path);
	struct text json = { 0 };

	if (before && *before &&
	    !(starts_with(before, "{\n  \"version\": ") &&
	      strstr(before, "\n  \"experiments\": ") && strstr(before, "\n  \"results\": ")))
		return error_advise(
			error_new("%s holds something else, so coz will not replace it", path),
			"Choose another file.");
	report_json(analysis, text_stream(&json));

	AUTO_FREE char *text = text_finish(&json);

	return write_page(path, text);
}

static struct error *plot(const struct request *request)
{
	AUTO(profile_clear)
	struct profile profile = { .skips_addresses = true, .skips_stacks = true };
	struct analysis_options options = viewing_analysis(&request->viewing);

	options.with_tail = true;
	TRY(load_profiles(&profile, &request->paths));

	AUTO(analysis_clear)
	struct analysis analysis = analyse(&profile, options);
	AUTO(view_clear)
	struct view view = view_of(&analysis, stdout, request->viewing.source_folder);

	TRY(analysis_check_focus(&analysis, &request->viewing.focus));
	if (request->json)
		return write_json(request->json, &analysis);
	if (request->viewing.wants_json)
		report_json(&analysis, stdout);
	else if (request->wants_text)
		report_outline(&view);
	else
		return draw(request, &view);
	return NULL;
}

int command_plot(int argc, char **argv)
{
	AUTO(request_clear) struct request request = { .page = DEFAULT_PAGE };
	struct error *error = parse(argc, argv, &request);

	if (!error && request.viewing.wants_help)
		fputs(help, stdout);
	else if (!error)
		error = plot(&request);
	return viewing_status(error);
}
