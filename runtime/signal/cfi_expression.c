/* DWARF expressions, as found in PLT stubs, signal frames and realigned stacks. */
#include "runtime/signal/cfi.h"

#include <dwarf.h>

enum { STACK = 8 };

static bool read_operand(uint8_t code, struct cursor *program, const struct registers *registers,
			 uint64_t *value)
{
	if (code >= DW_OP_lit0 && code <= DW_OP_lit31)
		*value = code - DW_OP_lit0;
	else if (code >= DW_OP_breg0 && code < DW_OP_breg0 + ARCH_REGISTERS)
		*value = registers->value[code - DW_OP_breg0] + cursor_sleb(program);
	else if (code == DW_OP_bregx && (*value = arch_other_register(cursor_uleb(program))))
		*value += cursor_sleb(program);
	else if (code == DW_OP_constu || code == DW_OP_consts)
		*value = cursor_leb(program, code == DW_OP_consts);
	else if (code >= DW_OP_const1u && code <= DW_OP_const8s) {
		const size_t size = (size_t)1 << (code - DW_OP_const1u) / 2;

		*value = code & 1 ? (uint64_t)cursor_signed(program, size) :
				    cursor_unsigned(program, size);
	} else
		return false;
	return true;
}

static bool combine(uint8_t code, uint64_t *left, uint64_t right)
{
	switch (code) {
	case DW_OP_plus:
		*left += right;
		return true;
	case DW_OP_minus:
		*left -= right;
		return true;
	case DW_OP_mul:
		*left *= right;
		return true;
	case DW_OP_and:
		*left &= right;
		return true;
	case DW_OP_shl:
		*left <<= right % 64;
		return true;
	case DW_OP_ge:
		*left = (int64_t)*left >= (int64_t)right;
		return true;
	case DW_OP_drop:
		return true;
	default:
		return false;
	}
}

bool cfi_evaluate(struct cursor program, const struct registers *registers,
		  struct memory_reader *memory, uint64_t *value)
{
	uint64_t stack[STACK] = { *value };
	int top = 0;

	while (cursor_has_more(&program)) {
		const uint8_t code = cursor_unsigned(&program, 1);

		if (top + 1 < STACK && read_operand(code, &program, registers, &stack[top + 1]))
			top++;
		else if (code == DW_OP_plus_uconst)
			stack[top] += cursor_uleb(&program);
		else if (top > 0 && combine(code, &stack[top - 1], stack[top]))
			top--;
		else if (code != DW_OP_deref || !memory_read_word(memory, stack[top], &stack[top]))
			return false;
	}
	*value = stack[top];
	return !program.failed;
}
