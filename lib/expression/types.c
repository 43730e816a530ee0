/* What the debug info says of types. */
#include "lib/expression/values.h"

#include "lib/base/suggest.h"

#include <dwarf.h>

/* Debug info may have a circle in it. */
enum { DEEPEST_TYPE = 16 };

static uint64_t number_in(Dwarf_Die *die, unsigned name, uint64_t otherwise)
{
	Dwarf_Attribute attribute;
	Dwarf_Word number;

	return dwarf_formudata(dwarf_attr_integrate(die, name, &attribute), &number) == 0 ?
		       number :
		       otherwise;
}

struct type type_of(Dwarf_Die *holder)
{
	Dwarf_Attribute attribute;
	Dwarf_Die die;

	if (!dwarf_formref_die(dwarf_attr_integrate(holder, DW_AT_type, &attribute), &die) ||
	    dwarf_peel_type(&die, &die) != 0)
		return (struct type){ 0 };
	dwarf_formref_die(dwarf_attr(&die, DW_AT_signature, &attribute), &die);
	return (struct type){ .die = die };
}

static int tag_of(struct type type)
{
	return type.pointers ? DW_TAG_pointer_type : type.die.addr ? dwarf_tag(&type.die) : 0;
}

bool type_is_reference(struct type type)
{
	return tag_of(type) == DW_TAG_reference_type ||
	       tag_of(type) == DW_TAG_rvalue_reference_type;
}

bool type_is_pointer(struct type type)
{
	return tag_of(type) == DW_TAG_pointer_type || type_is_reference(type);
}

bool type_is_array(struct type type)
{
	return tag_of(type) == DW_TAG_array_type;
}

static bool has_members(struct type type)
{
	return tag_of(type) == DW_TAG_structure_type || tag_of(type) == DW_TAG_class_type ||
	       tag_of(type) == DW_TAG_union_type;
}

/* Those of an array that are not used up, and how many elements they hold. */
static unsigned dimensions_of(struct type type, uint64_t *elements)
{
	unsigned seen = 0;
	Dwarf_Die range;

	*elements = 1;
	for (int end = dwarf_child(&type.die, &range); !end; end = dwarf_siblingof(&range, &range))
		if (seen++ >= type.indexed)
			*elements *=
				number_in(&range, DW_AT_count,
					  number_in(&range, DW_AT_upper_bound, UINT64_MAX) + 1);
	return seen - type.indexed;
}

struct type type_target(struct type type)
{
	if (type.pointers)
		type.pointers--;
	else if (type_is_array(type) && dimensions_of(type, &(uint64_t){ 0 }) > 1)
		type.indexed++;
	else
		return type.die.addr ? type_of(&type.die) : (struct type){ 0 };
	return type;
}

uint64_t type_size(struct type type)
{
	uint64_t elements = 1;
	Dwarf_Word size;

	if (type_is_pointer(type) || !type.die.addr)
		return type.is_short && !type.pointers ? sizeof(uint32_t) : sizeof(uint64_t);
	if (type_is_array(type)) {
		dimensions_of(type, &elements);
		type = type_of(&type.die);
	}
	return type.die.addr && dwarf_aggregate_size(&type.die, &size) == 0 ? elements * size : 0;
}

static bool is_field(Dwarf_Die *die)
{
	return (dwarf_tag(die) == DW_TAG_member && !dwarf_hasattr(die, DW_AT_declaration)) ||
	       dwarf_tag(die) == DW_TAG_inheritance;
}

/* As std::atomic and Rust's newtypes are. */
static bool unwrap(struct type *type)
{
	Dwarf_Die field;

	for (int end = dwarf_child(&type->die, &field); !end;
	     end = dwarf_siblingof(&field, &field)) {
		if (is_field(&field) && !dwarf_hasattr(&field, DW_AT_bit_size) &&
		    type_size(type_of(&field)) == type_size(*type)) {
			*type = type_of(&field);
			return true;
		}
	}
	return false;
}

struct error *type_as_integer(struct type type, const char *name, struct type *integer)
{
	for (int depth = 0; depth < DEEPEST_TYPE && has_members(type) && unwrap(&type);)
		depth++;
	if (tag_of(type) == DW_TAG_enumeration_type && type_of(&type.die).die.addr)
		type = type_of(&type.die);
	*integer = type;
	if (type_is_pointer(type) || !type.die.addr)
		return NULL;

	const uint64_t encoding = number_in(&type.die, DW_AT_encoding, DW_ATE_signed);
	const bool is_number =
		tag_of(type) == DW_TAG_base_type || tag_of(type) == DW_TAG_enumeration_type;

	integer->is_unsigned = encoding != DW_ATE_signed && encoding != DW_ATE_signed_char;
	if (is_number && encoding != DW_ATE_float && encoding != DW_ATE_complex_float &&
	    type_size(type) - 1 < sizeof(uint64_t))
		return NULL;
	return error_advise(error_new("%s is no integer of up to 64 bits, nor a pointer", name),
			    is_number ? "Use another variable." : "Name one of its members.");
}

static void enter_field(struct value *value, Dwarf_Die *field)
{
	const uint64_t bits = number_in(field, DW_AT_bit_size, 0);
	uint64_t bit = number_in(field, DW_AT_data_bit_offset,
				 8 * number_in(field, DW_AT_data_member_location, 0));

	value->type = type_of(field);
	/* Before DWARF 4, a bit field is counted from the top of its word. */
	if (dwarf_hasattr(field, DW_AT_bit_offset))
		bit += 8 * number_in(field, DW_AT_byte_size, type_size(value->type)) -
		       number_in(field, DW_AT_bit_offset, 0) - bits;
	value->offset += bit / 8;
	value->first_bit = bit % 8;
	value->bits = bits;
}

/* Also offers the names that it passes. */
static bool take_member(struct value *value, struct suggestions *names, int depth)
{
	Dwarf_Die field;

	if (!has_members(value->type) || depth > DEEPEST_TYPE)
		return false;
	for (int end = dwarf_child(&value->type.die, &field); !end;
	     end = dwarf_siblingof(&field, &field)) {
		const char *name = dwarf_diename(&field);
		Dwarf_Attribute place;
		struct value inner = *value;

		/* A virtual base lies where only the object can tell. */
		if (!is_field(&field) || (dwarf_attr(&field, DW_AT_data_member_location, &place) &&
					  dwarf_formudata(&place, &(Dwarf_Word){ 0 }) != 0))
			continue;
		enter_field(&inner, &field);
		if (name)
			suggestions_offer(names, name_of(name));
		if (name ? strcmp(name, names->wanted) == 0 :
			   take_member(&inner, names, depth + 1)) {
			*value = inner;
			return true;
		}
	}
	return false;
}

bool value_take_member(struct value *value, const char *name)
{
	if (!take_member(value, &(struct suggestions){ .wanted = name }, 0))
		return false;
	value->name = name;
	return true;
}

struct error *value_explain_no_member(const struct value *value, const char *name)
{
	struct suggestions suggestions = { .wanted = name };
	struct value copy = *value;

	if (has_members(copy.type) && dwarf_hasattr(&copy.type.die, DW_AT_declaration))
		return error_advise(error_new("the type of %s is only declared here", value->name),
				    "Choose a place in a file that uses its members.");
	take_member(&copy, &suggestions, 0);
	return error_advise(suggestions_advise(&suggestions,
					       error_new("%s has no member %s", value->name, name)),
			    "In GDB, `ptype` lists them.");
}
