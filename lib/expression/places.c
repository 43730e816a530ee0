/* Turns the debug info's account of where a variable lies into the runtime's operations. */
#include "lib/expression/values.h"

#include "lib/arch/registers.h"
#include "lib/symbols/package.h"

#include <dwarf.h>
#include <sys/param.h>

/* One piece of a location, or all of it. */
struct place {
	Dwarf_Attribute *attribute; /* that it is from, or NULL */
	const struct unit *unit;
	Dwarf_Op *steps;
	size_t count;
	uint64_t offset; /* of the value within it */
};

static struct error *optimised_out(const struct value *value)
{
	return error_advise(error_new("%s is optimised out there", value->name),
			    "Choose a line that uses it, or the function's name for an argument.");
}

static bool emit_register(const struct compiler *compiler, uint64_t dwarf_number)
{
	const int number = register_of_dwarf(dwarf_number);

	emit(compiler, COZ_OP_REG, number);
	return number >= 0;
}

static bool emit_offset(const struct compiler *compiler, uint64_t offset)
{
	if (offset) {
		emit(compiler, COZ_OP_CONST, offset);
		emit(compiler, COZ_OP_ADD, 0);
	}
	return true;
}

static bool emit_steps(const struct compiler *compiler, struct place place);

static bool emit_frame_address(const struct compiler *compiler)
{
	Dwfl_Module *module = compiler->viewpoint.module->handle;
	Dwarf_CFI *(*const sources[])(Dwfl_Module *, Dwarf_Addr *) = { dwfl_module_eh_cfi,
								       dwfl_module_dwarf_cfi };

	for (size_t i = 0; i < COUNT_OF(sources); i++) {
		AUTO_FREE Dwarf_Frame *frame = NULL;
		Dwarf_Addr bias = 0;
		Dwarf_CFI *table = sources[i](module, &bias);
		struct place place = { 0 };

		if (dwarf_cfi_addrframe(table, compiler->viewpoint.address - bias, &frame) == 0 &&
		    dwarf_frame_cfa(frame, &place.steps, &place.count) == 0)
			return emit_steps(compiler, place);
	}
	return false;
}

static bool read_place(const struct compiler *compiler, struct place *place)
{
	return dwarf_getlocation_addr(place->attribute, compiler->viewpoint.address, &place->steps,
				      &place->count, 1) > 0 &&
	       place->count;
}

static bool emit_frame_base(const struct compiler *compiler)
{
	int index = compiler->scope;
	Dwarf_Attribute attribute;

	if (index == NO_SCOPE)
		return false;
	while (compiler->unit->scopes.items[index].parent != NO_SCOPE)
		index = compiler->unit->scopes.items[index].parent;

	struct place base = { .attribute = dwarf_attr(&compiler->unit->scopes.items[index].die,
						      DW_AT_frame_base, &attribute) };

	if (!read_place(compiler, &base))
		return false;
	base.attribute = NULL;
	return emit_steps(compiler, base);
}

static bool emit_plain(const struct compiler *compiler, const Dwarf_Op *step)
{
	static const struct {
		uint8_t atom;
		enum coz_operation_code code;
	} plain[] = {
		{ DW_OP_plus, COZ_OP_ADD },	   { DW_OP_minus, COZ_OP_SUB },
		{ DW_OP_mul, COZ_OP_MUL },	   { DW_OP_div, COZ_OP_DIV_SIGNED },
		{ DW_OP_and, COZ_OP_BIT_AND },	   { DW_OP_or, COZ_OP_BIT_OR },
		{ DW_OP_xor, COZ_OP_BIT_XOR },	   { DW_OP_not, COZ_OP_BIT_NOT },
		{ DW_OP_shl, COZ_OP_LSH },	   { DW_OP_shr, COZ_OP_RSH_UNSIGNED },
		{ DW_OP_shra, COZ_OP_RSH_SIGNED }, { DW_OP_eq, COZ_OP_EQUAL },
		{ DW_OP_dup, COZ_OP_DUP },	   { DW_OP_drop, COZ_OP_POP },
		{ DW_OP_swap, COZ_OP_SWAP },
	};

	for (size_t i = 0; i < COUNT_OF(plain); i++) {
		if (plain[i].atom == step->atom) {
			emit(compiler, plain[i].code, 0);
			return true;
		}
	}
	return false;
}

/* The executable may have its own copy of a library's variable, which is then the live one. */
static bool emit_global(const struct compiler *compiler, uint64_t address)
{
	const uint64_t entry = address ? module_entry_for(compiler->viewpoint.module, address) : 0;

	emit(compiler, COZ_OP_MODULE_ADDRESS, entry ?: address);
	if (entry)
		emit(compiler, COZ_OP_REF, sizeof entry);
	return address;
}

static bool emit_indexed_address(const struct compiler *compiler, struct place place,
				 Dwarf_Op *step)
{
	Dwarf_Attribute entry;
	const uint64_t address =
		place.attribute && dwarf_getlocation_attr(place.attribute, step, &entry) == 0 ?
			unit_address(place.unit, &entry) :
			0;

	return emit_global(compiler, address);
}

