#include "runtime/jvm/layout.h"

#include <dlfcn.h>
#include <stdio.h>
#include <string.h>

#define MISSING UINT64_MAX

struct layout layout;

struct tables {
	void *jvm;
	bool has_gap;
};

static uint64_t exported(struct tables *tables, const char *table, const char *suffix)
{
	char name[64];

	snprintf(name, sizeof name, "gHotSpotVM%s%s", table, suffix);

	const uint64_t *value = dlsym(tables->jvm, name);

	tables->has_gap |= !value;
	return value ? *value : 0;
}

/* The first entry with that type, and with that field unless it is NULL. */
static uintptr_t find_entry(struct tables *tables, const char *table, const char *type,
			    const char *field)
{
	const uint64_t stride = exported(tables, table, "EntryArrayStride");
	const uint64_t type_at = exported(tables, table, "EntryTypeNameOffset");
	const uint64_t field_at = field ? exported(tables, table, "EntryFieldNameOffset") : 0;

	for (uintptr_t entry = exported(tables, table, "s");
	     !tables->has_gap && FIELD(char *, entry, type_at); entry += stride)
		if (strcmp(FIELD(char *, entry, type_at), type) == 0 &&
		    (!field || strcmp(FIELD(char *, entry, field_at), field) == 0))
			return entry;
	return 0;
}

static uint64_t optional_offset(struct tables *tables, const char *type, const char *field)
{
	const uintptr_t entry = find_entry(tables, "Struct", type, field);

	return entry ? FIELD(uint64_t, entry, exported(tables, "Struct", "EntryOffsetOffset")) :
		       MISSING;
}

static uint64_t offset(struct tables *tables, const char *type, const char *field)
{
	const uint64_t found = optional_offset(tables, type, field);

	tables->has_gap |= found == MISSING;
	return found;
}

/* For a field that has moved between releases. */
static uint64_t either_offset(struct tables *tables, const char *type, const char *field,
			      const char *other_type, const char *other_field)
{
	const uint64_t found = optional_offset(tables, type, field);

	return found == MISSING ? offset(tables, other_type, other_field) : found;
}

static uint64_t size_of(struct tables *tables, const char *type)
{
	const uintptr_t entry = find_entry(tables, "Type", type, NULL);

	tables->has_gap |= !entry;
	return entry ? FIELD(uint64_t, entry, exported(tables, "Type", "EntrySizeOffset")) : 0;
}

static uintptr_t static_pointer(struct tables *tables, const char *type, const char *field)
{
	const uintptr_t entry = find_entry(tables, "Struct", type, field);
	const uintptr_t value = entry ? *FIELD(uintptr_t *, entry,
					       exported(tables, "Struct", "EntryAddressOffset")) :
					0;

	tables->has_gap |= !value;
	return value;
}

static void read_metadata(struct tables *tables)
{
	layout.method_const = offset(tables, "Method", "_constMethod");
	layout.const_pool = offset(tables, "ConstMethod", "_constants");
	layout.const_flags =
		either_offset(tables, "ConstMethod", "_flags", "ConstMethod", "_flags._flags");
	layout.const_code_size = offset(tables, "ConstMethod", "_code_size");
	layout.const_name = offset(tables, "ConstMethod", "_name_index");
	layout.const_signature = offset(tables, "ConstMethod", "_signature_index");
	layout.const_size = size_of(tables, "ConstMethod");
	layout.pool_holder = offset(tables, "ConstantPool", "_pool_holder");
	layout.pool_size = size_of(tables, "ConstantPool");
	layout.class_name = offset(tables, "Klass", "_name");
	layout.symbol_length = offset(tables, "Symbol", "_length");
	layout.symbol_body = offset(tables, "Symbol", "_body");
}

static void read_code(struct tables *tables)
{
	layout.blob_name = offset(tables, "CodeBlob", "_name");
	layout.blob_frame_size = offset(tables, "CodeBlob", "_frame_size");
	layout.blob_frame_complete = offset(tables, "CodeBlob", "_frame_complete_offset");
	if (optional_offset(tables, "CodeBlob", "_code_begin") == MISSING)
		layout.blob_code_offset = offset(tables, "CodeBlob", "_code_offset");
	else
		layout.blob_code_begin = offset(tables, "CodeBlob", "_code_begin");
	layout.nmethod_method =
		either_offset(tables, "nmethod", "_method", "CompiledMethod", "_method");
	layout.nmethod_id = offset(tables, "nmethod", "_compile_id");
	layout.nmethod_entry_bci = offset(tables, "nmethod", "_entry_bci");
	layout.heap_memory = offset(tables, "CodeHeap", "_memory");
	layout.heap_segments = offset(tables, "CodeHeap", "_segmap");
	layout.heap_shift = offset(tables, "CodeHeap", "_log2_segment_size");
	layout.space_low = offset(tables, "VirtualSpace", "_low");
	layout.space_high = offset(tables, "VirtualSpace", "_high");
	layout.block_used = offset(tables, "HeapBlock::Header", "_used");
	layout.block_size = size_of(tables, "HeapBlock");
	layout.wrapper_anchor = offset(tables, "JavaCallWrapper", "_anchor");
	layout.anchor_sp = offset(tables, "JavaFrameAnchor", "_last_Java_sp");
}

bool layout_read(void *jvm, int version)
{
	struct tables tables = { jvm, false };
	const uintptr_t heaps = static_pointer(&tables, "CodeCache", "_heaps");
	const uintptr_t interpreter = static_pointer(&tables, "AbstractInterpreter", "_code");
	const uint64_t count =
		either_offset(&tables, "GrowableArrayBase", "_len", "GenericGrowableArray", "_len");
	const uint64_t items = offset(&tables, "GrowableArray<int>", "_data");
	const uint64_t buffer = offset(&tables, "StubQueue", "_stub_buffer");
	const uint64_t buffer_size = offset(&tables, "StubQueue", "_buffer_limit");

	layout.version = version;
	layout.call_stub_return =
		static_pointer(&tables, "StubRoutines", "_call_stub_return_address");
	read_metadata(&tables);
	read_code(&tables);
	if (tables.has_gap)
		return false;
	layout.heaps = FIELD(uintptr_t *, heaps, items);
	layout.heap_count = FIELD(int, heaps, count);
	layout.interpreter_begin = FIELD(uintptr_t, interpreter, buffer);
	layout.interpreter_end = layout.interpreter_begin + FIELD(int, interpreter, buffer_size);
	return true;
}
