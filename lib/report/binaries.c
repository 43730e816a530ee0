#include "lib/report/binaries.h"

#include "lib/base/system.h"
#include "lib/base/text.h"

static bool is_same(const struct run_binary *recorded, const struct module *module)
{
	if (*recorded->build_id)
		return starts_with(module_build_id(module), recorded->build_id);
	return !recorded->digest || recorded->digest == module_code_digest(module);
}

static int resemblance(const struct run_binary *recorded, const struct module *module)
{
	return 8 * is_same(recorded, module) +
	       4 * (strcmp(path_base(recorded->path), path_base(module_path(module))) == 0) +
	       (recorded->kind == BINARY_PROGRAM);
}

static struct binary *add(struct binaries *binaries, const struct run_binary *recorded,
			  const char *path, struct module *module)
{
	const struct run *newest = binaries->view->analysis->newest;
	struct binary *binary = *PUSH(&binaries->list, NEW(struct binary));

	*binary = (struct binary){ recorded, path, module,
				   module && recorded && !is_same(recorded, module) };
	if (recorded && recorded->kind == BINARY_CLASSES && !module)
		return binary;
	if (!module)
		view_warn(binaries->view, "binary-missing",
			  "%s is gone, or cannot be read.\nIf it has moved: coz annotate PROGRAM",
			  path);
	else if (binary->has_changed)
		view_warn(
			binaries->view, "binary-changed",
			"%s has changed since it was profiled, so the figures are those of another build.\nProfile it again.",
			path);
	else if (!recorded && newest && newest->started && modified_time(path) > newest->started)
		view_warn(
			binaries->view, "binary-changed",
			"%s is newer than the profile, and may have changed since.\nProfile it again.",
			path);
	return binary;
}

void binaries_substitute(struct binaries *binaries, struct module *program)
{
	const struct run_binary *best = NULL;

	EACH (recorded, &binaries->view->analysis->binaries)
		if (!best || resemblance(*recorded, program) >= resemblance(best, program))
			best = *recorded;
	add(binaries, best, module_path(program), program);
}

struct binary *binaries_open(struct binaries *binaries, const struct run_binary *recorded)
{
	struct module *module = NULL;

	EACH (binary, &binaries->list)
		if ((*binary)->recorded == recorded)
			return *binary;
	error_free(module_open(recorded->path, &module));
	return add(binaries, recorded, recorded->path, module);
}

void binaries_clear(struct binaries *binaries)
{
	EACH (binary, &binaries->list) {
		module_close((*binary)->module);
		free(*binary);
	}
	CLEAR(&binaries->list);
}

const struct run *run_of_program(const struct profile *profile, const struct module *program)
{
	const char *build_id = module_build_id(program);
	const uint64_t digest = *build_id ? 0 : module_code_digest(program);
	const struct run *newest = NULL;

	EACH (run, &profile->runs)
		EACH (binary, &(*run)->binaries)
			if (binary->build_id == build_id && binary->digest == digest &&
			    (!newest || (*run)->started >= newest->started))
				newest = *run;
	return newest;
}
