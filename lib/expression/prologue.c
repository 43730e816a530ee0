/* Tells whether a function's arguments can be read at its entry. */
#include "lib/expression/values.h"

#include <dwarf.h>

/* NULL if it has several steps, or differs from address to address. */
static const Dwarf_Op *sole_step(Dwarf_Die *die, unsigned name)
{
	Dwarf_Attribute attribute;
	Dwarf_Op *steps;
	size_t count;

	return dwarf_getlocation(dwarf_attr(die, name, &attribute), &steps, &count) == 0 &&
			       count == 1 ?
		       steps :
		       NULL;
}

/* Only what the caller has pushed lies above the frame's address from the start. */
static bool stores_arguments(Dwarf_Die *function)
{
	const Dwarf_Op *base = sole_step(function, DW_AT_frame_base);
	Dwarf_Die child;

	for (int end = dwarf_child(function, &child); base && !end;
	     end = dwarf_siblingof(&child, &child)) {
		const Dwarf_Op *step = dwarf_tag(&child) == DW_TAG_formal_parameter ?
					       sole_step(&child, DW_AT_location) :
					       NULL;

		if (step && step->atom == DW_OP_fbreg &&
		    (base->atom != DW_OP_call_frame_cfa || (int64_t)step->number < 0))
			return true;
	}
	return false;
}

struct viewpoint viewpoint_past_prologue(struct viewpoint viewpoint)
{
	struct unit *unit = module_unit_at(viewpoint.module, viewpoint.address);
	const int index = unit ? unit_scope_at(unit, viewpoint.address) : NO_SCOPE;
	struct scope *scope = index == NO_SCOPE ? NULL : &unit->scopes.items[index];

	if (!scope || scope->kind != SCOPE_FUNCTION || scope->entry != viewpoint.address ||
	    !stores_arguments(&scope->die))
		return viewpoint;
	unit_read_rows(unit);
	for (size_t i = COUNT_UP_TO(&unit->rows, viewpoint.address);
	     i < unit->rows.count && unit->rows.items[i].file; i++) {
		if (unit->rows.items[i].is_statement) {
			viewpoint.address = unit->rows.items[i].address;
			break;
		}
	}
	return viewpoint;
}
