/* Commands that put GDB's settings back, kept in case an error cuts a script short. */
#ifndef COZ_GDBEXT_UNDO_H
#define COZ_GDBEXT_UNDO_H

#include "gdbext/gdb/scratch.h"

enum undo_list {
	UNDO_SOON,    /* by the next command at the latest */
	UNDO_AT_STOP, /* by `coz stop` */
	UNDO_LISTS,
};

PRINTF_LIKE(2) void undo_add(enum undo_list list, const char *format, ...);
void undo_emit(enum undo_list list);

#endif
