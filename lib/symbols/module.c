/* Opening an ELF file, and what can be told without its debug info. */
#include "lib/symbols/internal.h"

#include "lib/base/table.h"
#include "lib/base/text.h"
#include "lib/symbols/go_tables.h"
#include "lib/symbols/layout.h"
#include "lib/symbols/paths.h"
#include "runtime/abi.h"

#include <fcntl.h>
#include <gelf.h>
#include <inttypes.h>
#include <libiberty/demangle.h>
#include <sys/stat.h>

const char *build_id_text(const uint8_t *bytes, size_t size)
{
	AUTO_FREE char *text = allocate(size + 1, 2);

	for (size_t i = 0; i < size; i++)
		snprintf(text + 2 * i, 3, "%02x", bytes[i]);
	return name_of(text);
}

static struct error *open_regular_file(const char *path, int *file)
{
	struct stat status;

	/* A profiled program chooses the path, and a FIFO would hang us. */
	*file = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (*file < 0)
		return error_from_errno("cannot read %s", path);
	if (fstat(*file, &status) == 0 && S_ISREG(status.st_mode))
		return NULL;
	close(*file);
	return error_new("%s is not a regular file", path);
}

struct error *module_open(const char *path, struct module **result)
{
	static const Dwfl_Callbacks callbacks = {
		.find_elf = dwfl_build_id_find_elf,
		.find_debuginfo = find_debug_info_here,
		.section_address = dwfl_offline_section_address,
	};
	const unsigned char *id = NULL;
	GElf_Addr unused;
	int file;

	TRY(open_regular_file(path, &file));

	struct module *module = NEW(struct module);

	module->path = name_of(path);
	module->session = must_exist(dwfl_begin(&callbacks));
	module->handle = dwfl_report_elf(module->session, path, path, file, 0, true);
	dwfl_report_end(module->session, NULL, NULL);
	if (!module->handle)
		close(file);
	if (!module->handle || !(module->elf = dwfl_module_getelf(module->handle, &unused))) {
		struct error *error = error_new("cannot read %s: %s", path, dwfl_errmsg(-1));

		module_close(module);
		return error;
	}

	const int id_size = dwfl_module_build_id(module->handle, &id, &unused);

	module->build_id = build_id_text(id, id_size > 0 ? id_size : 0);
	*result = module;
	return NULL;
}

void module_close(struct module *module)
{
	if (!module)
		return;
	EACH (unit, &module->units)
		unit_clear(unit);
	CLEAR(&module->units);
	CLEAR(&module->unit_spans);
	CLEAR(&module->symbols);
	table_clear(&module->scopes_by_word, free_vector);
	table_clear(&module->symbols_by_word, free_vector);
	go_tables_free(module->go);
	dwfl_end(module->session);
	free(module);
}

const char *module_path(const struct module *module)
{
	return module->path;
}

const char *module_build_id(const struct module *module)
{
	return module->build_id;
}

/* Among aliases the last one is used, so the plainest name goes last. */
static int compare_symbols(const void *a, const void *b)
{
	const struct symbol *first = a, *second = b;

	return compare_addresses(a, b)							  ?:
		       ORDER(strspn(second->raw_name, "_"), strspn(first->raw_name, "_")) ?:
		       ORDER(strlen(second->raw_name), strlen(first->raw_name));
}

/* A stripped file still has unwind data for each function. They are named by their addresses. */
static void add_unnamed(struct module *module)
{
	struct layout *layout = layout_read(module);
	const size_t named = module->symbols.count;

	EACH (span, &layout->functions) {
		const size_t before = count_up_to(module->symbols.items, named,
						  sizeof *module->symbols.items, span->begin);
		AUTO_FREE char *name = text_format("function_at_0x%" PRIx64, span->begin);

		if (before == 0 || module->symbols.items[before - 1].span.end <= span->begin)
			PUSH(&module->symbols, (struct symbol){ *span, .raw_name = name_of(name) });
	}
	layout_free(layout);
	SORT(&module->symbols, compare_symbols);
}

