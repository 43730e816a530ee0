/* A JIT reader of the user's own. */
#include <gdb/jit-reader.h>
#include <stdio.h>

GDB_DECLARE_GPL_COMPATIBLE_READER

static void unload(struct gdb_reader_funcs *self)
{
	(void)self;
	fputs("THEIRS UNLOADED\n", stderr);
}

struct gdb_reader_funcs *gdb_init_reader(void)
{
	static struct gdb_reader_funcs reader = { GDB_READER_INTERFACE_VERSION, .destroy = unload };

	return &reader;
}
