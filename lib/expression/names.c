/* Finds what a name means at an address: a local, a global or an enumerator. */
#include "lib/expression/values.h"

#include "lib/arch/registers.h"
#include "lib/base/suggest.h"
#include "lib/base/table.h"
#include "lib/base/text.h"

#include <dwarf.h>

enum { DEEPEST_NESTING = 32 };

/* How well an entry fits the name. From VISIBLE on, each character of its scope adds one. */
enum fit { NO_FIT, ELSEWHERE, VISIBLE };

struct hunt {
	const char *name, *last_word;	 /* the first has as many qualifiers as were typed */
	const char *function;		 /* the whole name of the one at the viewpoint */
	struct suggestions *suggestions; /* or NULL */
	struct unit *unit;		 /* that is being searched */
	struct value best;
	size_t fit;
	uint64_t scope;		       /* a hash of the path to `best` */
	bool is_ambiguous, is_defined; /* unless the second, `best` is empty or only declares it */
};

/* What a name in that scope, such as "::store", may be seen from. */
struct surroundings {
	const char *path;
	bool is_open; /* it is no class, and no scoped enumeration */
	int depth;
};

static size_t fit_of(const struct hunt *hunt, struct surroundings around)
{
	AUTO_FREE char *whole = text_format("%s::%s", around.path, hunt->last_word);
	AUTO_FREE char *wanted = text_format("::%s", hunt->name);
	AUTO_FREE char *function = text_format("::%s", hunt->function);

	if (!ends_with(whole, wanted))
		return NO_FIT;

	const size_t scope = strlen(whole) - strlen(wanted);

	if (strncmp(whole, function, scope + strlen("::")) == 0)
		return VISIBLE + scope;
	return around.is_open || hunt->name != hunt->last_word ? ELSEWHERE : NO_FIT;
}

static void consider(struct hunt *hunt, Dwarf_Die *die, struct surroundings around)
{
	Dwarf_Attribute attribute;
	const char *name =
		dwarf_formstring(dwarf_attr_integrate(die, DW_AT_name, &attribute)) ?: "";
	const size_t fit = strcmp(name, hunt->last_word) == 0 ? fit_of(hunt, around) : NO_FIT;
	const bool defines =
		!dwarf_hasattr(die, DW_AT_declaration) || dwarf_hasattr(die, DW_AT_const_value);

	if (hunt->suggestions && *name)
		suggestions_offer(hunt->suggestions, name_of(name));
	/* Another file's static is not what this one has declared. */
	if (!fit || fit < hunt->fit ||
	    (hunt->fit && hunt->best.unit != hunt->unit && !dwarf_hasattr(die, DW_AT_external)))
		return;

	const uint64_t scope = hash_data(around.path, strlen(around.path));

	hunt->is_ambiguous = fit == hunt->fit && (hunt->is_ambiguous || scope != hunt->scope);
	if (fit == hunt->fit && hunt->is_defined)
		return;
	hunt->best = (struct value){ VALUE_IN_VARIABLE, type_of(die), *die, hunt->unit,
				     .name = hunt->name };
	hunt->fit = fit;
	hunt->scope = scope;
	hunt->is_defined = defines;
}

static void take_definition(struct hunt *hunt, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die declaration;

	if (dwarf_formref_die(dwarf_attr(die, DW_AT_specification, &attribute), &declaration) &&
	    declaration.addr == hunt->best.variable.addr) {
		hunt->best.variable = *die;
		hunt->is_defined = true;
	}
}

static void search(struct hunt *hunt, Dwarf_Die *holder, struct surroundings around);

/* A plain enumeration and an unnamed namespace lend their names to what is around them. */
static void search_within(struct hunt *hunt, Dwarf_Die *die, struct surroundings around)
{
	const int tag = dwarf_tag(die);
	const char *name = dwarf_diename(die);
	AUTO_FREE char *path = text_format("%s::%s", around.path, name ?: "");

	around.depth++;
	if (!name || (tag == DW_TAG_enumeration_type && !dwarf_hasattr(die, DW_AT_enum_class)))
		search(hunt, die, around);
	if (name)
		search(hunt, die,
		       (struct surroundings){ path, tag == DW_TAG_namespace || tag == DW_TAG_module,
					      around.depth });
}

