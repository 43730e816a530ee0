#include "lib/expression/operators.h"

#include "lib/base/text.h"

/* Longer ones first. */
static const struct binary binaries[] = {
	{ "||", .precedence = 1 },
	{ "&&", .precedence = 2 },
	{ "==", 6, COZ_OP_EQUAL, .if_unsigned = COZ_OP_EQUAL },
	{ "!=", 6, COZ_OP_EQUAL, COZ_OP_EQUAL, .negates = true },
	{ "<=", 7, COZ_OP_LESS_SIGNED, COZ_OP_LESS_UNSIGNED, .swaps = true, .negates = true },
	{ ">=", 7, COZ_OP_LESS_SIGNED, COZ_OP_LESS_UNSIGNED, .negates = true },
	{ "<<", 8, COZ_OP_LSH, .if_unsigned = COZ_OP_LSH },
	{ ">>", 8, COZ_OP_RSH_SIGNED, .if_unsigned = COZ_OP_RSH_UNSIGNED },
	{ "|", 3, COZ_OP_BIT_OR, .if_unsigned = COZ_OP_BIT_OR },
	{ "^", 4, COZ_OP_BIT_XOR, .if_unsigned = COZ_OP_BIT_XOR },
	{ "&", 5, COZ_OP_BIT_AND, .if_unsigned = COZ_OP_BIT_AND },
	{ "<", 7, COZ_OP_LESS_SIGNED, .if_unsigned = COZ_OP_LESS_UNSIGNED },
	{ ">", 7, COZ_OP_LESS_SIGNED, COZ_OP_LESS_UNSIGNED, .swaps = true },
	{ "+", 9, COZ_OP_ADD, .if_unsigned = COZ_OP_ADD },
	{ "-", 9, COZ_OP_SUB, .if_unsigned = COZ_OP_SUB },
	{ "*", 10, COZ_OP_MUL, .if_unsigned = COZ_OP_MUL },
	{ "/", 10, COZ_OP_DIV_SIGNED, .if_unsigned = COZ_OP_DIV_UNSIGNED },
	{ "%", 10, COZ_OP_REM_SIGNED, .if_unsigned = COZ_OP_REM_UNSIGNED },
};

const struct binary *binary_at(const char *text)
{
	for (size_t i = 0; i < COUNT_OF(binaries); i++)
		if (starts_with(text, binaries[i].text))
			return &binaries[i];
	return NULL;
}

struct value value_of_integer(bool is_short, bool is_unsigned)
{
	return (struct value){ VALUE_ON_STACK,
			       { .is_short = is_short, .is_unsigned = is_unsigned },
			       .name = "a number" };
}

static void extend(const struct compiler *compiler, uint64_t bits, bool is_unsigned)
{
	if (bits < 64)
		emit(compiler, is_unsigned ? COZ_OP_ZERO_EXT : COZ_OP_EXT, bits);
}

static void wrap_around(const struct compiler *compiler, struct type type)
{
	extend(compiler, 8 * type_size(type), type.is_unsigned);
}

static struct error *take_address(const struct compiler *compiler, struct value *value,
				  struct type target)
{
	TRY(emit_address(compiler, value));
	target.pointers++;
	*value = (struct value){ VALUE_ON_STACK, target, .name = value->name };
	return NULL;
}

static struct error *load_scalar(const struct compiler *compiler, struct value *value)
{
	struct type type;

	TRY(type_as_integer(value->type, value->name, &type));

	const uint64_t bits = value->bits ?: 8 * type_size(type);

	TRY(emit_bytes(compiler, value, (value->first_bit + bits + 7) / 8));
	if (value->first_bit) {
		emit(compiler, COZ_OP_CONST, value->first_bit);
		emit(compiler, COZ_OP_RSH_UNSIGNED, 0);
	}
	extend(compiler, bits, type.is_unsigned);
	if (!type_is_pointer(type))
		type = value_of_integer(bits <= 32, type.is_unsigned && (bits == 32 || bits == 64))
			       .type;
	*value = (struct value){ VALUE_ON_STACK, type, .name = value->name };
	return NULL;
}

static void point_at_target(struct value *value)
{
	*value = (struct value){ VALUE_IN_MEMORY, type_target(value->type), .name = value->name };
}

static struct error *pass_reference(const struct compiler *compiler, struct value *value)
{
	if (!type_is_reference(value->type))
		return NULL;
	TRY(load_scalar(compiler, value));
	point_at_target(value);
	return NULL;
}

