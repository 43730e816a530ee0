/* Keeps each class's probes as the controller wants them, and its compiled code's lines fine. */
#ifndef COZ_JVM_POINTS_H
#define COZ_JVM_POINTS_H

#include "runtime/jvm/state.h"

void JNICALL points_on_class_file(jvmtiEnv *jvmti, JNIEnv *jni, jclass redefined, jobject loader,
				  const char *name, jobject protection_domain, jint size,
				  const unsigned char *bytes, jint *new_size,
				  unsigned char **new_bytes);
void JNICALL points_on_prepare(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jclass class);

/* The rest are for one thread at a time. */

/* Describes the classes that are loaded, and looks for the locations in them. */
void points_begin(JNIEnv *jni, bool is_new_jvm);
/* Call it at each tick. */
bool points_need_tending(void);
void points_tend(JNIEnv *jni);
/* Takes the probes out. */
void points_end(JNIEnv *jni);

#endif
