#include "runtime/signal/cfi.h"

#include <dwarf.h>

enum rule_kind { SAME, UNDEFINED, AT_OFFSET, IS_OFFSET, IN_REGISTER, AT_RESULT, IS_RESULT };

/* For the last two kinds, `operand` is how far the expression lies past the
 * common program. That keeps a row small enough for a small signal stack. */
struct rule {
	uint8_t kind;
	int32_t operand;
};

struct row {
	struct rule rules[ARCH_REGISTERS];
	struct rule frame; /* IS_OFFSET from `frame_register`, or IS_RESULT */
	uint32_t frame_register;
};

enum { REMEMBERED = 2 };

struct machine {
	const struct frame_entry *entry;
	uintptr_t pc;
	struct row row, initial, remembered[REMEMBERED];
	int remembered_count;
};

static void set_rule(struct machine *machine, uint64_t number, enum rule_kind kind, int64_t operand)
{
	if (number < ARCH_REGISTERS)
		machine->row.rules[number] = (struct rule){ kind, (int32_t)operand };
}

static void restore_rule(struct machine *machine, uint64_t number)
{
	if (number < ARCH_REGISTERS)
		machine->row.rules[number] = machine->initial.rules[number];
}

static int32_t skip_expression(const struct machine *machine, struct cursor *program)
{
	const int32_t position = (int32_t)(program->at - machine->entry->common_program.at);

	cursor_take(program, cursor_uleb(program));
	return position;
}

static int64_t read_factored(const struct machine *machine, struct cursor *program, bool is_signed)
{
	return (int64_t)(cursor_leb(program, is_signed) * machine->entry->data_factor);
}

static bool run_register_rule(struct machine *machine, uint8_t code, struct cursor *program)
{
	const uint64_t number = cursor_uleb(program);

	switch (code) {
	case DW_CFA_offset_extended:
	case DW_CFA_offset_extended_sf:
		set_rule(machine, number, AT_OFFSET,
			 read_factored(machine, program, code == DW_CFA_offset_extended_sf));
		return true;
	case DW_CFA_val_offset:
	case DW_CFA_val_offset_sf:
		set_rule(machine, number, IS_OFFSET,
			 read_factored(machine, program, code == DW_CFA_val_offset_sf));
		return true;
	case DW_CFA_restore_extended:
		restore_rule(machine, number);
		return true;
	case DW_CFA_undefined:
	case DW_CFA_same_value:
		set_rule(machine, number, code == DW_CFA_undefined ? UNDEFINED : SAME, 0);
		return true;
	case DW_CFA_register:
		set_rule(machine, number, IN_REGISTER, (int64_t)cursor_uleb(program));
		return true;
	case DW_CFA_expression:
	case DW_CFA_val_expression:
		set_rule(machine, number, code == DW_CFA_expression ? AT_RESULT : IS_RESULT,
			 skip_expression(machine, program));
		return true;
	default:
		return code == DW_CFA_GNU_args_size;
	}
}

static bool run_extended(struct machine *machine, uint8_t code, struct cursor *program)
{
	struct row *row = &machine->row;

	switch (code) {
	/* The second tells that the return address is signed, and we strip it in any case. */
	case DW_CFA_nop:
	case DW_CFA_GNU_window_save:
		return true;
	case DW_CFA_set_loc:
		machine->pc = eh_frame_pointer(program, machine->entry->pointer_encoding);
		return true;
	case DW_CFA_advance_loc1:
	case DW_CFA_advance_loc2:
	case DW_CFA_advance_loc4:
		machine->pc += machine->entry->code_factor *
			       cursor_unsigned(program, (size_t)1 << (code - DW_CFA_advance_loc1));
		return true;
	case DW_CFA_remember_state:
		if (machine->remembered_count == REMEMBERED)
			return false;
		machine->remembered[machine->remembered_count++] = *row;
		return true;
	case DW_CFA_restore_state:
		if (machine->remembered_count == 0)
			return false;
		*row = machine->remembered[--machine->remembered_count];
		return true;
	case DW_CFA_def_cfa_register:
		row->frame_register = cursor_uleb(program);
		row->frame.kind = IS_OFFSET;
		return true;
	case DW_CFA_def_cfa:
		row->frame_register = cursor_uleb(program);
		/* fall through */
	case DW_CFA_def_cfa_offset:
		row->frame = (struct rule){ IS_OFFSET, (int32_t)cursor_uleb(program) };
		return true;
	case DW_CFA_def_cfa_sf:
		row->frame_register = cursor_uleb(program);
		/* fall through */
	case DW_CFA_def_cfa_offset_sf:
		row->frame =
			(struct rule){ IS_OFFSET, (int32_t)read_factored(machine, program, true) };
		return true;
	case DW_CFA_def_cfa_expression:
		row->frame = (struct rule){ IS_RESULT, skip_expression(machine, program) };
		return true;
	default:
		return run_register_rule(machine, code, program);
	}
}

