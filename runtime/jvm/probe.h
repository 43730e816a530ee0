/* The class that points call. Each call passes the number of a probe, which keeps its meaning for
 * as long as the process lives: a loop that is under way goes on calling it after its point has
 * gone. */
#ifndef COZ_JVM_PROBE_H
#define COZ_JVM_PROBE_H

#include "runtime/jvm/request.h"
#include "runtime/jvm/state.h"

/* Gives a number to each request that is counted, and lets only those probes count. */
void probes_connect(struct requests *requests);
void probes_disconnect(void);

/* Defines the class and tries it out, unless that is done. */
bool probe_define(JNIEnv *jni);
/* Whether a class of that loader could call it. One that could not would throw at its point. */
bool probe_is_visible(JNIEnv *jni, jobject loader);

/* From a sample: HotSpot's `thread` is the calling one. */
void probe_note_thread(uintptr_t thread);

#endif