struct error *value_load(const struct compiler *compiler, struct value *value)
{
	TRY(pass_reference(compiler, value));
	return type_is_array(value->type) ?
		       take_address(compiler, value, type_target(value->type)) :
		       load_scalar(compiler, value);
}

/* An integer leads to a long, which serves a register in a program without debug info. */
struct error *value_follow(const struct compiler *compiler, struct value *value)
{
	TRY(value_load(compiler, value));
	point_at_target(value);
	return NULL;
}

/* As in GDB and in Rust, a dot follows a pointer too. A smart pointer is a wrapper of one. */
struct error *value_member(const struct compiler *compiler, struct value *value, const char *name)
{
	enum { MOST_FOLLOWED = 4 };

	for (int followed = 0; !value_take_member(value, name); followed++) {
		struct type inner;
		struct error *no_pointer = type_as_integer(value->type, value->name, &inner);

		error_free(no_pointer);
		if (!type_is_pointer(inner) || followed == MOST_FOLLOWED)
			return value_explain_no_member(value, name);
		TRY(load_scalar(compiler, value));
		point_at_target(value);
	}
	return NULL;
}

struct error *value_unary(const struct compiler *compiler, struct value *value, char sign)
{
	if (sign == '*')
		return value_follow(compiler, value);
	if (sign == '&')
		return pass_reference(compiler, value) ?:
							 take_address(compiler, value, value->type);
	TRY(value_load(compiler, value));
	if (sign == '!') {
		emit(compiler, COZ_OP_LOG_NOT, 0);
		*value = value_of_integer(true, false);
	} else if (sign == '~') {
		emit(compiler, COZ_OP_BIT_NOT, 0);
	} else if (sign == '-') {
		emit(compiler, COZ_OP_CONST, UINT64_MAX);
		emit(compiler, COZ_OP_MUL, 0);
	}
	wrap_around(compiler, value->type);
	return NULL;
}

static void scale(const struct compiler *compiler, struct type pointer,
		  enum coz_operation_code code)
{
	const struct type target = type_target(pointer);

	emit(compiler, COZ_OP_CONST,
	     target.die.addr || target.pointers ? type_size(target) ?: 1 : 1);
	emit(compiler, code, 0);
}

/* C's usual conversions. */
static struct type common_type(struct type left, struct type right)
{
	if (type_is_pointer(left) || type_is_pointer(right))
		return (struct type){ .is_unsigned = true };
	if (left.is_short != right.is_short)
		return left.is_short ? right : left;
	return left.is_unsigned ? left : right;
}

static void move_pointer(const struct compiler *compiler, struct value *left,
			 const struct value *right, enum coz_operation_code code)
{
	if (!type_is_pointer(left->type)) {
		emit(compiler, COZ_OP_SWAP, 0);
		*left = *right;
	} else if (type_is_pointer(right->type)) {
		emit(compiler, code, 0);
		scale(compiler, left->type, COZ_OP_DIV_SIGNED);
		*left = value_of_integer(false, false);
		return;
	}
	scale(compiler, left->type, COZ_OP_MUL);
	emit(compiler, code, 0);
}

void value_binary(const struct compiler *compiler, struct value *left, const struct value *right,
		  const struct binary *binary)
{
	const enum coz_operation_code code = binary->if_signed;
	const bool is_shift = code == COZ_OP_LSH || code == COZ_OP_RSH_SIGNED;
	const bool compares = code == COZ_OP_EQUAL || code == COZ_OP_LESS_SIGNED;
	const struct type type = common_type(left->type, is_shift ? left->type : right->type);

	if ((code == COZ_OP_ADD || code == COZ_OP_SUB) &&
	    (type_is_pointer(left->type) || type_is_pointer(right->type))) {
		move_pointer(compiler, left, right, code);
		return;
	}
	for (int side = 0; side < 2 && type.is_short && type.is_unsigned; side++) {
		wrap_around(compiler, type);
		emit(compiler, COZ_OP_SWAP, 0);
	}
	if (binary->swaps)
		emit(compiler, COZ_OP_SWAP, 0);
	emit(compiler, type.is_unsigned ? binary->if_unsigned : code, 0);
	if (binary->negates)
		emit(compiler, COZ_OP_LOG_NOT, 0);
	if (!compares)
		wrap_around(compiler, type);
	*left = compares ? value_of_integer(true, false) :
			   value_of_integer(type.is_short, type.is_unsigned);
}
