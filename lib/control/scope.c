#include "lib/control/scope.h"

#include "lib/base/text.h"
#include "lib/code/perf_map.h"
#include "lib/symbols/go.h"
#include "lib/symbols/java.h"
#include "lib/symbols/paths.h"

/* Rust's own `main` is made up by the compiler; the user's is CRATE::main. */
static bool is_main(const char *raw_name)
{
	return strcmp(raw_name, "main") == 0 ||
	       (strstr(raw_name, "4main") && ends_with(readable_name(raw_name), "::main"));
}

/* The source file of an executable's main function, or "". */
static const char *home_of(struct code_file *file)
{
	struct source_frame frames[MOST_INLINED_FRAMES];
	struct module *module = file->home ? NULL : code_module(file);
	size_t count = 0, depth;
	const struct symbol *symbols = module ? module_symbols(module, &count) : NULL;

	for (size_t i = 0; i < count && !file->home; i++)
		if (is_main(symbols[i].raw_name) &&
		    (depth = module_frames_at(module, symbols[i].span.begin, frames)) &&
		    !is_toolchain_source(frames[depth - 1].file))
			file->home = frames[depth - 1].file;
	return file->home = file->home ?: "";
}

static bool is_foreign_source(struct code *code, const char *path)
{
	if (is_toolchain_source(path))
		return true;
	if (!is_dependency(path, NULL))
		return false;
	EACH (file, &code->files)
		if ((*file)->is_executable && !is_dependency(path, home_of(*file)))
			return false;
	return true;
}

static bool is_built_with(struct code_file *library, struct code_file *program)
{
	/* The distribution's debug info can be large, so it is read only for its own programs. */
	if (library->is_system && !is_installed(program->path))
		return false;
	if (!code_module(library) || !module_has_debug_info(library->module))
		return false;
	if (!is_installed(library->path) && !is_dependency(library->path, program->path))
		return true;
	return code_module(program) && folders_are_related(module_build_folder(library->module),
							   module_build_folder(program->module));
}

static bool is_own_file(struct code *code, struct code_file *file)
{
	if (file->is_jdk)
		return false;
	if (file->is_executable || code_file_is_classes(file))
		return true;
	if (is_toolchain_library(file->path))
		return false;
	EACH (program, &code->files)
		if ((*program)->is_executable && is_built_with(file, *program))
			return true;
	return false;
}

bool code_file_in_scope(struct code *code, struct code_file *file)
{
	const name_list *scope = &code->options->binary_scope;
	bool has_main = false;

	if (file == code->by_number[0] || file->source == &perf_map_source)
		return false;
	if (code->options->times_only)
		return !file->is_system || binary_is_named(file->path, &code->options->modules);
	if (binary_is_named(file->path, &code->options->focus.excluded))
		return false;
	/* A source scope may name a package of the JDK's. */
	if (scope->count == 0)
		return is_own_file(code, file) ||
		       (code_file_is_classes(file) && code->options->source_scope.count);
	EACH (pattern, scope)
		has_main |= strcmp(*pattern, "MAIN") == 0;
	return (has_main && !file->is_jdk && (file->is_executable || code_file_is_classes(file))) ||
	       path_matches_any(scope->items, scope->count, file->path);
}

static bool method_in_scope(const name_list *scope, const struct source_frame *frame)
{
	EACH (pattern, scope)
		if (java_name_is_in(frame->function.name, *pattern))
			return true;
	return scope->count == 0 ||
	       (frame->file && path_matches_any(scope->items, scope->count, frame->file));
}

static bool is_of_go(const struct code_file *file, const struct source_frame *frame)
{
	return file->module && module_is_go(file->module) &&
	       (is_go_source(frame->file) || ends_with(frame->file, ".s"));
}

bool code_frame_in_scope(struct code *code, const struct code_file *file,
			 const struct source_frame *frame)
{
	const struct options *options = code->options;
	const name_list *scope = &options->source_scope;

	if (focus_excludes(&options->focus, file->path, frame->file, frame->function.name))
		return false;
	if (code_file_is_classes(file))
		return method_in_scope(scope, frame);
	if (!frame->file)
		return true;
	if (scope->count)
		return path_matches_any(scope->items, scope->count, frame->file);
	if (is_of_go(file, frame))
		return go_function_is_own(file->module, frame->function.name);
	/* A library that was asked for by name is wanted, whoever wrote it. */
	if (options->times_only || (options->binary_scope.count && !file->is_executable))
		return !is_toolchain_source(frame->file);
	return !is_foreign_source(code, frame->file);
}

bool code_is_dependency(struct code *code, struct code_file *file, const char *source)
{
	return !is_own_file(code, file) ||
	       (source && !code_file_is_classes(file) && is_foreign_source(code, source));
}

uint64_t scope_digest(const struct options *options)
{
	const name_list *const lists[] = { &options->binary_scope, &options->source_scope,
					   &options->focus.excluded };
	uint64_t hash = 0;

	for (size_t i = 0; i < COUNT_OF(lists); i++)
		EACH (pattern, lists[i])
			hash = hash_word(hash + i, hash_data(*pattern, strlen(*pattern)));
	return hash ? digest_of(hash) : 0;
}
