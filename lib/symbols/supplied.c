#include "lib/symbols/supplied.h"

#include "lib/base/system.h"
#include "lib/base/text.h"
#include "lib/symbols/internal.h"

#include <fcntl.h>

/* A shorter id could be guessed. */
enum { SHORTEST_BUILD_ID = 16 };

static struct {
	int (*ask)(void *context, const char *path, const char *build_id);
	void *context;
	struct table files; /* by build id */
} supplier;

void supplied_ask_by(int (*ask)(void *context, const char *path, const char *build_id),
		     void *context)
{
	supplier.ask = ask;
	supplier.context = context;
}

static int ask_once(const char *path, const char *build_id)
{
	int *file = table_get(&supplier.files, KEY(build_id), 0);

	if (file || !supplier.ask || !*build_id)
		return file ? *file : -1;
	file = table_ensure(&supplier.files, KEY(build_id), 0, sizeof *file);
	return *file = supplier.ask(supplier.context, path, build_id);
}

struct module *module_with_supplied(struct module *module)
{
	struct module *again = NULL;

	if (!supplier.ask || module_has_debug_info(module) ||
	    ask_once(module->path, module->build_id) < 0)
		return module;
	error_free(module_open(module->path, &again));
	module_close(again ? module : NULL);
	return again ?: module;
}

int supplied_open(const char *build_id, bool is_shared_part, char **path)
{
	const int file = is_shared_part || table_get(&supplier.files, KEY(build_id), 0) ?
				 ask_once("", build_id) :
				 -1;

	if (file < 0)
		return -1;
	*path = text_format("/proc/self/fd/%d", file);
	return open(*path, O_RDONLY | O_CLOEXEC);
}

/* The file with the debug info of that one, which may be itself; or NULL. */
static const char *debug_file_of(const char *path, const char *build_id)
{
	AUTO(module_close_at) struct module *module = NULL;
	const char *separate = NULL;

	if (is_regular_file(path))
		error_free(module_open(path, &module));
	if (!module || strcmp(module->build_id, build_id) != 0 || !module_has_debug_info(module))
		return NULL;
	dwfl_module_info(module->handle, NULL, NULL, NULL, NULL, NULL, NULL, &separate);
	return name_of(separate ?: path);
}

static const char *find_in(const char *folder, const char *path, const char *build_id)
{
	AUTO_FREE char *plain = text_format("%s/%s", folder, path_base(path));
	AUTO_FREE char *separate = text_format("%s.debug", plain);
	AUTO_FREE char *by_id =
		text_format("%s/.build-id/%.2s/%s.debug", folder, build_id, build_id + 2);

	return is_regular_file(by_id)	      ? name_of(by_id) :
	       debug_file_of(plain, build_id) ?:
						debug_file_of(separate, build_id);
}

const char *find_to_supply(const char *path, const char *build_id)
{
	AUTO_FREE char *folders =
		text_format("%s:.:/usr/lib/debug", getenv(DEBUG_PATH_VARIABLE) ?: "");
	const char *found = NULL;

	if (strlen(build_id) < SHORTEST_BUILD_ID || build_id[strspn(build_id, "0123456789abcdef")])
		return NULL;
	for (char *rest = folders, *folder; !found && (folder = strsep(&rest, ":"));)
		found = *folder ? find_in(folder, path, build_id) : NULL;
	return found ?: debug_file_of(path, build_id);
}
