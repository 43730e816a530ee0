#include "lib/control/condition.h"

#include "lib/base/text.h"

#include <inttypes.h>

/* GDB has these two after the general registers. */
enum { GDB_PC = COZ_REGISTER_FLAGS, GDB_FLAGS };
enum { LONGEST = 4096 };

static struct error *unsupported(const char *what)
{
	return error_advise(
		error_new("the condition needs %s, which cannot be had inside the program", what),
		"Use integers and pointers that the program itself holds.");
}

static struct error *translate(const char *word, uint64_t operand, uint64_t address,
			       struct coz_operation *operation)
{
	static const char *const names[COZ_OPERATION_CODES] = {
		"end",	       "const",		"module_address",
		"reg",	       "ref",		"ext",
		"zero_ext",    "goto",		"if_goto",
		"dup",	       "pop",		"swap",
		"pick",	       "rot",		"log_not",
		"bit_not",     "add",		"sub",
		"mul",	       "div_signed",	"div_unsigned",
		"rem_signed",  "rem_unsigned",	"lsh",
		"rsh_signed",  "rsh_unsigned",	"bit_and",
		"bit_or",      "bit_xor",	"equal",
		"less_signed", "less_unsigned",
	};
	const size_t letters = strcspn(word, "0123456789");
	uint64_t code = 0;

	while (code < COZ_OPERATION_CODES &&
	       (strncmp(word, names[code], letters) != 0 || names[code][letters]))
		code++;
	if (code == COZ_OPERATION_CODES)
		return unsupported(ends_with(word, "etv") ? "a variable of GDB's" : word);
	if (code == COZ_OP_REF)
		operand = strtoul(word + letters, NULL, 10) / 8;
	if (code == COZ_OP_REG && operand > GDB_FLAGS)
		return unsupported("a vector or segment register");
	if (code == COZ_OP_REG && operand == GDB_PC)
		*operation = (struct coz_operation){ COZ_OP_CONST, address };
	else if (code == COZ_OP_REG && operand == GDB_FLAGS)
		*operation = (struct coz_operation){ code, COZ_REGISTER_FLAGS };
	else
		*operation = (struct coz_operation){ code, operand };
	return NULL;
}

/* Jumps name byte offsets; ours name operations. */
static struct error *aim_jumps(operation_list *operations, const uint64_t *offsets)
{
	for (size_t i = 0; i < operations->count; i++) {
		struct coz_operation *operation = &operations->items[i];
		size_t target = i + 1;

		if (operation->code != COZ_OP_GOTO && operation->code != COZ_OP_IF_GOTO)
			continue;
		while (target < operations->count && offsets[target] != operation->operand)
			target++;
		if (target == operations->count)
			return unsupported("a loop");
		operation->operand = target;
	}
	return NULL;
}

static bool is_extension(const struct coz_operation *operation)
{
	return operation->code == COZ_OP_EXT || operation->code == COZ_OP_ZERO_EXT;
}

/* Where the frame base is a register, as Clang has it, GDB narrows that register to the
 * type of the variable. No program reads memory at a small offset from a narrow number. */
static void widen_frame_bases(operation_list *operations)
{
	enum { LARGEST_OFFSET = 1 << 20 };
	const struct coz_operation *last = operations->items + operations->count - 1;

	for (struct coz_operation *base = operations->items; base + 2 <= last; base++) {
		const struct coz_operation *use = base + 2;

		if (base->code != COZ_OP_REG || !is_extension(base + 1))
			continue;
		if (use + 2 <= last && use->code == COZ_OP_CONST &&
		    (use->operand < LARGEST_OFFSET || is_extension(use + 1))) {
			use += 1 + is_extension(use + 1);
			use += use->code == COZ_OP_ADD || use->code == COZ_OP_SUB;
		}
		if (use <= last && use->code == COZ_OP_REF)
			base[1].operand = 64;
	}
}

struct error *condition_read(const char *listing, uint64_t address, operation_list *operations)
{
	AUTO_FREE char *copy = copy_string(listing);
	AUTO_FREE VECTOR(uint64_t) offsets = { 0 };
	bool is_wanted = false;

	for (char *rest = copy, *line; (line = strsep(&rest, "\n"));) {
		char *word;
		const uint64_t offset = strtoull(line, &word, 10);
		struct coz_operation operation = { 0 };

		if (starts_with(line, "Scope:"))
			is_wanted = !operations->count &&
				    strtoull(line + strlen("Scope:"), NULL, 16) == address;
		if (!is_wanted || word == line)
			continue;

		char *operand = word + strspn(word, " ");

		word = strsep(&operand, " ");
		if (operations->count == LONGEST)
			return unsupported("over 4,096 operations");
		TRY(translate(word, operand ? strtoull(operand, NULL, 10) : 0, address,
			      &operation));
		PUSH(operations, operation);
		PUSH(&offsets, offset);
	}
	if (!offsets.items)
		return error_advise(
			error_new("GDB did not compile the condition for address 0x%" PRIx64,
				  address),
			"Set the breakpoint by function or by FILE:LINE.");
	widen_frame_bases(operations);
	return aim_jumps(operations, offsets.items);
}
