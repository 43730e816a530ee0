#include "lib/arch/symbol_file.h"

#include "lib/arch/native.h"

#include <dwarf.h>
#include <elf.h>

enum section { NO_SECTION, TEXT, FRAMES, SYMBOLS, NAMES, SECTIONS };

static size_t put(byte_list *out, const void *bytes, size_t size)
{
	for (size_t i = 0; i < size; i++)
		PUSH(out, ((const uint8_t *)bytes)[i]);
	return out->count - size;
}

#define PUT(out, type, ...) put(out, (const type[]){ __VA_ARGS__ }, sizeof((type[]){ __VA_ARGS__ }))

static uint32_t put_name(byte_list *names, const char *name)
{
	return put(names, name, strlen(name) + 1);
}

static void put_uleb(byte_list *out, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		PUT(out, uint8_t, value | 0x80);
	PUT(out, uint8_t, value);
}

static void pad(byte_list *out)
{
	while (out->count % 8)
		PUT(out, uint8_t, DW_CFA_nop);
}

/* Fills in the length of the record that starts at `start`. */
static void close_record(byte_list *frames, size_t start)
{
	pad(frames);

	const uint32_t length = frames->count - start - 4;

	memcpy(frames->items + start, &length, sizeof length);
}

static void put_row(byte_list *frames, const struct unwind_row *row, uint64_t bias)
{
	PUT(frames, uint8_t, DW_CFA_def_cfa, native_frame.sp);
	put_uleb(frames, row->depth);
	PUT(frames, uint8_t, DW_CFA_val_expression, native_frame.pc, 9, DW_OP_const8u);
	PUT(frames, uint64_t, bias + row->return_address);
	for (size_t i = 0; i < native_frame.scratch_count; i++) {
		const uint8_t number = native_frame.scratch[i].number;

		if (row->has_saved_scratch)
			PUT(frames, uint8_t, DW_CFA_offset | number, native_frame.scratch[i].slot);
		else
			PUT(frames, uint8_t, DW_CFA_same_value, number);
	}
}

static void put_frame(byte_list *frames, const struct named_trampoline *one,
		      const struct coz_loaded_module *loaded)
{
	const struct trampoline *trampoline = one->trampoline;
	const size_t start = PUT(frames, uint32_t, 0, frames->count + 4);
	uint32_t offset = 0;

	PUT(frames, uint64_t, loaded->arena + trampoline->arena_offset, trampoline->code.count);
	EACH (row, &trampoline->rows) {
		PUT(frames, uint8_t, DW_CFA_advance_loc1, row->offset - offset);
		offset = row->offset;
		put_row(frames, row, one->bias);
	}
	close_record(frames, start);
}

static Elf64_Shdr add_section(byte_list *file, byte_list *content, uint32_t name, uint32_t type)
{
	pad(file);

	const Elf64_Shdr header = { name, type,
				    .sh_offset = put(file, content->items, content->count),
				    .sh_size = content->count, .sh_addralign = 1 };

	CLEAR(content);
	return header;
}

static void finish_file(byte_list *file, const Elf64_Shdr *sections)
{
	pad(file);

	const Elf64_Ehdr header = {
		.e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB,
			     EV_CURRENT },
		.e_type = ET_EXEC,
		.e_machine = COZ_MACHINE,
		.e_version = EV_CURRENT,
		.e_shoff = put(file, sections, SECTIONS * sizeof *sections),
		.e_ehsize = sizeof header,
		.e_shentsize = sizeof *sections,
		.e_shnum = SECTIONS,
		.e_shstrndx = NAMES,
	};

	memcpy(file->items, &header, sizeof header);
}

byte_list symbol_file_build(const struct named_trampoline *all, size_t count,
			    const struct coz_loaded_module *loaded)
{
	byte_list file = { 0 }, frames = { 0 }, symbols = { 0 }, names = { 0 };
	Elf64_Shdr sections[SECTIONS] = { 0 };

	PUT(&file, Elf64_Ehdr, { .e_type = ET_NONE });
	PUT(&symbols, Elf64_Sym, { 0 });
	put_name(&names, "");
	/* Version 1, no augmentation, code in bytes, data in words downwards. */
	PUT(&frames, uint32_t, 0, 0);
	PUT(&frames, uint8_t, 1, 0, 1, 0x78, native_frame.pc);
	close_record(&frames, 0);
	for (const struct named_trampoline *one = all; one < all + count; one++) {
		put_frame(&frames, one, loaded);
		PUT(&symbols, Elf64_Sym,
		    { put_name(&names, one->name), ELF64_ST_INFO(STB_GLOBAL, STT_FUNC), 0, TEXT,
		      loaded->arena + one->trampoline->arena_offset, one->trampoline->code.count });
	}
	PUT(&frames, uint32_t, 0);
	sections[TEXT] = (Elf64_Shdr){ put_name(&names, ".text"),	  SHT_NOBITS,
				       SHF_ALLOC | SHF_EXECINSTR,	  loaded->arena,
				       .sh_size = loaded->arena_size / 2, .sh_addralign = 1 };
	sections[FRAMES] = add_section(&file, &frames, put_name(&names, ".eh_frame"), SHT_PROGBITS);
	sections[SYMBOLS] = add_section(&file, &symbols, put_name(&names, ".symtab"), SHT_SYMTAB);
	sections[SYMBOLS].sh_link = NAMES;
	sections[SYMBOLS].sh_info = 1;
	sections[SYMBOLS].sh_entsize = sizeof(Elf64_Sym);
	sections[NAMES] = add_section(&file, &names, put_name(&names, ".strtab"), SHT_STRTAB);
	finish_file(&file, sections);
	return file;
}
