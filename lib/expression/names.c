/* Finds what a name means at an address: a local, a global or an enumerator. */
#include "lib/expression/values.h"

#include "lib/base/suggest.h"
#include "lib/base/text.h"

#include <dwarf.h>

enum { DEEPEST_NESTING = 32 };

struct hunt {
	const char *name; /* with as many of its qualifiers as were typed */
	struct suggestions suggestions;
	struct unit *unit; /* that is being searched */
	struct value best;
	bool is_defined; /* else `best` is empty, or only declares it */
};

static void consider(struct hunt *hunt, Dwarf_Die *die, const char *path)
{
	Dwarf_Attribute attribute;
	const char *name = dwarf_formstring(dwarf_attr_integrate(die, DW_AT_name, &attribute));
	AUTO_FREE char *whole = text_format("%s::%s", path, name ?: "");
	AUTO_FREE char *wanted = text_format("::%s", hunt->name);

	if (!name || hunt->is_defined)
		return;
	suggestions_offer(&hunt->suggestions, name_of(name));
	if (!ends_with(whole, wanted))
		return;
	hunt->best = (struct value){ VALUE_IN_VARIABLE, type_of(die), *die, hunt->unit,
				     .name = hunt->name };
	hunt->is_defined =
		!dwarf_hasattr(die, DW_AT_declaration) || dwarf_hasattr(die, DW_AT_const_value);
}

static bool defines_best(const struct hunt *hunt, Dwarf_Die *die)
{
	Dwarf_Attribute attribute;
	Dwarf_Die declaration;

	return dwarf_formref_die(dwarf_attr(die, DW_AT_specification, &attribute), &declaration) &&
	       declaration.addr == hunt->best.variable.addr;
}

static void search(struct hunt *hunt, Dwarf_Die *holder, const char *path, int depth)
{
	Dwarf_Die die;

	for (int end = depth > DEEPEST_NESTING || dwarf_child(holder, &die);
	     !end && !hunt->is_defined; end = dwarf_siblingof(&die, &die)) {
		const int tag = dwarf_tag(&die);

		if (defines_best(hunt, &die)) {
			hunt->best.variable = die;
			hunt->is_defined = true;
		} else if (tag == DW_TAG_variable || tag == DW_TAG_formal_parameter ||
			   tag == DW_TAG_enumerator ||
			   (tag == DW_TAG_member && dwarf_hasattr(&die, DW_AT_declaration))) {
			consider(hunt, &die, path);
		} else if (tag == DW_TAG_namespace || tag == DW_TAG_enumeration_type ||
			   tag == DW_TAG_module || tag == DW_TAG_class_type ||
			   tag == DW_TAG_structure_type) {
			AUTO_FREE char *inner =
				text_format("%s::%s", path, dwarf_diename(&die) ?: "");

			search(hunt, &die, inner, depth + 1);
		}
	}
}

/* From the innermost block to its function. A static may be only in a copy's original. */
static void search_locals(struct hunt *hunt, const struct compiler *compiler)
{
	for (int index = compiler->scope; index != NO_SCOPE;) {
		struct scope *scope = &compiler->unit->scopes.items[index];
		Dwarf_Attribute attribute;
		Dwarf_Die original;

		search(hunt, &scope->die, "", 0);
		if (dwarf_formref_die(dwarf_attr(&scope->die, DW_AT_abstract_origin, &attribute),
				      &original))
			search(hunt, &original, "", 0);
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
	search(hunt, &top, "", 0);
}

static void search_globals(struct hunt *hunt, const struct compiler *compiler)
{
	const char *last_colon = strrchr(hunt->name, ':');

	if (compiler->unit)
		search_unit(hunt, compiler->unit);
	if (hunt->is_defined)
		return;
	module_list_units(compiler->viewpoint.module);

	AUTO_FREE unit_list units = module_units_mentioning(
		compiler->viewpoint.module, last_colon ? last_colon + 1 : hunt->name, false);

	EACH (unit, &units)
		if (!hunt->is_defined)
			search_unit(hunt, *unit);
}

static struct hunt hunt_for(const struct compiler *compiler, const char *name, bool is_local)
{
	struct hunt hunt = { name, { .wanted = name }, .unit = compiler->unit };

	search_locals(&hunt, compiler);
	if (!hunt.is_defined && !is_local)
		search_globals(&hunt, compiler);
	return hunt;
}

bool find_name(const struct compiler *compiler, const char *name, bool is_local,
	       struct value *value)
{
	const struct hunt hunt = hunt_for(compiler, name, is_local);

	*value = hunt.best;
	return hunt.is_defined;
}

struct error *explain_no_name(const struct compiler *compiler, const char *name)
{
	const struct hunt hunt = hunt_for(compiler, name, false);

	if (!compiler->unit)
		return error_advise(
			error_new("there is no debug info to tell what %s is", name),
			"Build it with -g, or name a register, such as $rdi for a first argument.");
	if (hunt.best.variable.addr)
		return error_advise(
			error_new("%s is defined in another binary, or without debug info", name),
			"Use a variable of this one.");
	return error_advise(suggestions_advise(&hunt.suggestions,
					       error_new("there is no variable %s there", name)),
			    "Name an argument, a local or a global. For a macro, write its value.");
}
