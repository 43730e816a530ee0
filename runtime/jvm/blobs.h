/* Finds the piece of generated code that holds an address. Safe in a signal handler. */
#ifndef COZ_JVM_BLOBS_H
#define COZ_JVM_BLOBS_H

#include <stdbool.h>
#include <stdint.h>

/* So many bytes can be read on either side of an address that lies in a blob. */
enum { BLOB_MARGIN = 16 };

/* In bytes. */
enum { LARGEST_FRAME = 1 << 20 };

struct blob {
	uintptr_t address, code; /* both 0 if there is none */
	uint32_t frame_size;	 /* in bytes, with the return address; 0 if it has no fixed frame */
	int frame_complete;	 /* how far into the code that frame is built */
};

bool is_in_code_cache(uintptr_t pc);
struct blob blob_at(uintptr_t pc);
bool blob_name_has(const struct blob *blob, const char *part);

/* For a compiled method. */
uintptr_t blob_method(const struct blob *blob);
int blob_compile_id(const struct blob *blob);
/* Whether it was compiled to take over a loop that was under way. */
bool blob_enters_loop(const struct blob *blob);

#endif
