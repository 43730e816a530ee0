/* The functions, inlined calls and blocks of a compilation unit. */
#include "lib/symbols/internal.h"

#include "lib/base/table.h"
#include "lib/symbols/go_tables.h"
#include "lib/symbols/package.h"

#include <dwarf.h>

enum { DEEPEST_NESTING = 512 };

static Dwarf_Word read_number(Dwarf_Attribute *attribute)
{
	Dwarf_Word number;

	return dwarf_formudata(attribute, &number) == 0 ? number : 0;
}

static const char *read_string(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;

	return dwarf_formstring(dwarf_attr_integrate(die, name, &attribute));
}

/* A file index counts in the unit that holds the attribute, which LTO and dwz
 * make another one. libdw's dwarf_decl_file() rejects DWARF 5's index 0. */
static const char *read_file(struct unit *unit, Dwarf_Attribute *attribute)
{
	AUTO(unit_clear) struct unit holder = { .folder = unit->folder };
	Dwarf_Attribute folder;
	Dwarf_Files *files;
	Dwarf_Half version;
	size_t count;

	if (!attribute ||
	    !dwarf_cu_die(unit->packed ? unit->die.cu : attribute->cu, &holder.die, &version, NULL,
			  NULL, NULL, NULL, NULL) ||
	    dwarf_getsrcfiles(&holder.die, &files, &count) != 0)
		return NULL;
	if (dwarf_attr(&holder.die, DW_AT_comp_dir, &folder))
		holder.folder = dwarf_formstring(&folder);

	const Dwarf_Word index = read_number(attribute);

	return index < count && (index || version >= 5) ?
		       unit_path(attribute->cu == unit->die.cu ? unit : &holder,
				 dwarf_filesrc(files, index, NULL, NULL)) :
		       NULL;
}

/* While scopes are being read, the function's spans are among the last. */
static bool is_in_function(const struct unit *unit, int scope, uint64_t address)
{
	while (unit->scopes.items[scope].parent != NO_SCOPE)
		scope = unit->scopes.items[scope].parent;
	for (size_t i = unit->spans.count; i-- && unit->spans.items[i].scope >= scope;)
		if (address >= unit->spans.items[i].span.begin &&
		    address < unit->spans.items[i].span.end)
			return true;
	return false;
}

/* Returns the new scope, or `parent` if the entry has no code. */
/* BOLT leaves an entry in the old code. The range that begins most like that code is its new place.
 */
static uint64_t follow_moved_entry(const struct unit *unit, const span_list *spans, uint64_t entry)
{
	const struct code_bytes old = module_code_at(unit->module, entry);
	uint64_t best = 0;
	size_t longest = 0;

	EACH (span, spans) {
		const struct code_bytes new = module_code_at(unit->module, span->begin);
		size_t same = 0;

		while (entry + same < old.address + old.size &&
		       span->begin + same <
				       new.address +
					       new.size &&old.bytes[entry + same - old.address] ==
			       new.bytes[span->begin + same - new.address])
			same++;
		if (same > longest) {
			longest = same;
			best = span->begin;
		}
	}
	return best;
}

static int add_scope(struct unit *unit, Dwarf_Die *die, enum scope_kind kind, int parent)
{
	const int index = (int)unit->scopes.count;
	const bool is_nested = kind != SCOPE_FUNCTION && parent != NO_SCOPE;
	struct scope scope = {
		.die = *die,
		.kind = kind,
		.parent = is_nested ? parent : NO_SCOPE,
		.depth = is_nested ? unit->scopes.items[parent].depth + 1 : 0,
	};
	AUTO_FREE span_list spans = { 0 };
	Dwarf_Attribute attribute;

	if (kind != SCOPE_FUNCTION && !is_nested)
		return parent;
	unit_add_spans(unit, die, &spans);
	EACH (span, &spans) {
		if (span->begin <= 1 || span->begin >= span->end)
			continue;
		PUSH(&unit->spans, (struct scope_span){ *span, index, scope.depth });
		scope.entry = scope.entry ?: span->begin;
	}
	if (!scope.entry)
		return kind == SCOPE_FUNCTION ? NO_SCOPE : parent;
	if (kind == SCOPE_INLINED) {
		const uint64_t entry =
			unit_address(unit, dwarf_attr(die, DW_AT_entry_pc, &attribute));

		/* Its first range may be code that was hoisted out of a loop. */
		if (entry > 1)
			scope.entry = is_in_function(unit, parent, entry)     ? entry :
				      follow_moved_entry(unit, &spans, entry) ?:
										scope.entry;
		scope.call_file = read_file(unit, dwarf_attr(die, DW_AT_call_file, &attribute));
		scope.call_line = (int)read_number(dwarf_attr(die, DW_AT_call_line, &attribute));
	}
	PUSH(&unit->scopes, scope);
	return index;
}

