/* What C's operators do to values that are being compiled. */
#ifndef COZ_EXPRESSION_OPERATORS_H
#define COZ_EXPRESSION_OPERATORS_H

#include "lib/expression/values.h"

struct binary {
	const char *text;
	int precedence;
	enum coz_operation_code if_signed, if_unsigned; /* COZ_OP_END for && and || */
	bool swaps, negates;
};

/* The longest that the text starts with, or NULL. */
const struct binary *binary_at(const char *text);

/* An integer that is on the stack. */
struct value value_of_integer(bool is_short, bool is_unsigned);

/* Puts it on the stack: a pointer as it is, an array as its address, and any other as an integer.
 */
MUST_CHECK struct error *value_load(const struct compiler *compiler, struct value *value);
MUST_CHECK struct error *value_follow(const struct compiler *compiler, struct value *value);
MUST_CHECK struct error *value_member(const struct compiler *compiler, struct value *value,
				      const char *name);
/* One of ! ~ - + * & */
MUST_CHECK struct error *value_unary(const struct compiler *compiler, struct value *value,
				     char sign);
/* Both are loaded. The result takes the place of the first. */
void value_binary(const struct compiler *compiler, struct value *left, const struct value *right,
		  const struct binary *binary);

#endif
