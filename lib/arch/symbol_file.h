/* Describes trampolines to GDB, as an ELF file for its JIT interface. */
#ifndef COZ_SYMBOL_FILE_H
#define COZ_SYMBOL_FILE_H

#include "lib/arch/trampoline.h"

struct named_trampoline {
	const char *name;
	const struct trampoline *trampoline;
	uint64_t bias; /* of its module */
};

typedef VECTOR(uint8_t) byte_list;

/* Gives each a name and a way to unwind. They lie in the arena of `loaded`.
 * The caller frees the bytes. */
byte_list symbol_file_build(const struct named_trampoline *all, size_t count,
			    const struct coz_loaded_module *loaded);

#endif
