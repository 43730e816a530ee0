#include "lib/code/elf.h"

#include "lib/arch/spin.h"
#include "lib/base/text.h"
#include "lib/symbols/downloads.h"
#include "lib/symbols/program.h"
#include "lib/symbols/supplied.h"

static struct module *open_build(const char *path, const struct code_file *file)
{
	struct module *module = NULL;

	error_free(module_open(path, &module));
	if (module && starts_with(module_build_id(module), file->build_id))
		return file->is_wanted ? module_with_download(module_with_supplied(module)) :
					 module;
	module_close(module);
	return NULL;
}

struct module *code_module(struct code_file *file)
{
	if (file->was_opened || file->source != &elf_source || file->path[0] != '/')
		return file->module;
	file->was_opened = true;

	AUTO_FREE char *inside = text_format("%s%s", file->root, file->path);

	AUTO_FREE char *running = text_format("/proc/%d/exe", file->attached);

	file->module = open_build(inside, file) ?: open_build(file->path, file);
	/* An upgrade has replaced the file since the process started. */
	if (!file->module && file->is_executable && file->attached)
		file->module = open_build(running, file);
	return file->module;
}

struct code_map *code_map_of(struct code_file *file)
{
	if (!file->map && code_module(file)) {
		file->layout = layout_read(file->module);
		file->map = code_map_create(file->layout);
	}
	return file->map;
}

const struct code_map *code_map_around(struct code_file *file, uint64_t address)
{
	if (code_map_of(file))
		code_map_study(file->map, address);
	return file->map;
}

static size_t frames_at(struct code_file *file, uint64_t address,
			struct source_frame frames[static MOST_INLINED_FRAMES])
{
	return code_module(file) ? module_frames_at(file->module, address, frames) : 0;
}

static const char *symbol_at(struct code_file *file, uint64_t address)
{
	const struct symbol *symbol =
		code_module(file) ? module_symbol_at(file->module, address) : NULL;

	return symbol ? symbol_name(symbol) : NULL;
}

static bool stands_without_lines(struct code_file *file)
{
	return code_module(file) && !module_has_debug_info(file->module);
}

static void add_spans(struct code_file *file, enum subject_kind kind,
		      const struct source_frame *frame, span_list *spans)
{
	if (!code_module(file))
		return;
	if (kind == SUBJECT_FUNCTION)
		module_function_spans(file->module, &frame->function, spans);
	else
		module_line_spans(file->module, frame->file, frame->line, spans);
}

static bool is_spin(struct code_file *file, uint64_t address)
{
	return code_module(file) && is_in_spin_loop(module_code_at(file->module, address), address);
}

static uint64_t digest(struct code_file *file)
{
	return code_module(file) ? module_code_digest(file->module) : 0;
}

static struct error *check_lines(struct code_file *file)
{
	return code_module(file) ? program_check_debug_info(file->module) : NULL;
}

static void close_file(struct code_file *file)
{
	code_map_free(file->map);
	layout_free(file->layout);
	module_close(file->module);
}

const struct code_source elf_source = { frames_at, symbol_at, stands_without_lines, add_spans,
					is_spin,   digest,    check_lines,	    close_file };
