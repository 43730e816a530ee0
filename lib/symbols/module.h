/* One ELF file: its symbols, and its debug info wherever that is kept.
 * Addresses are the file's own. Strings are names (table.h). Everything is read
 * when it is first needed. */
#ifndef COZ_MODULE_H
#define COZ_MODULE_H

#include "lib/base/error.h"
#include "lib/base/span.h"

#include <stdbool.h>
#include <stdint.h>

struct module;

/* Some code, and the address at which it is meant to lie. */
struct code_bytes {
	const uint8_t *bytes;
	uint64_t address;
	size_t size;
};

struct symbol {
	struct span span;
	const char *raw_name; /* not a name: it lives as long as the module */
	bool is_readable;     /* as it stands */
};

struct function {
	const char *name;
	const char *file; /* NULL, with line 0, if there is no debug info */
	int line;
};

/* One level of inlining at an address. */
struct source_frame {
	const char *file;
	int line;
	struct function function;
};

enum { MOST_INLINED_FRAMES = 64 };

MUST_CHECK struct error *module_open(const char *path, struct module **module);
void module_close(struct module *module);

static inline void module_close_at(struct module **module)
{
	module_close(*module);
}

const char *module_path(const struct module *module);
/* In hexadecimal; "" if it has none. */
const char *module_build_id(const struct module *module);
const char *build_id_text(const uint8_t *bytes, size_t size);

bool module_has_debug_info(struct module *module);
/* Why debug info that it should have cannot be used, as far as it has been read, or NULL. The
 * caller frees it. */
struct error *module_debug_trouble(struct module *module);
/* Looks for the split debug info of its first units. */
void module_look_for_trouble(struct module *module);
/* Where its first unit was compiled, or NULL. */
const char *module_build_folder(struct module *module);
/* Whether it has function names beyond those that it exports. */
bool module_has_symbols(struct module *module);
/* `pattern` is as for matches_pattern(). */
bool module_imports(struct module *module, const char *pattern);
/* Whether it exports that name as an IFUNC, which the loader resolves to other code. */
bool module_exports_indirectly(struct module *module, const char *name);
/* The raw name of what the loader puts in that entry of the GOT, or NULL. */
const char *module_import_at(struct module *module, uint64_t entry);
/* The entry of the GOT through which it reaches a variable of its own, or 0. */
uint64_t module_entry_for(struct module *module, uint64_t variable);
/* Whether it may call dlopen or start another program. */
bool module_may_load_more(struct module *module);
/* Whether it is linked with libraries besides the toolchain's. */
bool module_needs_own_libraries(struct module *module);
bool module_uses_macros(struct module *module);
/* Stands in for a build id. */
uint64_t module_code_digest(const struct module *module);
/* As ELF numbers architectures. */
unsigned module_machine(struct module *module);
/* The executable segment that holds `address`; its size is 0 if there is none. */
struct code_bytes module_code_at(struct module *module, uint64_t address);

/* Sorted by address. */
const struct symbol *module_symbols(struct module *module, size_t *count);
const struct symbol *module_symbol_at(struct module *module, uint64_t address);
/* Demangled, with no parameters and no suffix such as ".cold". */
const char *readable_name(const char *raw_name);
const char *symbol_name(const struct symbol *symbol);

/* Innermost first. Returns 0 where there is no debug info. */
size_t module_frames_at(struct module *module, uint64_t address,
			struct source_frame frames[static MOST_INLINED_FRAMES]);

typedef VECTOR(struct source_frame) source_frame_list;

/* The lines that have code. It reads all of the debug info. */
source_frame_list module_lines(struct module *module);

/* Whether a breakpoint on some line or function would lie in `span`. */
bool module_has_stop_in(struct module *module, struct span span);

/* These add the code of a line or function, with all that is inlined into it.
 * They look only at compilation units that an earlier question has read: code
 * that was never sampled or named has nothing to add. */
void module_line_spans(struct module *module, const char *file, int line, span_list *spans);
void module_function_spans(struct module *module, const struct function *function,
			   span_list *spans);

#endif
