#include "runtime/signal/condition.h"

#include "runtime/signal/pointers.h"

enum { STACK = 32 };

static bool holds(struct coz_range range, uint64_t address, uint64_t size)
{
	return address >= range.begin && address < range.end && size <= range.end - address;
}

static bool read_memory(const struct safe_memory *safe, uint64_t size, uint64_t *value)
{
	const uint64_t address = *value;

	if (address == 0 || size - 1 > 7 || (size & (size - 1)))
		return false;
	if (!holds(safe->stack, address, size) && !holds(safe->data, address, size))
		return pointer_follow(address, size, safe->is_alone, value);
	*value = pointer_load(address, size);
	return true;
}

static bool divide(uint64_t code, uint64_t *left, uint64_t right)
{
	const int64_t a = (int64_t)*left, b = (int64_t)right;

	if (right == 0)
		return false;
	if (code == COZ_OP_DIV_UNSIGNED || code == COZ_OP_REM_UNSIGNED)
		*left = code == COZ_OP_DIV_UNSIGNED ? *left / right : *left % right;
	else if (b == -1) /* the one quotient that can overflow, which would trap */
		*left = code == COZ_OP_DIV_SIGNED ? -*left : 0;
	else
		*left = code == COZ_OP_DIV_SIGNED ? a / b : a % b;
	return true;
}

static uint64_t combine(uint64_t code, uint64_t left, uint64_t right)
{
	switch (code) {
	case COZ_OP_ADD:
		return left + right;
	case COZ_OP_SUB:
		return left - right;
	case COZ_OP_MUL:
		return left * right;
	case COZ_OP_LSH:
		return right < 64 ? left << right : 0;
	case COZ_OP_RSH_SIGNED:
		return (int64_t)left >> (right < 64 ? right : 63);
	case COZ_OP_RSH_UNSIGNED:
		return right < 64 ? left >> right : 0;
	case COZ_OP_BIT_AND:
		return left & right;
	case COZ_OP_BIT_OR:
		return left | right;
	case COZ_OP_BIT_XOR:
		return left ^ right;
	case COZ_OP_EQUAL:
		return left == right;
	case COZ_OP_LESS_SIGNED:
		return (int64_t)left < (int64_t)right;
	default:
		return left < right;
	}
}

static uint64_t extend(uint64_t value, uint64_t bits, bool is_signed)
{
	const uint64_t spare = bits - 1 < 64 ? 64 - bits : 0;

	return is_signed ? (uint64_t)((int64_t)(value << spare) >> spare) : value << spare >> spare;
}

struct machine {
	uint64_t depth;
	uint64_t stack[STACK];
};

static bool push(struct machine *machine, uint64_t value)
{
	if (machine->depth == STACK)
		return false;
	machine->stack[machine->depth++] = value;
	return true;
}

/* Moves the top value down past `distance` others. */
static bool sink(struct machine *machine, uint64_t distance)
{
	if (machine->depth <= distance)
		return false;
	for (uint64_t *at = &machine->stack[machine->depth - 1]; distance--; at--) {
		const uint64_t value = at[0];

		at[0] = at[-1];
		at[-1] = value;
	}
	return true;
}

/* The operations that need a value on the stack, and do not jump. */
static bool operate(struct machine *machine, struct coz_operation operation,
		    const struct safe_memory *safe)
{
	uint64_t *top = &machine->stack[machine->depth - 1];

	switch (operation.code) {
	case COZ_OP_REF:
		return read_memory(safe, operation.operand, top);
	case COZ_OP_EXT:
	case COZ_OP_ZERO_EXT:
		*top = extend(*top, operation.operand, operation.code == COZ_OP_EXT);
		return true;
	case COZ_OP_LOG_NOT:
	case COZ_OP_BIT_NOT:
		*top = operation.code == COZ_OP_LOG_NOT ? !*top : ~*top;
		return true;
	case COZ_OP_DUP:
		return push(machine, *top);
	case COZ_OP_PICK:
		return operation.operand < machine->depth &&
		       push(machine, *(top - operation.operand));
	case COZ_OP_POP:
		machine->depth--;
		return true;
	case COZ_OP_SWAP:
	case COZ_OP_ROT:
		return sink(machine, operation.code == COZ_OP_SWAP ? 1 : 2);
	default:
		if (--machine->depth == 0 || operation.code >= COZ_OPERATION_CODES)
			return false;
		if (operation.code >= COZ_OP_DIV_SIGNED && operation.code <= COZ_OP_REM_UNSIGNED)
			return divide(operation.code, top - 1, *top);
		top[-1] = combine(operation.code, top[-1], *top);
		return true;
	}
}

enum truth condition_evaluate(const struct coz_operation *operations, uint32_t count,
			      const uint64_t registers[static COZ_REGISTERS],
			      const struct safe_memory *safe, uint64_t *value)
{
	struct machine machine;
	bool is_sound = true;

	machine.depth = 0;
	for (uint64_t at = 0; is_sound && at < count;) {
		const struct coz_operation operation = operations[at++];

		if (operation.code == COZ_OP_CONST) {
			is_sound = push(&machine, operation.operand);
		} else if (operation.code == COZ_OP_MODULE_ADDRESS) {
			is_sound = push(&machine, safe->bias + operation.operand);
		} else if (operation.code == COZ_OP_REG) {
			is_sound = operation.operand < COZ_REGISTERS &&
				   push(&machine, registers[operation.operand]);
		} else if (operation.code != COZ_OP_GOTO && machine.depth == 0) {
			is_sound = false;
		} else if (operation.code == COZ_OP_END) {
			*value = machine.stack[machine.depth - 1];
			return *value ? TRUTH_TRUE : TRUTH_FALSE;
		} else if (operation.code != COZ_OP_GOTO && operation.code != COZ_OP_IF_GOTO) {
			is_sound = operate(&machine, operation, safe);
		} else if (operation.code == COZ_OP_GOTO || machine.stack[--machine.depth]) {
			is_sound = operation.operand >= at;
			at = operation.operand;
		}
	}
	return TRUTH_FAILED;
}