static void walk(struct unit *unit, Dwarf_Die *holder, int parent, int nesting)
{
	Dwarf_Die die;

	if (nesting > DEEPEST_NESTING || dwarf_child(holder, &die) != 0)
		return;
	do {
		switch (dwarf_tag(&die)) {
		case DW_TAG_subprogram:
			walk(unit, &die, add_scope(unit, &die, SCOPE_FUNCTION, parent),
			     nesting + 1);
			break;
		case DW_TAG_inlined_subroutine:
			walk(unit, &die, add_scope(unit, &die, SCOPE_INLINED, parent), nesting + 1);
			break;
		case DW_TAG_lexical_block:
			walk(unit, &die, add_scope(unit, &die, SCOPE_BLOCK, parent), nesting + 1);
			break;
		case DW_TAG_module:
		case DW_TAG_namespace:
		case DW_TAG_class_type:
		case DW_TAG_structure_type:
		case DW_TAG_union_type:
			walk(unit, &die, parent, nesting + 1);
			break;
		default:
			break;
		}
	} while (dwarf_siblingof(&die, &die) == 0);
}

static int compare_spans(const void *a, const void *b)
{
	const struct scope_span *first = a, *second = b;

	return compare_addresses(a, b) ?: ORDER(first->depth, second->depth);
}

void unit_read_scopes(struct unit *unit)
{
	Dwarf_Die split = { 0 };
	uint8_t type = 0;

	if (unit->has_scopes)
		return;
	unit->has_scopes = true;
	dwarf_cu_info(unit->die.cu, NULL, &type, NULL, &split, NULL, NULL, NULL);
	if (type == DW_UT_skeleton && !split.addr && !package_open_unit(unit, &split))
		module_note_trouble(
			unit->module,
			"Put it back, or a package from dwp beside the program, or build without -gsplit-dwarf.",
			"its split debug info, such as %s, is missing, compressed or of another build",
			read_string(&unit->die, DW_AT_dwo_name)		    ?:
				read_string(&unit->die, DW_AT_GNU_dwo_name) ?:
									      "a .dwo file");
	if (unit->go_function_count)
		go_read_scopes(unit);
	else
		walk(unit, type == DW_UT_skeleton && split.addr ? &split : &unit->die, NO_SCOPE, 0);
	SORT(&unit->spans, compare_spans);
}

int unit_scope_at(struct unit *unit, uint64_t address)
{
	unit_read_scopes(unit);
	for (size_t i = COUNT_UP_TO(&unit->spans, address); i--;) {
		const struct scope_span *span = &unit->spans.items[i];

		if (address < span->span.end)
			return span->scope;
		if (span->depth == 0)
			break;
	}
	return NO_SCOPE;
}

const char *unit_unmangled_name(struct unit *unit, int index)
{
	Dwarf_Die *die = &unit->scopes.items[index].die;
	const char *linked = read_string(die, DW_AT_linkage_name);

	/* Such a name was chosen by an asm label, and is the one that we show. */
	return linked && linked[0] == '_' && linked[1] != 'Z' && linked[1] != 'R' ? "" :
	       read_string(die, DW_AT_name)					  ?:
										    "";
}

const char *unit_mangled_name(struct unit *unit, int index)
{
	Dwarf_Die *die = &unit->scopes.items[index].die;

	return read_string(die, DW_AT_linkage_name) ?: read_string(die, DW_AT_MIPS_linkage_name);
}

/* GCC gives that part the coroutine's own name, and its frame as the one parameter. */
bool unit_resumes_coroutine(struct unit *unit, int index)
{
	Dwarf_Die *die = &unit->scopes.items[index].die, origin, parameter;
	Dwarf_Attribute attribute;

	die = dwarf_formref_die(dwarf_attr(die, DW_AT_abstract_origin, &attribute), &origin) ?: die;
	return dwarf_hasattr(die, DW_AT_artificial) && dwarf_child(die, &parameter) == 0 &&
	       strcmp(read_string(&parameter, DW_AT_name) ?: "", "frame_ptr") == 0;
}

const struct function *unit_function(struct unit *unit, int index)
{
	struct scope *scope = &unit->scopes.items[index];
	struct function *function = &scope->function;
	Dwarf_Attribute attribute;

	if (function->name)
		return function;

	/* Only the mangled name tells the namespace and the class. */
	const char *mangled = unit_mangled_name(unit, index);
	const char *plain = read_string(&scope->die, DW_AT_name);

	if (mangled && *mangled && (!plain || mangled[0] == '_'))
		function->name = readable_name(mangled);
	else if (plain && strstr(plain, "._omp_fn."))
		function->name = readable_name(plain);
	else
		function->name = name_of(plain ?: "?");
	function->file =
		read_file(unit, dwarf_attr_integrate(&scope->die, DW_AT_decl_file, &attribute));
	function->line =
		(int)read_number(dwarf_attr_integrate(&scope->die, DW_AT_decl_line, &attribute));
	if (!function->file || !function->line) {
		const struct row *row = unit_row_at(unit, scope->entry);

		function->file = row ? row->file : NULL;
		function->line = row ? row->line : 0;
	}
	return function;
}
