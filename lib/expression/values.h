/* What the files of this folder share: a value that is being compiled. */
#ifndef COZ_EXPRESSION_VALUES_H
#define COZ_EXPRESSION_VALUES_H

#include "lib/expression/expression.h"
#include "lib/symbols/internal.h"

struct compiler {
	struct viewpoint viewpoint;
	struct unit *unit; /* at its address, or NULL */
	int scope;
	operation_list *operations;
};

static inline void emit(const struct compiler *compiler, enum coz_operation_code code,
			uint64_t operand)
{
	PUSH(compiler->operations, (struct coz_operation){ code, operand });
}

/* An integer of no declared type has no `die`. */
struct type {
	Dwarf_Die die;
	unsigned pointers;	    /* how many stand before `die` */
	unsigned indexed;	    /* of an array: the dimensions that are used up */
	bool is_short, is_unsigned; /* of such an integer: 32 bits or 64, and its sign */
};

enum standing {
	VALUE_IN_VARIABLE, /* nothing has been emitted, since it may lie in pieces */
	VALUE_IN_MEMORY,   /* the address is on the stack */
	VALUE_ON_STACK,
};

struct value {
	enum standing standing;
	struct type type;
	Dwarf_Die variable;
	struct unit *unit;	  /* the variable's */
	uint64_t offset;	  /* in the variable, or from the address */
	unsigned first_bit, bits; /* of a bit field */
	const char *name;	  /* of the variable, or of the last member */
};

/* types.c */

/* Past its typedefs, qualifiers and references to other units. */
struct type type_of(Dwarf_Die *holder);
bool type_is_pointer(struct type type);
bool type_is_reference(struct type type);
bool type_is_array(struct type type);
/* What a pointer or an array leads to. */
struct type type_target(struct type type);
/* 0 if it is not known. */
uint64_t type_size(struct type type);
/* Gives the integer that it is, or that it is a wrapper of. */
MUST_CHECK struct error *type_as_integer(struct type type, const char *name, struct type *integer);
/* Moves a struct's value on to a member of its own or of a base. */
bool value_take_member(struct value *value, const char *name);
MUST_CHECK struct error *value_explain_no_member(const struct value *value, const char *name);

/* names.c */

/* Finds a variable or an enumerator. Its `variable` is then that entry. */
bool find_name(const struct compiler *compiler, const char *name, bool is_local,
	       struct value *value);
/* The name of the function that holds that scope, or "". */
const char *function_around(struct unit *unit, int scope);
MUST_CHECK struct error *explain_no_name(const struct compiler *compiler, const char *name);

/* prologue.c */

bool is_before_prologue(struct viewpoint viewpoint);

/* places.c */

/* Puts the address of a variable's value on the stack. */
MUST_CHECK struct error *emit_address(const struct compiler *compiler, struct value *value);
/* Puts that many bytes of the value on the stack, with anything above them. */
MUST_CHECK struct error *emit_bytes(const struct compiler *compiler, struct value *value,
				    uint64_t size);

#endif