static bool emit_step(const struct compiler *compiler, struct place place, Dwarf_Op *step)
{
	switch (step->atom) {
	case DW_OP_addr:
		return emit_global(compiler, step->number);
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
		return emit_indexed_address(compiler, place, step);
	case DW_OP_lit0 ... DW_OP_lit31:
		emit(compiler, COZ_OP_CONST, step->atom - DW_OP_lit0);
		return true;
	case DW_OP_const1u ... DW_OP_consts:
		emit(compiler, COZ_OP_CONST, step->number);
		return true;
	case DW_OP_reg0 ... DW_OP_reg31:
		return emit_register(compiler, step->atom - DW_OP_reg0);
	case DW_OP_breg0 ... DW_OP_breg31:
		return emit_register(compiler, step->atom - DW_OP_breg0) &&
		       emit_offset(compiler, step->number);
	case DW_OP_bregx:
		return emit_register(compiler, step->number) &&
		       emit_offset(compiler, step->number2);
	case DW_OP_fbreg:
		return place.attribute && emit_frame_base(compiler) &&
		       emit_offset(compiler, step->number);
	case DW_OP_call_frame_cfa:
		return emit_frame_address(compiler);
	case DW_OP_plus_uconst:
		return emit_offset(compiler, step->number);
	case DW_OP_deref:
	case DW_OP_deref_size:
		emit(compiler, COZ_OP_REF,
		     step->atom == DW_OP_deref ? sizeof(uint64_t) : step->number);
		return true;
	case DW_OP_stack_value:
		return true;
	default:
		return emit_plain(compiler, step);
	}
}

static bool emit_steps(const struct compiler *compiler, struct place place)
{
	for (size_t i = 0; i < place.count; i++)
		if (!emit_step(compiler, place, &place.steps[i]))
			return false;
	return place.count;
}

/* Narrows it to the piece that holds those bytes. */
static bool choose_piece(struct place *place, uint64_t size)
{
	for (size_t at = 0; at < place->count; at++) {
		const Dwarf_Op *step = &place->steps[at];

		if (step->atom != DW_OP_piece)
			continue;
		if (place->offset < step->number) {
			place->count = at;
			return at && place->offset + size <= step->number;
		}
		place->offset -= step->number;
		place->steps += at + 1;
		place->count -= at + 1;
		return place->count && choose_piece(place, size);
	}
	return true;
}

/* Else the steps give its address. */
static bool gives_value(struct place place)
{
	const uint8_t last = place.steps[place.count - 1].atom;

	return last == DW_OP_stack_value || (last >= DW_OP_reg0 && last <= DW_OP_reg31);
}

static bool is_thread_local(struct place place)
{
	const uint8_t last = place.steps[place.count - 1].atom;

	return last == DW_OP_form_tls_address || last == DW_OP_GNU_push_tls_address;
}

/* Leaves the value on the stack or in memory. */
static struct error *emit_variable(const struct compiler *compiler, struct value *value,
				   uint64_t size)
{
	Dwarf_Attribute attribute;
	Dwarf_Sword constant;

	if (dwarf_formudata(dwarf_attr_integrate(&value->variable, DW_AT_const_value, &attribute),
			    (Dwarf_Word *)&constant) == 0) {
		emit(compiler, COZ_OP_CONST, constant);
		value->standing = VALUE_ON_STACK;
		return NULL;
	}

	struct place place = { dwarf_attr_integrate(&value->variable, DW_AT_location, &attribute),
			       value->unit, .offset = value->offset };

	if (!read_place(compiler, &place) || !choose_piece(&place, size))
		return optimised_out(value);
	if (is_thread_local(place))
		return error_advise(error_new("%s is thread-local", value->name),
				    "Use an argument, a local or a plain global.");
	if (place.steps->atom == DW_OP_fbreg && is_before_prologue(compiler->viewpoint))
		return error_advise(
			error_new("%s is in its place only after the function's prologue",
				  value->name),
			"Name a line of the function's body, or use no register.");
	if (!emit_steps(compiler, place))
		return optimised_out(value);
	value->standing = gives_value(place) ? VALUE_ON_STACK : VALUE_IN_MEMORY;
	value->offset = place.offset;
	return NULL;
}

struct error *emit_address(const struct compiler *compiler, struct value *value)
{
	if (value->standing == VALUE_IN_VARIABLE)
		TRY(emit_variable(compiler, value, type_size(value->type)));
	if (value->standing != VALUE_IN_MEMORY || value->bits)
		return error_advise(error_new("%s has no address there", value->name),
				    "Use its value, or choose another line.");
	emit_offset(compiler, value->offset);
	value->offset = 0;
	return NULL;
}

struct error *emit_bytes(const struct compiler *compiler, struct value *value, uint64_t size)
{
	if (value->standing == VALUE_IN_VARIABLE)
		TRY(emit_variable(compiler, value, size));
	if (size > sizeof(uint64_t) ||
	    (value->standing == VALUE_ON_STACK && value->offset + size > sizeof(uint64_t)))
		return optimised_out(value);
	if (value->standing == VALUE_IN_MEMORY) {
		emit_offset(compiler, value->offset);
		while (!powerof2(size))
			size++;
		emit(compiler, COZ_OP_REF, size);
	} else if (value->offset) {
		emit(compiler, COZ_OP_CONST, 8 * value->offset);
		emit(compiler, COZ_OP_RSH_UNSIGNED, 0);
	}
	value->standing = VALUE_ON_STACK;
	value->offset = 0;
	return NULL;
}
