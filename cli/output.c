#include "cli/output.h"

#include "lib/base/system.h"
#include "lib/base/text.h"
#include "lib/profile/file.h"

#include <errno.h>
#include <fcntl.h>
#include <getopt.h>
#include <spawn.h>

bool is_filled_profile(const char *path)
{
	return is_filled_file(path) && is_profile_file(path);
}

struct error *write_output(const char *what, const char *path, const char *text, size_t size)
{
	AUTO_CLOSE const int file =
		open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC | O_NOCTTY, 0666);

	if (file >= 0 && write_fully(file, text, size))
		return NULL;
	return error_advise(error_from_errno("cannot write the %s %s", what, path),
			    "Choose another file with -o.");
}

void page_request_set(struct page_request *request, const char *name)
{
	if (IS_OPTION("output"))
		request->path = optarg;
	request->without_browser |= IS_OPTION("no-browser");
	request->without_source |= IS_OPTION("no-source");
}

/* A slip such as `-o profile.coz` must lose nothing, nor may a project's own profile.html. */
static struct error *check_target(const char *path, bool was_named)
{
	char start[256] = "";

	if (!is_filled_file(path) ||
	    (was_named && ends_with(path, ".html") && !is_profile_file(path)))
		return NULL;

	AUTO_FCLOSE FILE *in = fopen(path, "re");

	if (in && fread(start, 1, sizeof start - 1, in) && strstr(start, PAGE_MARK))
		return NULL;
	return error_advise(
		error_new("%s is not a page of coz's, so coz will not replace it", path),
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

static void announce(const char *page, bool without_browser)
{
	AUTO_FREE char *path = realpath(page, NULL);

	if (!path || !is_regular_file(path))
		return;
	fputs("The page is ", stdout);
	text_print(stdout, path);
	fputc('\n', stdout);
	fflush(stdout);

	struct error *error = !without_browser && (is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")) ?
				      open_browser(path) :
				      NULL;

	if (error)
		error_print(error, stderr);
	error_free(error);
}

struct error *publish_page(const struct page_request *request, struct view *view,
			   const struct comparison *comparison)
{
	const struct terminal notes = terminal_for(stderr);
	const char *path = request->path ?: DEFAULT_PAGE;
	struct text page = { 0 };

	page_write(view, comparison, !request->without_source, text_stream(&page));

	AUTO_FREE char *text = text_finish(&page);

	if (strcmp(path, "-") == 0) {
		fputs(text, stdout);
	} else {
		TRY(check_target(path, request->path));
		TRY(write_output("page", path, text, strlen(text)));
		announce(path, request->without_browser);
	}
	view_print_warnings(view, &notes, view->analysis->experiments);
	return NULL;
}