const struct symbol *module_symbols(struct module *module, size_t *count)
{
	const int total = module->has_symbol_list ? 0 : dwfl_module_getsymtab(module->handle);

	for (int i = 0; i < total; i++) {
		GElf_Sym entry;
		GElf_Addr address;
		const char *name = dwfl_module_getsym_info(module->handle, i, &entry, &address,
							   NULL, NULL, NULL);

		if (name && *name && GELF_ST_TYPE(entry.st_info) == STT_FUNC &&
		    entry.st_shndx != SHN_UNDEF && entry.st_size &&
		    go_kind_at(module, address) == NOT_GO)
			PUSH(&module->symbols,
			     (struct symbol){ { address, address + entry.st_size },
					      .raw_name = name });
	}
	if (!module->has_symbol_list) {
		go_add_symbols(module);
		SORT(&module->symbols, compare_symbols);
		module->has_symbol_list = true;
		if (!module_has_symbols(module))
			add_unnamed(module);
	}
	*count = module->symbols.count;
	return module->symbols.items;
}

const struct symbol *module_symbol_at(struct module *module, uint64_t address)
{
	module_symbols(module, &(size_t){ 0 });
	return FIND_HOLDER(&module->symbols, address);
}

const char *readable_name(const char *raw_name)
{
	/* Rust's older mangling has dots of its own. */
	const bool is_mangled = starts_with(raw_name, "_Z") || starts_with(raw_name, "_R");
	AUTO_FREE char *plain = is_mangled ? cplus_demangle(raw_name, DMGL_AUTO | DMGL_ANSI) : NULL;
	const char *procedure = starts_with(raw_name, "__") ? strstr(raw_name, "_MOD_") : NULL;

	/* Fortran's __module_MOD_procedure. */
	if (procedure)
		plain = text_format("%.*s::%.*s", (int)(procedure - raw_name - 2), raw_name + 2,
				    (int)strcspn(procedure + strlen("_MOD_"), ".@"),
				    procedure + strlen("_MOD_"));
	return plain ? name_of(plain) : name_of_part(raw_name, 1 + strcspn(raw_name + 1, ".@"));
}

const char *symbol_name(const struct symbol *symbol)
{
	return symbol->is_readable ? symbol->raw_name : readable_name(symbol->raw_name);
}

Elf_Scn *find_section(Elf *elf, GElf_Word type, GElf_Shdr *header)
{
	for (Elf_Scn *section = NULL; (section = elf_nextscn(elf, section));)
		if (gelf_getshdr(section, header) && header->sh_type == type)
			return section;
	return NULL;
}

Elf_Scn *find_section_ending(Elf *elf, const char *ending, GElf_Shdr *header)
{
	size_t names = 0;

	elf_getshdrstrndx(elf, &names);
	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, header);)
		if (ends_with(elf_strptr(elf, names, header->sh_name) ?: "", ending))
			return section;
	return NULL;
}

bool module_has_symbols(struct module *module)
{
	GElf_Shdr header;

	return find_section(module->elf, SHT_SYMTAB, &header) || module_has_debug_info(module);
}

static bool has_dynamic_symbol(struct module *module, const char *pattern,
			       bool (*fits)(const GElf_Sym *))
{
	GElf_Shdr header;
	Elf_Scn *section = find_section(module->elf, SHT_DYNSYM, &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	GElf_Sym symbol;

	for (int i = 0; data && gelf_getsym(data, i, &symbol); i++) {
		const char *name = elf_strptr(module->elf, header.sh_link, symbol.st_name);

		if (name && fits(&symbol) && matches_pattern(pattern, name))
			return true;
	}
	return false;
}

static bool is_import(const GElf_Sym *symbol)
{
	return symbol->st_shndx == SHN_UNDEF;
}

static bool is_indirect(const GElf_Sym *symbol)
{
	return !is_import(symbol) && GELF_ST_TYPE(symbol->st_info) == STT_GNU_IFUNC;
}

bool module_imports(struct module *module, const char *pattern)
{
	return has_dynamic_symbol(module, pattern, is_import);
}

bool module_exports_indirectly(struct module *module, const char *name)
{
	return has_dynamic_symbol(module, name, is_indirect);
}

/* A relocation that names a symbol. */
struct binding {
	uint64_t entry, definition; /* the second is 0 for an import */
	const char *name;
};

/* The first for that entry, or else for that definition. Its name is NULL if there is none. */
static struct binding find_binding(struct module *module, struct binding wanted)
{
	GElf_Shdr header, symbols;
	GElf_Rela relocation;
	GElf_Sym symbol;

	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(module->elf, section)) && gelf_getshdr(section, &header);) {
		Elf_Data *data = header.sh_type == SHT_RELA ? elf_getdata(section, NULL) : NULL;
		Elf_Scn *table = data ? elf_getscn(module->elf, header.sh_link) : NULL;

		for (int i = 0; table && gelf_getrela(data, i, &relocation); i++)
			if ((wanted.entry ?
				     relocation.r_offset == wanted.entry :
				     GELF_R_TYPE(relocation.r_info) == COZ_DATA_RELOCATION) &&
			    gelf_getshdr(table, &symbols) &&
			    gelf_getsym(elf_getdata(table, NULL), GELF_R_SYM(relocation.r_info),
					&symbol) &&
			    symbol.st_name &&
			    (wanted.entry || symbol.st_value == wanted.definition))
				return (struct binding){ relocation.r_offset, symbol.st_value,
							 elf_strptr(module->elf, symbols.sh_link,
								    symbol.st_name) };
	}
	return (struct binding){ 0 };
}

