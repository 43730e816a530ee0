/* What the agent knows of each class. Classes of one name share a record, which is never freed. */
#ifndef COZ_JVM_CLASSES_H
#define COZ_JVM_CLASSES_H

#include "runtime/jvm/request.h"
#include "runtime/jvm/state.h"

struct java_class {
	struct java_class *next;
	uint64_t key;
	_Atomic(const char *) jar, source; /* NULL until it is described; `source` is set last */
	_Atomic uint32_t signs;		   /* of the last attempt to give it probes */
	/* See loops.c. */
	struct {
		_Atomic uint32_t samples, streak, tick, session;
		uint32_t wanted_look, under_way;
	} loop;
	atomic_bool is_coarse; /* samples have met it in code with coarse lines */
	char name[];
};

/* Safe in a signal handler. NULL unless it is described. */
struct java_class *class_find(const char *name, size_t size);
/* NULL if there are too many. */
struct java_class *class_ensure(const char *name);

/* These give NULL for an array, and for a class that the JVM hides from stack traces. */
struct java_class *class_of(jclass class);
struct java_class *class_describe(JNIEnv *jni, jclass class);

struct class_names class_names_of(const struct java_class *class);
bool jar_is_jdk(const char *jar);
/* The result lasts. Either argument may be NULL. */
const char *jar_of(JNIEnv *jni, jobject loader, jobject protection_domain);

/* Call it before the others. */
bool classes_prepare(JNIEnv *jni);

#endif
