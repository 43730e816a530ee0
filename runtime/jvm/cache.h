/* A cache that signal handlers share without a lock: a torn entry fails its check. A sample finds
 * little in the processor's caches, so each look-up that it saves is worth more than it seems. */
#ifndef COZ_JVM_CACHE_H
#define COZ_JVM_CACHE_H

#include "runtime/signal/state.h"

/* An entry is a check and then `count` words. `words` is filled in even if the key is not there. */
static inline bool cache_get(const _Atomic uint64_t *entry, uint64_t key, uint64_t *words,
			     size_t count)
{
	for (size_t i = 0; i < count; i++)
		key = hash_mix(key, words[i] = LOAD(entry[1 + i]));
	return LOAD(entry[0]) == key;
}

static inline void cache_put(_Atomic uint64_t *entry, uint64_t key, const uint64_t *words,
			     size_t count)
{
	for (size_t i = 0; i < count; i++) {
		STORE(entry[1 + i], words[i]);
		key = hash_mix(key, words[i]);
	}
	STORE(entry[0], key);
}

#endif
