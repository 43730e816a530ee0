/* Instructions by basic block, with their samples. */
#include "lib/report/annotation.h"

#include "lib/arch/architecture.h"
#include "lib/base/text.h"
#include "lib/report/figures.h"
#include "lib/symbols/paths.h"

#include <inttypes.h>
#include <math.h>
#include <sys/param.h>

/* A longer function leaves out the blocks that have no samples. */
enum { MOST_WHOLE_BLOCKS = 12 };

struct heat {
	uint64_t samples, time;
};

/* One symbol's code. */
struct routine {
	const struct run_binary *binary;
	struct module *module;
	const struct symbol *symbol;
	struct heat heat;
	bool is_asked_for;
};

struct assembly {
	struct excerpts *excerpts;
	VECTOR(struct routine *) routines;
	struct table by_symbol, by_address; /* routines, and heats */
	uint64_t time;
};

static void add_heat(struct heat *sum, const struct heat *heat)
{
	if (heat) {
		sum->samples += heat->samples;
		sum->time += heat->time;
	}
}

static struct routine *routine_of(struct assembly *assembly, const struct binary *binary,
				  const struct symbol *symbol)
{
	struct routine *routine = table_ensure(&assembly->by_symbol, KEY(binary),
					       symbol->span.begin, sizeof *routine);

	if (!routine->symbol) {
		*routine = (struct routine){ binary->recorded, binary->module, .symbol = symbol };
		PUSH(&assembly->routines, routine);
	}
	return routine;
}

static void add_samples(struct assembly *assembly, const struct binary *binary,
			const struct run *run)
{
	EACH (each, &run->addresses) {
		const struct heat heat = { (*each)->samples, (*each)->time };
		const struct symbol *symbol =
			(*each)->module == binary->recorded->path ?
				module_symbol_at(binary->module, (*each)->address) :
				NULL;

		if (!symbol)
			continue;
		add_heat(&routine_of(assembly, binary, symbol)->heat, &heat);
		add_heat(table_ensure(&assembly->by_address, KEY(binary->recorded),
				      (*each)->address, sizeof heat),
			 &heat);
	}
}

/* Marks the routines that are, or have inlined, a function that was asked for. */
static void find_asked(struct assembly *assembly, const struct binary *binary)
{
	AUTO_FREE span_list spans = { 0 };

	/* Only the units that have been looked at are searched. */
	EACH (routine, &assembly->routines)
		if ((*routine)->module == binary->module && binary->recorded->kind != BINARY_SYSTEM)
			module_frames_at(binary->module, (*routine)->symbol->span.begin,
					 (struct source_frame[MOST_INLINED_FRAMES]){ 0 });
	EACH (excerpt, &assembly->excerpts->list)
		if ((*excerpt)->is_asked_for && (*excerpt)->function.name)
			module_function_spans(binary->module, &(*excerpt)->function, &spans);
	EACH (span, &spans) {
		const struct symbol *symbol = module_symbol_at(binary->module, span->begin);

		if (symbol)
			routine_of(assembly, binary, symbol)->is_asked_for = true;
	}
}

static void add_binary(struct assembly *assembly, const struct binary *binary,
		       enum coverage coverage)
{
	const struct analysis *analysis = assembly->excerpts->view->analysis;
	size_t count;

	if (!binary_is_usable(binary) || !architecture_of(binary->module))
		return;

	const struct symbol *symbols = module_symbols(binary->module, &count);

	EACH (run, &analysis->profile->runs) {
		bool is_same_build = false;

		EACH (used, &(*run)->binaries)
			is_same_build |= used->path == binary->recorded->path &&
					 used->build_id == binary->recorded->build_id &&
					 used->digest == binary->recorded->digest;
		if (analysis->included[(*run)->index] && is_same_build)
			add_samples(assembly, binary, *run);
	}
	if (coverage == COVER_ASKED)
		find_asked(assembly, binary);
	for (size_t i = 0;
	     coverage == COVER_ALL && binary->recorded->kind != BINARY_SYSTEM && i < count; i++)
		routine_of(assembly, binary, &symbols[i]);
}

