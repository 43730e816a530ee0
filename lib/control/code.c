#include "lib/control/code.h"

#include "lib/base/table.h"
#include "lib/base/text.h"
#include "lib/symbols/paths.h"

#include <sys/param.h>

void code_look_under(struct code *code, const char *root)
{
	code->root = name_of(root);
}

struct code_file *code_unknown(struct code *code)
{
	if (!code->by_number[0]) {
		code->by_number[0] = *PUSH(&code->files, NEW(struct code_file));
		*code->by_number[0] =
			(struct code_file){ &elf_source, .path = name_of("unknown code"),
					    .build_id = name_of(""), .is_system = true,
					    .root = "" };
	}
	return code->by_number[0];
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

	file->source = &elf_source;
	file->number = number;
	file->root = code->root ?: "";
	file->attached = code->attached;
	file->path = name_of(real ?: path);
	file->build_id = build_id_text(copy.build_id, MIN(copy.build_id_size, COZ_MAX_BUILD_ID));
	file->is_executable = copy.is_executable;
	file->is_system = !file->is_executable && is_system_library(file->path);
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
