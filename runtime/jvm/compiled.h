/* What was inlined at each address of each compiled method. */
#ifndef COZ_JVM_COMPILED_H
#define COZ_JVM_COMPILED_H

#include "runtime/jvm/blobs.h"
#include "runtime/jvm/state.h"

struct scope {
	uintptr_t method;
	uint32_t index;	 /* of its bytecode */
	uint32_t caller; /* how many scopes back that is, or 0 */
};

struct compiled {
	_Atomic(struct compiled *) next;
	struct compiled *next_retired;
	uintptr_t code;
	jmethodID id;
	int compile_id;
	bool is_coarse;	 /* it was compiled before we listened, so only its calls have lines */
	bool is_in_loop; /* it took over a call that was under way, whose loops do work of their own
			  */
	uint32_t count;
	struct scope *scopes;
	struct compiled_range {
		uint32_t end, scope;
	} ranges[];
};

/* These three are safe in a signal handler. What it finds lasts until it stops reading. */
void compiled_begin_reading(void);
void compiled_end_reading(void);
const struct compiled *compiled_find(const struct blob *blob);
/* The innermost scope of the instruction that ends at `pc`, or NULL. */
const struct scope *compiled_scope(const struct compiled *compiled, uintptr_t pc);

static inline const struct scope *scope_caller(const struct scope *scope)
{
	return scope->caller ? scope - scope->caller : NULL;
}

void JNICALL compiled_on_load(jvmtiEnv *jvmti, jmethodID method, jint size, const void *code,
			      jint map_size, const jvmtiAddrLocationMap *map, const void *records);
void JNICALL compiled_on_unload(jvmtiEnv *jvmti, jmethodID method, const void *code);

/* Takes in the methods that are compiled already. */
void compiled_catch_up(void);
void compiled_clear(void);
/* Changes whenever other code may have come to lie at some address. Safe in a signal handler. */
uint64_t compiled_epoch(void);

#endif
