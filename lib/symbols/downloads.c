#include "lib/symbols/downloads.h"

#include "lib/base/clock.h"
#include "lib/base/text.h"
#include "lib/linux/family.h"
#include "lib/symbols/internal.h"
#include "lib/symbols/supplied.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/stat.h>

#define SERVERS_VARIABLE "DEBUGINFOD_URLS"

/* A build or a script may start hundreds of programs. */
enum { MOST_DOWNLOADS = 8 };

static struct download {
	const char *path;
	int progress; /* reads as closed once it is over */
	bool is_news;
} downloads[MOST_DOWNLOADS];
static size_t download_count;
static uint64_t patience = SECOND;

static int open_in(const char *variable, const char *folder, const char *build_id, char **path)
{
	AUTO_FREE char *cached =
		text_format("%s%s/%s/debuginfo", getenv(variable) ?: "", folder, build_id);
	struct stat status;

	/* An empty file stands for a miss. */
	if (!getenv(variable) || stat(cached, &status) != 0 || status.st_size == 0)
		return -1;
	*path = TAKE(cached);
	return open(*path, O_RDONLY | O_CLOEXEC);
}

static int open_cached(const char *build_id, char **path)
{
	static const char *const caches[][2] = { { "DEBUGINFOD_CACHE_PATH", "" },
						 { "HOME", "/.debuginfod_client_cache" },
						 { "XDG_CACHE_HOME", "/debuginfod_client" },
						 { "HOME", "/.cache/debuginfod_client" } };
	int file = -1;

	for (size_t i = 0; i < COUNT_OF(caches) && file < 0; i++)
		file = open_in(caches[i][0], caches[i][1], build_id, path);
	return file;
}

/* libdw asks again, with a name and no checksum, for the file that dwz has made. */
static const char *wanted_build_id(Dwfl_Module *module, bool is_shared_part)
{
	const void *shared_id = NULL;
	const unsigned char *id = NULL;
	const ssize_t size = is_shared_part ?
				     dwelf_dwarf_gnu_debugaltlink(
					     dwfl_module_getdwarf(module, &(Dwarf_Addr){ 0 }),
					     &(const char *){ 0 }, &shared_id) :
				     dwfl_module_build_id(module, &id, &(GElf_Addr){ 0 });

	return build_id_text(id ?: shared_id, MAX(size, 0));
}

int find_debug_info_here(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			 const char *file_name, const char *link, GElf_Word checksum, char **path)
{
	char none[] = "", *servers = getenv(SERVERS_VARIABLE) ?: none;
	const char first = *servers;

	/* In place, so that the program's environment keeps its order. */
	*servers = '\0';

	const int file = dwfl_standard_find_debuginfo(module, data, name, base, file_name, link,
						      checksum, path);

	*servers = first;
	if (file >= 0)
		return file;

	const char *build_id = wanted_build_id(module, link && !checksum);
	const int supplied = supplied_open(build_id, link && !checksum, path);

	return supplied >= 0 || !first ? supplied : open_cached(build_id, path);
}

/* It may outlive us, so it holds on to nothing of ours. */
__attribute__((noreturn)) static void fetch(const char *path, int progress)
{
	static const Dwfl_Callbacks callbacks = { .find_elf = dwfl_build_id_find_elf,
						  .find_debuginfo = dwfl_standard_find_debuginfo };
	Dwfl *session = dwfl_begin(&callbacks);
	const int nothing = open("/dev/null", O_RDWR);

	for (int number = 1; number < NSIG; number++)
		signal(number, SIG_DFL);
	setsid();
	for (int file = 0; file <= STDERR_FILENO; file++)
		dup2(nothing, file);
	dup2(progress, STDERR_FILENO + 1);
	closefrom(STDERR_FILENO + 2);

	Dwfl_Module *module = dwfl_report_elf(session, path, path, -1, 0, true);

	dwfl_report_end(session, NULL, NULL);
	_exit(!dwfl_module_getdwarf(module, &(Dwarf_Addr){ 0 }));
}

static bool is_over(const struct download *download, uint64_t wait)
{
	return poll(&(struct pollfd){ download->progress, POLLIN, 0 }, 1,
		    (int)(wait / MILLISECOND)) > 0;
}

static struct download *start_download(const char *path)
{
	int ends[2];

	if (download_count == MOST_DOWNLOADS || pipe2(ends, O_CLOEXEC) != 0)
		return NULL;

	const pid_t pid = fork();

	if (pid == 0)
		fetch(path, ends[1]);
	close(ends[1]);
	family_disown(pid);
	downloads[download_count] = (struct download){ path, ends[0], true };
	return &downloads[download_count++];
}

struct module *module_with_download(struct module *module)
{
	const char *servers = getenv(SERVERS_VARIABLE);
	struct download *download = servers && *servers && *module->build_id &&
						    !module_has_debug_info(module) &&
						    !module->debug_trouble ?
					    start_download(module->path) :
					    NULL;
	const uint64_t give_up = clock_now() + patience;
	struct module *again = NULL;

	if (!download)
		return module;
	while (!is_over(download, patience) && patience >= MILLISECOND)
		patience = give_up - MIN(clock_now(), give_up);
	patience = give_up - MIN(clock_now(), give_up);
	if (!is_over(download, 0))
		return module;
	error_free(module_open(module->path, &again));
	download->is_news = again && module_has_debug_info(again);
	module_close(download->is_news ? module : again);
	return download->is_news ? again : module;
}

bool module_awaits_download(const struct module *module)
{
	for (size_t i = 0; i < download_count; i++)
		if (downloads[i].path == module->path && !is_over(&downloads[i], 0))
			return true;
	return false;
}

struct error *downloads_take_notice(void)
{
	for (struct download *download = downloads; download < downloads + download_count;
	     download++) {
		if (!download->is_news)
			continue;
		download->is_news = false;

		struct error *notice = error_new(
			"fetching the debug info of %s from the servers in " SERVERS_VARIABLE,
			download->path);

		return is_over(download, 0) ?
			       notice :
			       error_advise(
				       notice,
				       "This run goes on without it. A later one will find it in the cache.");
	}
	return NULL;
}
