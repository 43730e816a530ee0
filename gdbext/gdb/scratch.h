/* Memory that lasts for one call from GDB, and lists of words.
 *
 * Rules for all of the plug-in: it runs inside the user's debugger, so it links
 * libc alone, never exits or aborts, and leaves signal handlers alone. If memory
 * runs out, text comes back empty and the command fails at its end.
 */
#ifndef COZ_GDBEXT_SCRATCH_H
#define COZ_GDBEXT_SCRATCH_H

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>

#define PRINTF_LIKE(n) __attribute__((format(printf, n, (n) + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Zeroed, or NULL. */
void *scratch_allocate(size_t size);
PRINTF_LIKE(1) char *scratch_format(const char *format, ...);
__attribute__((format(printf, 1, 0))) char *scratch_vformat(const char *format, va_list arguments);
/* Frees it all. Returns false if any allocation failed since the last call. */
bool scratch_release(void);

/* Starts zeroed. */
struct words {
	const char **items;
	size_t count, capacity;
};

void words_add(struct words *words, const char *word);
/* "" past the end. */
const char *word_at(const struct words *words, size_t index);
/* Splits at spaces, as a shell would: quotes group, and are removed. */
struct words words_split(const char *text);
struct words lines_of(const char *text);

bool same(const char *a, const char *b);
/* What follows `prefix`, or NULL if the text does not start with it. */
const char *after(const char *text, const char *prefix);
/* The whole text as a number above 0, or else 0. */
int number_of(const char *text);

#endif
