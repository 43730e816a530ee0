/* What any machine knows of every architecture: a profile may come from another, and GDB's target
 * may be another. native.h has what only the machine's own needs. */
#ifndef COZ_ARCHITECTURE_H
#define COZ_ARCHITECTURE_H

#include "lib/symbols/module.h"

enum flow {
	FLOW_ON,     /* to the next instruction */
	FLOW_BRANCH, /* there, or to its target */
	FLOW_CALL,
	FLOW_JUMP,
	FLOW_END,    /* a return or a trap */
	FLOW_KERNEL, /* a system call */
};

enum { LONGEST_INSTRUCTION = 15 };

/* An address that it lacks is 0. */
struct instruction {
	uint64_t address, end;
	enum flow flow;
	uint64_t target;    /* of a direct jump or call */
	uint64_t reference; /* what an operand names by its distance */
	uint64_t constant;  /* an operand that is large enough to be an address */
	bool only_points;   /* it computes the reference, and reads nothing there */
	bool hides_targets; /* an indirect jump, by a table that we could not read */
	bool is_padding;
	bool is_landing; /* an indirect branch may arrive only at such a one */
};

struct instruction_text {
	char text[128];
};

enum system_call_kind { CALL_OTHER, CALL_WAIT, CALL_FUTEX, CALL_READ };

struct architecture {
	const char *name; /* as in a GNU triplet */
	uint16_t machine; /* in ELF */
	/* False outside the code, or where it makes no sense. */
	bool (*decode)(struct code_bytes code, uint64_t address, struct instruction *instruction);
	/* As GDB writes it. */
	struct instruction_text (*format)(struct code_bytes code, uint64_t address);
	/* The entry of the GOT that a stub of the PLT there jumps through, or 0. */
	uint64_t (*stub_entry)(struct code_bytes code, uint64_t address);
	enum system_call_kind (*kind_of_call)(long number);
};

/* Each gives NULL for one that coz does not know. */
const struct architecture *architecture_named(const char *name);
const struct architecture *architecture_of(struct module *module);

const struct architecture *architecture_native(void);

#endif
