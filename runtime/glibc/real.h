/* Finds the functions that the runtime's wrappers stand in front of. */
#ifndef COZ_RUNTIME_REAL_H
#define COZ_RUNTIME_REAL_H

#include "runtime/arch.h"

#define EXPORT __attribute__((visibility("default")))

struct real_function {
	void *address;
	const char *name;
	const char *version; /* NULL for the newest */
} __attribute__((aligned(32)));

/* The next definition of `name`. Each use adds itself to a table. */
#define REAL(name) REAL_VERSION(name, 0)
#define REAL_VERSION(name, version)                                                              \
	({                                                                                       \
		REAL_ENTRY(name, version);                                                       \
		(__typeof__(&(name)))(__builtin_expect(!!real_.address, 1) ? real_.address :     \
									     real_find(&real_)); \
	})

/* For a quick path: NULL until the table is filled in. */
#define REAL_IF_FOUND(name)                         \
	({                                          \
		REAL_ENTRY(name, 0);                \
		(__typeof__(&(name)))real_.address; \
	})

#define REAL_ENTRY(name, version)         \
	static struct real_function real_ \
		__attribute__((section("coz_real"), used)) = { 0, #name, version }

/* The linker defines these, around that table. */
extern struct real_function first_real[] __asm__("__start_coz_real")
	__attribute__((visibility("hidden")));
extern struct real_function end_of_real[] __asm__("__stop_coz_real")
	__attribute__((visibility("hidden")));

typedef void *dlsym_function(void *handle, const char *name);

/* REAL(dlsym) would need itself. */
dlsym_function *real_dlsym(void);
void *real_find(struct real_function *function);
/* For a function whose first version behaves otherwise, the one that we wrap. Else NULL. The
 * architecture's folder defines it. */
const char *real_newer_version(const char *name);

/* False if another library stands between us and libc for that function. */
bool real_is_libc(const void *function);

/* Fills in the whole table, since dlsym is not safe in a signal handler. */
void real_find_all(void);

#endif
