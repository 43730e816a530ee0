/* Tells whether a function's arguments can be read at its entry. */
#include "lib/expression/values.h"

#include "lib/arch/architecture.h"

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

bool is_before_prologue(struct viewpoint viewpoint)
{
	struct unit *unit = module_unit_at(viewpoint.module, viewpoint.address);
	const int index = unit ? unit_scope_at(unit, viewpoint.address) : NO_SCOPE;
	struct scope *scope = index == NO_SCOPE ? NULL : &unit->scopes.items[index];

	return scope && scope->kind == SCOPE_FUNCTION && scope->entry == viewpoint.address &&
	       stores_arguments(&scope->die);
}

/* Else it might be passed less often than the entry. */
static bool runs_straight_to(struct viewpoint viewpoint, uint64_t end)
{
	const struct code_bytes code = module_code_at(viewpoint.module, viewpoint.address);
	const struct architecture *architecture = architecture_of(viewpoint.module);
	struct instruction instruction;

	for (uint64_t at = viewpoint.address; at < end; at = instruction.end)
		if (!architecture || !architecture->decode(code, at, &instruction) ||
		    (instruction.flow != FLOW_ON && instruction.flow != FLOW_CALL))
			return false;
	return true;
}

/* Clang tells where the arguments are only from there on. */
static struct viewpoint past_landing(struct viewpoint viewpoint)
{
	const struct architecture *architecture = architecture_of(viewpoint.module);
	struct instruction first;

	if (architecture &&
	    architecture->decode(module_code_at(viewpoint.module, viewpoint.address),
				 viewpoint.address, &first) &&
	    first.is_landing)
		viewpoint.address = first.end;
	return viewpoint;
}

struct viewpoint viewpoint_past_prologue(struct viewpoint viewpoint)
{
	struct unit *unit = module_unit_at(viewpoint.module, viewpoint.address);

	if (!is_before_prologue(viewpoint))
		return past_landing(viewpoint);
	unit_read_rows(unit);

	size_t next = COUNT_UP_TO(&unit->rows, viewpoint.address);

	while (next < unit->rows.count && unit->rows.items[next].file &&
	       !unit->rows.items[next].is_statement)
		next++;
	if (next < unit->rows.count && unit->rows.items[next].file &&
	    runs_straight_to(viewpoint, unit->rows.items[next].address))
		viewpoint.address = unit->rows.items[next].address;
	return viewpoint;
}