static void search(struct hunt *hunt, Dwarf_Die *holder, struct surroundings around)
{
	Dwarf_Die die;

	for (int end = around.depth > DEEPEST_NESTING || dwarf_child(holder, &die); !end;
	     end = dwarf_siblingof(&die, &die)) {
		const int tag = dwarf_tag(&die);

		if (tag == DW_TAG_variable && dwarf_hasattr(&die, DW_AT_specification))
			take_definition(hunt, &die);
		else if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter ||
			 tag == DW_TAG_enumerator ||
			 (tag == DW_TAG_member && dwarf_hasattr(&die, DW_AT_declaration)))
			consider(hunt, &die, around);
		else if (tag == DW_TAG_namespace || tag == DW_TAG_enumeration_type ||
			 tag == DW_TAG_module || tag == DW_TAG_class_type ||
			 tag == DW_TAG_structure_type)
			search_within(hunt, &die, around);
	}
}

static const struct surroundings outermost = { "", true, 0 };

/* From the innermost block to its function. A static may be only in a copy's original. */
static void search_locals(struct hunt *hunt, const struct compiler *compiler)
{
	for (int index = compiler->scope; index != NO_SCOPE;) {
		struct scope *scope = &compiler->unit->scopes.items[index];
		Dwarf_Attribute attribute;
		Dwarf_Die original;

		search(hunt, &scope->die, outermost);
		if (dwarf_formref_die(dwarf_attr(&scope->die, DW_AT_abstract_origin, &attribute),
				      &original))
			search(hunt, &original, outermost);
		index = scope->kind == SCOPE_BLOCK ? scope->parent : NO_SCOPE;
	}
}

static void search_unit(struct hunt *hunt, struct unit *unit)
{
	Dwarf_Die top = unit->die;

	unit_read_scopes(unit);
	/* Split debug info hangs from another entry than the unit's own. */
	if (unit->scopes.count)
		dwarf_diecu(&unit->scopes.items[0].die, &top, NULL, NULL);
	hunt->unit = unit;
	search(hunt, &top, outermost);
}

static void search_globals(struct hunt *hunt, const struct compiler *compiler)
{
	if (compiler->unit)
		search_unit(hunt, compiler->unit);
	if (hunt->is_defined)
		return;
	module_list_units(compiler->viewpoint.module);

	AUTO_FREE unit_list units =
		module_units_mentioning(compiler->viewpoint.module, hunt->last_word, false);

	EACH (unit, &units)
		if (!hunt->is_defined)
			search_unit(hunt, *unit);
}

const char *function_around(struct unit *unit, int scope)
{
	while (scope != NO_SCOPE && unit->scopes.items[scope].kind == SCOPE_BLOCK)
		scope = unit->scopes.items[scope].parent;
	return scope == NO_SCOPE ? "" : unit_function(unit, scope)->name;
}

static struct hunt hunt_for(const struct compiler *compiler, const char *name, bool is_local,
			    struct suggestions *suggestions)
{
	const char *last_colon = strrchr(name, ':');
	struct hunt hunt = { name, last_colon ? last_colon + 1 : name,
			     function_around(compiler->unit, compiler->scope), suggestions,
			     .unit = compiler->unit };

	search_locals(&hunt, compiler);
	if (!hunt.is_defined && !is_local)
		search_globals(&hunt, compiler);
	return hunt;
}

bool find_name(const struct compiler *compiler, const char *name, bool is_local,
	       struct value *value)
{
	const struct hunt hunt = hunt_for(compiler, name, is_local, NULL);

	*value = hunt.best;
	return hunt.is_defined && !hunt.is_ambiguous;
}

struct error *explain_no_name(const struct compiler *compiler, const char *name)
{
	struct suggestions suggestions = { .wanted = name };
	const struct hunt hunt = hunt_for(compiler, name, false, &suggestions);

	if (hunt.is_ambiguous)
		return error_advise(error_new("several namespaces have a %s", name),
				    "Write NAMESPACE::%s.", name);
	if (!compiler->unit)
		return error_advise(
			error_new("there is no debug info to tell what %s is", name),
			"Build it with -g, or name a register, such as $%s for a first argument.",
			register_of_argument(false));
	if (hunt.best.variable.addr)
		return error_advise(
			error_new("%s is defined in another binary, or without debug info", name),
			"Use a variable of this one.");
	return error_advise(
		suggestions_advise(&suggestions, error_new("there is no variable %s there", name)),
		"Name an argument, a local or a global. For a macro, write its value.");
}
