#include "lib/control/code.h"

#include "lib/base/table.h"
#include "lib/base/text.h"
#include "lib/code/perf_map.h"
#include "lib/symbols/java.h"
#include "lib/symbols/paths.h"

#include <sys/param.h>

void code_look_under(struct code *code, const char *root)
{
	code->root = root ? name_of(root) : NULL;
}

static struct code_file *ensure_fileless(struct code *code, uint32_t number,
					 const struct code_source *source, const char *label)
{
	if (!code->by_number[number]) {
		code->by_number[number] = *PUSH(&code->files, NEW(struct code_file));
		*code->by_number[number] = (struct code_file){
			source, number, name_of(label), name_of(""), .is_system = true, .root = ""
		};
	}
	return code->by_number[number];
}

struct code_file *code_unknown(struct code *code)
{
	return ensure_fileless(code, 0, &elf_source, "unknown code");
}

struct code_file *code_of_jits(struct code *code)
{
	return ensure_fileless(code, JIT_MODULE, &perf_map_source, "JIT code");
}

/* Not by code_module(), which would settle before its time whether to download debug info. */
static bool is_java_launcher(const char *path)
{
	AUTO(module_close_at) struct module *module = NULL;

	error_free(module_open(path, &module));
	return module && module_is_java_launcher(module);
}

static bool is_of_jdk(const struct code_file *file)
{
	if (code_file_is_classes(file))
		return strcmp(file->path, COZ_JDK_CLASSES) == 0;

	AUTO_FREE char *inside = text_format("%s%s", file->root, file->path);

	/* A prefix may hold other programs too. */
	return comes_with_jdk(inside) && (!file->is_executable || is_java_launcher(inside));
}

struct code_file *code_file(struct code *code, uint32_t number)
{
	if (number == 0 || number >= COZ_MAX_MODULES)
		return NULL;

	const struct coz_module *shared = &code->segment->shared->modules[number];

	if (code->by_number[number] || !code->segment->shared->module_keys[number] ||
	    !shared->ready)
		return code->by_number[number];

	const struct coz_module copy = *shared;
	const char *path = segment_path(code->segment, copy.path);
	struct code_file *file = NEW(struct code_file);
	AUTO_FREE char *real = path[0] == '/' && !code->root ? realpath(path, NULL) : NULL;

	file->source = copy.kind == COZ_MODULE_CLASSES ? &classes_source : &elf_source;
	file->shared = code->segment->shared;
	file->number = number;
	file->root = code->root ?: "";
	file->attached = code->attached;
	file->path = name_of(real ?: path);
	file->build_id = build_id_text(copy.build_id, MIN(copy.build_id_size, COZ_MAX_BUILD_ID));
	file->is_executable = copy.kind == COZ_MODULE_EXECUTABLE;
	file->is_bare = copy.is_bare;
	file->is_jdk = is_of_jdk(file);
	file->is_system =
		file->is_jdk || (copy.kind == COZ_MODULE_LIBRARY && is_system_library(file->path));
	file->is_wanted =
		!file->is_system || binary_is_named(file->path, &code->options->binary_scope);
	PUSH(&code->files, file);
	return code->by_number[number] = file;
}

bool code_file_is_own_and(struct code_file *file, bool (*test)(struct module *))
{
	return file && !file->is_system && code_module(file) && test(file->module);
}

bool code_any_own(struct code *code, bool (*test)(struct module *))
{
	EACH (file, &code->files)
		if (code_file_is_own_and(*file, test))
			return true;
	return false;
}

void code_clear(struct code *code)
{
	EACH (file, &code->files) {
		(*file)->source->close(*file);
		free(*file);
	}
	CLEAR(&code->files);
}
