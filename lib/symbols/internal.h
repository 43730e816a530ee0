/* What the files of this folder share. */
#ifndef COZ_SYMBOLS_INTERNAL_H
#define COZ_SYMBOLS_INTERNAL_H

#include "lib/base/table.h"
#include "lib/symbols/module.h"

#include <elfutils/libdwfl.h>

struct row {
	uint64_t address;
	const char *file; /* NULL at the end of a sequence */
	int line;
	bool is_statement;
};

enum scope_kind { SCOPE_FUNCTION, SCOPE_INLINED, SCOPE_BLOCK };

enum { NO_SCOPE = -1 };

struct scope {
	Dwarf_Die die;
	int parent, depth;
	enum scope_kind kind;
	uint64_t entry;
	const char *call_file;
	int call_line;
	struct function function; /* see unit_function() */
};

struct scope_span {
	struct span span;
	int scope, depth;
};

struct keyed_span {
	uint64_t key;
	struct span span;
};

typedef VECTOR(struct keyed_span) keyed_span_list;

/* A compilation unit. */
struct unit {
	struct module *module;
	struct packed_unit *packed; /* if its entries are in a package */
	Dwarf_Die die;
	uint32_t first_go_function, go_function_count; /* or else it is of those */
	const char *folder;
	bool has_rows, has_scopes, is_indexed;
	struct table paths; /* by libdw's pointer to a file's name */
	VECTOR(struct row) rows;
	VECTOR(struct scope) scopes;
	VECTOR(struct scope_span) spans;
	keyed_span_list by_line, by_function; /* see spans.c */
};

struct unit_span {
	struct span span;
	size_t unit;
};

struct index_entry {
	struct unit *unit; /* NULL for a symbol */
	int index;
};

typedef VECTOR(struct index_entry) index_list;

struct module {
	const char *path, *build_id;
	Dwfl *session;
	Dwfl_Module *handle;
	Elf *elf;
	struct go_tables *go;
	bool has_symbol_list, has_unit_list, has_looked_for_go;
	VECTOR(struct symbol) symbols;
	VECTOR(struct unit) units;
	VECTOR(struct unit_span) unit_spans;
	/* By the last word of a function's name; see index.c. Values are index_lists. */
	struct table scopes_by_word, symbols_by_word;
	size_t narrow_searches;
	const char *debug_trouble, *debug_remedy;
};

/* The part of the file that segment `index` loads; NULL if there is none. */
const uint8_t *module_segment(const struct module *module, size_t index, GElf_Phdr *segment);
size_t module_segment_count(const struct module *module);

/* The first of that type, or whose name ends so; NULL if there is none. */
Elf_Scn *find_section(Elf *elf, GElf_Word type, GElf_Shdr *header);
Elf_Scn *find_section_ending(Elf *elf, const char *ending, GElf_Shdr *header);

/* For libdw, which would otherwise ask a server. */
int find_debug_info_here(Dwfl_Module *module, void **data, const char *name, Dwarf_Addr base,
			 const char *file_name, const char *link, GElf_Word checksum, char **path);
/* Keeps the first. */
PRINTF_LIKE(3)
void module_note_trouble(struct module *module, const char *remedy, const char *format, ...);

void module_list_units(struct module *module);
struct unit *module_unit_at(struct module *module, uint64_t address);
void unit_clear(struct unit *unit);

void unit_read_rows(struct unit *unit);
void unit_read_scopes(struct unit *unit);
const char *unit_path(struct unit *unit, const char *file);
const struct row *unit_row_at(struct unit *unit, uint64_t address);
/* The innermost scope, or NO_SCOPE. */
int unit_scope_at(struct unit *unit, uint64_t address);
/* Of a scope that is not a block. */
const struct function *unit_function(struct unit *unit, int scope);
/* Or NULL. */
const char *unit_mangled_name(struct unit *unit, int scope);
bool unit_resumes_coroutine(struct unit *unit, int scope);
/* Its name in the source, or "". */
const char *unit_unmangled_name(struct unit *unit, int scope);

typedef VECTOR(struct unit *) unit_list;

/* All that name a function or a file so, and perhaps more. The caller frees these three lists. */
unit_list module_units_mentioning(struct module *module, const char *text, bool is_file);
/* `word` is from function_name_word(). */
index_list module_scopes_named(struct module *module, const char *word);
index_list module_symbols_named(struct module *module, const char *word);

const struct table *module_index_all_scopes(struct module *module);
const struct table *module_index_all_symbols(struct module *module);

#endif
