/* Compilation units, and their line tables. */
#include "lib/symbols/internal.h"

#include "lib/base/table.h"
#include "lib/base/text.h"
#include "lib/symbols/go_tables.h"
#include "lib/symbols/package.h"

#include <dwarf.h>

static void add_unit(struct module *module, Dwarf_Die *die)
{
	const size_t spans_before = module->unit_spans.count;
	Dwarf_Addr base, begin, end;
	Dwarf_Attribute attribute;

	/* Code that the linker dropped is left at address 0. */
	for (ptrdiff_t at = 0; (at = dwarf_ranges(die, at, &base, &begin, &end)) > 0;)
		if (begin > 1 && begin < end)
			PUSH(&module->unit_spans,
			     (struct unit_span){ { begin, end }, module->units.count });
	if (module->unit_spans.count > spans_before)
		PUSH(&module->units, (struct unit){ module, .die = *die,
						    .folder = dwarf_formstring(dwarf_attr(
							    die, DW_AT_comp_dir, &attribute)) });
}

void module_note_trouble(struct module *module, const char *remedy, const char *format, ...)
{
	va_list arguments;

	if (module->debug_trouble)
		return;
	va_start(arguments, format);

	AUTO_FREE char *reason = text_vformat(format, arguments);
	AUTO_FREE char *whole =
		text_format("%s has no usable debug info: %s", module->path, reason);

	va_end(arguments);
	module->debug_trouble = name_of(whole);
	module->debug_remedy = remedy;
}

/* libdw takes a section that it cannot unpack for one that is not there. `reason` may be NULL. */
static void note_unreadable(struct module *module, const char *reason)
{
	GElf_Shdr header;
	Elf_Scn *section = find_section_ending(module->elf, "debug_info", &header);

	if (section && (header.sh_flags & SHF_COMPRESSED) && elf_compress(section, 0, 0) < 0)
		module_note_trouble(
			module,
			"This libdw may be too old for zstd. Build with -gz=zlib, or run objcopy --decompress-debug-sections.",
			"libdw cannot unpack it (%s)", elf_errmsg(-1));
	else if (section && reason)
		module_note_trouble(module, "Build it again, perhaps with -gdwarf-4.",
				    "libdw says \"%s\"", reason);
}

/* BOLT keeps the old code, and by default the debug info goes on describing that. */
static void drop_if_moved(struct module *module)
{
	GElf_Shdr header;
	const Elf_Data *note =
		elf_rawdata(find_section_ending(module->elf, ".note.bolt_info", &header), NULL);

	if (!note || !note->d_buf ||
	    memmem(note->d_buf, note->d_size, "update-debug-sections",
		   strlen("update-debug-sections")))
		return;
	module_note_trouble(module, "Run llvm-bolt with -update-debug-sections.",
			    "BOLT has moved the code that it describes");
	CLEAR(&module->units);
	CLEAR(&module->unit_spans);
}

void module_list_units(struct module *module)
{
	Dwarf_Addr bias;
	Dwarf_CU *unit = NULL;
	Dwarf_Die die;
	uint8_t type;

	if (module->has_unit_list)
		return;
	module->has_unit_list = true;

	go_list_units(module);

	/* Go's debug info is large and packed, and its tables say the same. */
	const bool may_have_c = module->units.count == 0 || go_function_named(module, "_cgo_panic");
	/* .debug_aranges would be quicker, but Clang leaves it out. */
	Dwarf *dwarf = may_have_c ? dwfl_module_getdwarf(module->handle, &bias) : NULL;

	if (may_have_c)
		note_unreadable(module, dwarf ? NULL : dwfl_errmsg(-1));
	while (dwarf && dwarf_get_units(dwarf, unit, &unit, NULL, &type, &die, NULL) == 0)
		if ((type == DW_UT_compile || type == DW_UT_skeleton) &&
		    !(go_code(module).end && dwarf_srclang(&die) == DW_LANG_Go))
			add_unit(module, &die);
	SORT(&module->unit_spans, compare_addresses);
	drop_if_moved(module);
}

struct error *module_debug_trouble(struct module *module)
{
	module_list_units(module);
	return module->debug_trouble ? error_advise(error_new("%s", module->debug_trouble), "%s",
						    module->debug_remedy) :
				       NULL;
}

void module_look_for_trouble(struct module *module)
{
	enum { ENOUGH = 20 };
	uint8_t type = 0;

	module_list_units(module);
	for (size_t i = 0; i < module->units.count && i < ENOUGH; i++)
		if (dwarf_cu_info(module->units.items[i].die.cu, NULL, &type, NULL, NULL, NULL,
				  NULL, NULL) == 0 &&
		    type == DW_UT_skeleton)
			unit_read_scopes(&module->units.items[i]);
}

bool module_has_debug_info(struct module *module)
{
	module_list_units(module);
	return module->units.count > 0;
}

const char *module_build_folder(struct module *module)
{
	return module_has_debug_info(module) ? module->units.items[0].folder : NULL;
}

struct unit *module_unit_at(struct module *module, uint64_t address)
{
	module_list_units(module);

	const struct unit_span *found = FIND_HOLDER(&module->unit_spans, address);

	return found ? &module->units.items[found->unit] : NULL;
}

void unit_clear(struct unit *unit)
{
	package_close_unit(unit->packed);
	CLEAR(&unit->rows);
	CLEAR(&unit->scopes);
	CLEAR(&unit->spans);
	CLEAR(&unit->by_line);
	CLEAR(&unit->by_function);
	table_clear(&unit->paths, NULL);
}

const char *unit_path(struct unit *unit, const char *file)
{
	const char *known = table_get(&unit->paths, KEY(file), 0);

	if (known || !file)
		return known;

	/* libdw has already joined some names to the folder, even to a relative one. */
	const bool is_whole =
		file[0] == '/' || !unit->folder ||
		(starts_with(file, unit->folder) && file[strlen(unit->folder)] == '/');
	AUTO_FREE char *path =
		is_whole ? copy_string(file) : text_format("%s/%s", unit->folder, file);

	path_tidy(path);
	table_set(&unit->paths, KEY(file), 0, name_of(path));
	return name_of(path);
}

static struct row read_row(struct unit *unit, Dwarf_Line *line)
{
	const char *file = dwarf_linesrc(line, NULL, NULL);
	struct row row = { 0 };
	bool ends = false;

	dwarf_lineaddr(line, &row.address);
	dwarf_lineendsequence(line, &ends);
	if (ends || !file)
		return row;
	dwarf_lineno(line, &row.line);
	dwarf_linebeginstatement(line, &row.is_statement);
	row.file = unit_path(unit, file);
	return row;
}

void unit_read_rows(struct unit *unit)
{
	Dwarf_Lines *lines;
	size_t count;

	if (unit->has_rows)
		return;
	unit->has_rows = true;
	if (unit->go_function_count)
		go_read_rows(unit);
	if (unit->go_function_count || dwarf_getsrclines(&unit->die, &lines, &count) != 0)
		return;
	for (size_t i = 0; i < count; i++) {
		const struct row row = read_row(unit, dwarf_onesrcline(lines, i));

		/* Line 0 is code that the compiler made up: it joins the line before. */
		if (!row.file || row.line > 0)
			PUSH(&unit->rows, row);
	}
}

const struct row *unit_row_at(struct unit *unit, uint64_t address)
{
	unit_read_rows(unit);

	const size_t count = COUNT_UP_TO(&unit->rows, address);

	return count && unit->rows.items[count - 1].file ? &unit->rows.items[count - 1] : NULL;
}
