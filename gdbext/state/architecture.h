/* What differs with the target, whose architecture need not be GDB's own. */
#ifndef COZ_GDBEXT_ARCHITECTURE_H
#define COZ_GDBEXT_ARCHITECTURE_H

#include <stdbool.h>

/* Registers are expressions for GDB. */
struct architecture {
	const char *name;		     /* as in a GNU triplet */
	const char *gdb_name;		     /* as `show architecture` ends */
	const char *system_call;	     /* that the thread is in, or -1 */
	long futex, mmap, mprotect;	     /* those calls' numbers */
	const char *call_registers, *result; /* of one: its number, and then its arguments */
	const char *general_registers;	     /* in an order in which they can be set */
	const char *second_argument, *frame_pointer;
	const char *idle_register; /* among the vector registers, if GDB may fail to write those */
	const char *trap_unit, *trap; /* for `find` */
};

/* From the output of `show architecture`. Returns whether coz runs there. */
bool architecture_choose(const char *shown);
const struct architecture *architecture(void);
/* The names of all, for a message. */
const char *architectures_known(void);

#endif
