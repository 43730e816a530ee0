/* What the agent's parts share.
 *
 * Unlike the runtime, the agent has a thread and calls malloc. But walk.c and all that it calls run
 * in a signal handler, and read nothing of the JVM's that they have not shown to be there.
 */
#ifndef COZ_JVM_STATE_H
#define COZ_JVM_STATE_H

#include "runtime/agent.h"
#include "runtime/signal/state.h"

#include <jvmti.h>

struct agent {
	struct agent_host *host;
	jvmtiEnv *jvmti;
	_Atomic uint32_t ticks; /* of its thread, while samples are being taken */
	/* Samples in compiled code, and those with coarse lines, since the last look. */
	_Atomic uint32_t compiled_samples, coarse_samples;
};

extern struct agent agent __attribute__((visibility("hidden")));

#define JVMTI(function, ...) (*agent.jvmti)->function(agent.jvmti, __VA_ARGS__)
#define JNI(function, ...) (*jni)->function(jni __VA_OPT__(, ) __VA_ARGS__)

static inline void jvmti_free_at(void *pointer)
{
	unsigned char *memory;

	__builtin_memcpy(&memory, pointer, sizeof memory);
	JVMTI(Deallocate, memory);
}

#define AUTO_JVMTI __attribute__((cleanup(jvmti_free_at)))

/* Clears the exception, which is never the program's. */
static inline bool has_thrown(JNIEnv *jni)
{
	const bool has_one = JNI(ExceptionCheck);

	if (has_one)
		JNI(ExceptionClear);
	return has_one;
}

/* For a few local references. PopLocalFrame ends it. */
static inline bool push_frame(JNIEnv *jni)
{
	enum { REFERENCES = 32 };
	const bool is_pushed = JNI(PushLocalFrame, REFERENCES) == JNI_OK;

	has_thrown(jni);
	return is_pushed;
}

#endif