static bool run(struct machine *machine, struct cursor program, uintptr_t pc)
{
	while (cursor_has_more(&program) && machine->pc <= pc) {
		const uint8_t code = cursor_unsigned(&program, 1);
		const uint8_t operand = code & 0x3f;

		if (code - operand == DW_CFA_advance_loc)
			machine->pc += operand * machine->entry->code_factor;
		else if (code - operand == DW_CFA_offset)
			set_rule(machine, operand, AT_OFFSET,
				 read_factored(machine, &program, false));
		else if (code - operand == DW_CFA_restore)
			restore_rule(machine, operand);
		else if (!run_extended(machine, code, &program))
			return false;
	}
	return !program.failed;
}

static bool evaluate(const struct frame_entry *entry, struct rule rule,
		     const struct registers *registers, struct memory_reader *memory,
		     uint64_t *value)
{
	/* skip_expression() has checked the bounds. */
	struct cursor cursor = { entry->common_program.at + rule.operand, entry->program.end,
				 false };

	return cfi_evaluate(cursor_take(&cursor, cursor_uleb(&cursor)), registers, memory, value);
}

static bool recover(const struct frame_entry *entry, struct rule rule, uint64_t frame,
		    const struct registers *registers, struct memory_reader *memory,
		    uint64_t *value)
{
	switch (rule.kind) {
	case AT_OFFSET:
		return memory_read_word(memory, frame + rule.operand, value);
	case IS_OFFSET:
		*value = frame + rule.operand;
		return true;
	case IN_REGISTER:
		if ((uint32_t)rule.operand >= ARCH_REGISTERS)
			return false;
		*value = registers->value[rule.operand];
		return true;
	case AT_RESULT:
	case IS_RESULT:
		*value = frame;
		return evaluate(entry, rule, registers, memory, value) &&
		       (rule.kind == IS_RESULT || memory_read_word(memory, *value, value));
	default:
		return true;
	}
}

bool cfi_step(const struct frame_entry *entry, uintptr_t pc, struct registers *registers,
	      struct memory_reader *memory)
{
	struct machine machine = { .entry = entry, .pc = entry->code_begin };
	const struct row *row = &machine.row;
	struct registers caller = *registers;
	uint64_t frame = 0;

	if (entry->return_column >= ARCH_REGISTERS || !run(&machine, entry->common_program, pc))
		return false;
	machine.initial = machine.row;
	if (!run(&machine, entry->program, pc))
		return false;

	const enum rule_kind link = row->rules[entry->return_column].kind;

	/* Only a function that has made no call yet can have its return address where it got it. */
	if (link == UNDEFINED ||
	    (link == SAME && arch_plain_address(registers->value[entry->return_column]) ==
				     registers->value[ARCH_PC]))
		return false;
	if (row->frame.kind == IS_OFFSET && row->frame_register < ARCH_REGISTERS)
		frame = registers->value[row->frame_register] + row->frame.operand;
	else if (row->frame.kind != IS_RESULT ||
		 !evaluate(entry, row->frame, registers, memory, &frame))
		return false;
	caller.value[ARCH_SP] = frame;
	for (int i = 0; i < ARCH_REGISTERS; i++)
		if (!recover(entry, row->rules[i], frame, registers, memory, &caller.value[i]))
			return false;
	caller.value[ARCH_PC] = arch_plain_address(caller.value[entry->return_column]);
	*registers = caller;
	return true;
}