/* Where each block begins, and last where the routine ends. */
static address_list find_blocks(const struct routine *routine)
{
	const struct span span = routine->symbol->span;
	const struct architecture *architecture = architecture_of(routine->module);
	const struct code_bytes code = module_code_at(routine->module, span.begin);
	AUTO_FREE address_list marks = { 0 };
	address_list blocks = { 0 };
	struct instruction instruction;
	uint64_t at = span.begin;

	PUSH(&marks, at);
	for (; at < span.end && architecture->decode(code, at, &instruction);
	     at = instruction.end) {
		const enum flow flow = instruction.flow;

		if (flow == FLOW_BRANCH || flow == FLOW_JUMP || flow == FLOW_END) {
			PUSH(&marks, instruction.end);
			PUSH(&marks, instruction.target);
		}
	}
	PUSH(&marks, at);
	SORT(&marks, compare_addresses);
	EACH (mark, &marks)
		if (*mark >= span.begin && *mark <= at &&
		    (!blocks.count || *mark > blocks.items[blocks.count - 1]))
			PUSH(&blocks, *mark);
	return blocks;
}

static struct heat heat_in(const struct assembly *assembly, const struct routine *routine,
			   struct span span)
{
	struct heat sum = { 0 };

	for (uint64_t at = span.begin; routine->heat.samples && at < span.end; at++)
		add_heat(&sum, table_get(&assembly->by_address, KEY(routine->binary), at));
	return sum;
}

static double share_of(const struct assembly *assembly, struct heat heat)
{
	return (double)heat.time / fmax((double)assembly->time, 1);
}

static void print_heat(const struct assembly *assembly, struct heat heat)
{
	const struct terminal *terminal = &assembly->excerpts->view->terminal;

	fprintf(terminal->out, "%*s  ", SAMPLES_WIDTH,
		heat.samples ? count_format(heat.samples).text : "");
	if (heat.samples)
		print_share(terminal, share_of(assembly, heat));
	else
		fprintf(terminal->out, "%*s", CPU_WIDTH, "");
}

static void print_clipped(const struct terminal *terminal, const char *text)
{
	text_print_clipped(terminal->out, text,
			   terminal->width - 1 - SAMPLES_WIDTH - GAP - CPU_WIDTH);
	terminal_style(terminal, STYLE_PLAIN);
	fputc('\n', terminal->out);
}

/* Shows the innermost line that is the user's own, if it is not the last one shown. */
static void print_source(const struct assembly *assembly, const struct routine *routine,
			 uint64_t address, struct source_frame *last)
{
	struct view *view = assembly->excerpts->view;
	struct source_frame frames[MOST_INLINED_FRAMES];
	const size_t count = routine->binary->kind == BINARY_SYSTEM ?
				     0 :
				     module_frames_at(routine->module, address, frames);
	const struct source_frame *frame = frames;

	while (frame + 1 < frames + count && is_toolchain_source(frame->file))
		frame++;
	if (count == 0 || (frame->file == last->file && frame->line == last->line))
		return;
	*last = *frame;

	const struct result *result =
		excerpts_figures(assembly->excerpts, frame->file, frame->line).result;
	const char *text = source_line(view_file(view, frame->file), frame->line) ?: "";
	AUTO_FREE char *gain = result && result->verdict != VERDICT_UNSURE ?
				       text_format(" (%s, %+.1f%%)", verdict_name(result->verdict),
						   100 * result->curve.half.value) :
				       NULL;
	AUTO_FREE char *line = text_format("    %s:%d%s  %s", path_base(frame->file), frame->line,
					   gain ?: "", text + strspn(text, " \t"));

	print_heat(assembly, (struct heat){ 0 });
	terminal_style(&view->terminal, gain ? verdict_style(result->verdict) : STYLE_DIM);
	print_clipped(&view->terminal, line);
}

/* As " <name>", if it leaves the routine. The caller frees it. */
static char *callee_of(const struct routine *routine, const struct instruction *instruction)
{
	struct module *module = routine->module;
	const uint64_t target = instruction->target;
	const struct symbol *symbol = module_symbol_at(module, target);
	const bool leaves = instruction->flow == FLOW_CALL || instruction->flow == FLOW_JUMP;
	const char *import = leaves && instruction->reference ?
				     module_import_at(module, instruction->reference) :
				     NULL;

	if (import)
		return text_format(" <%s>", readable_name(import));
	if (symbol && symbol->span.begin == routine->symbol->span.begin)
		return NULL;

	const bool is_named = symbol && symbol->span.begin == target &&
			      !starts_with(symbol->raw_name, "function_at_");
	const uint64_t entry = target && !is_named ?
				       architecture_of(module)->stub_entry(
					       module_code_at(module, target), target) :
				       0;

	if (entry && (import = module_import_at(module, entry)))
		return text_format(" <%s@plt>", readable_name(import));
	return symbol ? text_format(" <%s>", symbol_name(symbol)) : NULL;
}