const char *module_import_at(struct module *module, uint64_t entry)
{
	return entry ? find_binding(module, (struct binding){ .entry = entry }).name : NULL;
}

uint64_t module_entry_for(struct module *module, uint64_t variable)
{
	return find_binding(module, (struct binding){ .definition = variable }).entry;
}

bool module_may_load_more(struct module *module)
{
	if (module_is_go(module))
		return go_is_tool(module);

	static const char *const loaders[] = { "dl%open", "exec%",	  "fexecve",
					       "popen",	  "posix_spawn%", "system" };

	for (size_t i = 0; i < COUNT_OF(loaders); i++)
		if (module_imports(module, loaders[i]))
			return true;
	return false;
}

bool module_needs_own_libraries(struct module *module)
{
	GElf_Shdr header;
	Elf_Scn *section = find_section(module->elf, SHT_DYNAMIC, &header);
	Elf_Data *data = section ? elf_getdata(section, NULL) : NULL;
	GElf_Dyn entry;

	for (int i = 0; data && gelf_getdyn(data, i, &entry); i++) {
		const char *name =
			entry.d_tag == DT_NEEDED ?
				elf_strptr(module->elf, header.sh_link, entry.d_un.d_val) :
				NULL;

		if (name && !is_toolchain_library(name))
			return true;
	}
	return false;
}

const uint8_t *module_segment(const struct module *module, size_t index, GElf_Phdr *segment)
{
	size_t size;
	const char *file = elf_rawfile(module->elf, &size);

	if (!file || !gelf_getphdr(module->elf, (int)index, segment) ||
	    segment->p_type != PT_LOAD || segment->p_offset > size ||
	    segment->p_filesz > size - segment->p_offset)
		return NULL;
	return (const uint8_t *)file + segment->p_offset;
}

size_t module_segment_count(const struct module *module)
{
	size_t count;

	return elf_getphdrnum(module->elf, &count) == 0 ? count : 0;
}

bool module_uses_macros(struct module *module)
{
	static const char looked_up[] = "_coz_get_counter";
	GElf_Phdr segment;

	for (size_t i = 0; i < module_segment_count(module); i++) {
		const uint8_t *bytes = module_segment(module, i, &segment);

		if (bytes && memmem(bytes, segment.p_filesz, looked_up, sizeof looked_up - 1))
			return true;
	}
	return false;
}

uint64_t module_code_digest(const struct module *module)
{
	uint64_t digest = 0;
	GElf_Phdr segment;

	for (size_t i = 0; i < module_segment_count(module); i++) {
		const uint8_t *bytes = module_segment(module, i, &segment);

		if (bytes && (segment.p_flags & PF_X))
			digest = hash_word(digest, hash_data(bytes, segment.p_filesz));
	}
	return digest_of(digest);
}

unsigned module_machine(struct module *module)
{
	GElf_Ehdr header;

	return gelf_getehdr(module->elf, &header) ? header.e_machine : EM_NONE;
}

struct code_bytes module_code_at(struct module *module, uint64_t address)
{
	GElf_Phdr segment;

	for (size_t i = 0; i < module_segment_count(module); i++) {
		const uint8_t *bytes = module_segment(module, i, &segment);

		if (bytes && (segment.p_flags & PF_X) &&
		    address - segment.p_vaddr < segment.p_filesz)
			return (struct code_bytes){ bytes, segment.p_vaddr, segment.p_filesz };
	}
	return (struct code_bytes){ 0 };
}
