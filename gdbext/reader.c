/* The way in: GDB's JIT reader interface, whose every load is one call to us. */
#include "gdbext/commands.h"
#include "gdbext/gdb/plugin.h"
#include "gdbext/gdb/script.h"

#include <errno.h>

#pragma GCC visibility push(default)
#include <gdb/jit-reader.h>

GDB_DECLARE_GPL_COMPATIBLE_READER
#pragma GCC visibility pop

/* Failing leaves the program's own JIT code to GDB. */
static enum gdb_status read_symbols(struct gdb_reader_funcs *self, struct gdb_symbol_callbacks *gdb,
				    void *memory, long size)
{
	(void)self;
	(void)gdb;
	(void)memory;
	(void)size;
	return GDB_FAIL;
}

static enum gdb_status unwind_frame(struct gdb_reader_funcs *self, struct gdb_unwind_callbacks *gdb)
{
	(void)self;
	(void)gdb;
	return GDB_FAIL;
}

static struct gdb_frame_id identify_frame(struct gdb_reader_funcs *self,
					  struct gdb_unwind_callbacks *gdb)
{
	(void)self;
	(void)gdb;
	return (struct gdb_frame_id){ 0, 0 };
}

static void unload(struct gdb_reader_funcs *self)
{
	(void)self;
	script_set_loaded(false);
	scratch_release();
}

struct gdb_reader_funcs *gdb_init_reader(void)
{
	static struct gdb_reader_funcs reader = { .read = read_symbols,
						  .unwind = unwind_frame,
						  .get_frame_id = identify_frame,
						  .destroy = unload };
	const int saved_errno = errno;

	/* GDB would crash on NULL, but reports a wrong version. */
	reader.reader_version = script_open(plugin_path()) ? GDB_READER_INTERFACE_VERSION : -1;
	if (reader.reader_version < 0)
		return &reader;
	plugin_loaded_at();
	script_set_loaded(true);
	script_begin();
	commands_take_step(script_take_input());
	if (!scratch_release())
		fail("coz: out of memory\n");
	script_finish();
	errno = saved_errno;
	return &reader;
}