static void print_block(const struct assembly *assembly, const struct routine *routine,
			struct span block)
{
	const struct terminal *terminal = &assembly->excerpts->view->terminal;
	const struct architecture *architecture = architecture_of(routine->module);
	const struct code_bytes code = module_code_at(routine->module, block.begin);
	AUTO_FREE char *title = text_format("  block 0x%" PRIx64, block.begin);
	struct source_frame last = { 0 };
	struct instruction instruction;

	terminal_style(terminal, STYLE_BOLD);
	print_heat(assembly, heat_in(assembly, routine, block));
	print_clipped(terminal, title);
	for (uint64_t at = block.begin;
	     at < block.end && architecture->decode(code, at, &instruction); at = instruction.end) {
		AUTO_FREE char *callee = callee_of(routine, &instruction);
		AUTO_FREE char *line =
			text_format("      0x%" PRIx64 "  %s%s", at,
				    architecture->format(code, at).text, callee ?: "");

		print_source(assembly, routine, at, &last);
		print_heat(assembly,
			   heat_in(assembly, routine, (struct span){ at, instruction.end }));
		print_clipped(terminal, line);
	}
}

static void print_routine(const struct assembly *assembly, const struct routine *routine,
			  bool whole)
{
	const struct terminal *terminal = &assembly->excerpts->view->terminal;
	AUTO_FREE address_list blocks = find_blocks(routine);
	size_t skipped = 0;

	fputc('\n', terminal->out);
	terminal_styled(terminal, STYLE_BOLD, "%s in %s: %s sample%s", symbol_name(routine->symbol),
			path_base(routine->binary->path), count_format(routine->heat.samples).text,
			plural(routine->heat.samples));
	terminal_styled_line(terminal, STYLE_DIM, "%*s  %*s", SAMPLES_WIDTH, "SAMPLES", CPU_WIDTH,
			     "CPU");
	for (size_t i = 0; i < blocks.count; i++) {
		const struct span block = { blocks.items[i],
					    blocks.items[MIN(i + 1, blocks.count - 1)] };

		if (block.begin < block.end && !whole && blocks.count > MOST_WHOLE_BLOCKS &&
		    !heat_in(assembly, routine, block).samples) {
			skipped++;
			continue;
		}
		if (skipped)
			terminal_styled_line(
				terminal, STYLE_DIM, "%*s... %zu block%s with no samples",
				SAMPLES_WIDTH + CPU_WIDTH + 2 * GAP, "", skipped, plural(skipped));
		skipped = 0;
		if (block.begin < block.end)
			print_block(assembly, routine, block);
	}
}

static int compare_routines(const void *a, const void *b)
{
	const struct routine *first = *(struct routine *const *)a,
			     *second = *(struct routine *const *)b;

	return ORDER(second->heat.time, first->heat.time)		 ?:
		       strcmp(first->binary->path, second->binary->path) ?:
		       compare_addresses(first->symbol, second->symbol);
}

bool annotate_assembly(struct excerpts *excerpts, struct binaries *binaries, enum coverage coverage,
		       size_t count)
{
	const struct analysis *analysis = excerpts->view->analysis;
	struct assembly assembly = { .excerpts = excerpts };
	bool has_shown = false;

	EACH (run, &analysis->profile->runs)
		EACH (address, &(*run)->addresses)
			assembly.time += analysis->included[(*run)->index] ? (*address)->time : 0;
	EACH (recorded, &analysis->binaries)
		if ((*recorded)->path[0] == '/')
			add_binary(&assembly, binaries_open(binaries, *recorded), coverage);
	SORT(&assembly.routines, compare_routines);
	for (size_t i = 0; i < assembly.routines.count; i++) {
		const struct routine *routine = assembly.routines.items[i];

		if (coverage == COVER_ALL ||
		    (coverage == COVER_ASKED ?
			     routine->is_asked_for :
			     is_among_hottest(i, count, share_of(&assembly, routine->heat)))) {
			print_routine(&assembly, routine, coverage != COVER_HOTTEST);
			has_shown = true;
		}
	}
	table_clear(&assembly.by_symbol, free);
	table_clear(&assembly.by_address, free);
	CLEAR(&assembly.routines);
	return has_shown;
}
