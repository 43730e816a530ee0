/* When a class is retransformed, the calls under way in it keep the old code, which the JVM never
 * compiles again. A loop that does the program's work would then run 20 times slower, for good.
 * This tells whether a class has one. */
#ifndef COZ_JVM_LOOPS_H
#define COZ_JVM_LOOPS_H

#include "runtime/jvm/bytecode.h"
#include "runtime/jvm/classes.h"

enum loops loops_of_method(jmethodID method);

/* From a sample in compiled code. `class` is NULL, unless the code took over a loop of that class
 * and the time is that method's own. */
void loops_note_sample(struct java_class *class);
/* Starts the counts of samples afresh. */
void loops_begin(void);
/* Looks on every thread's stack for the classes that were asked about. Their risks go by that. */
void loops_ask_about(struct java_class *class);
void loops_look(JNIEnv *jni);

enum loop_risk {
	RISK_NONE,
	RISK_SLIGHT,  /* a loop is under way, but its time is in what it calls */
	RISK_UNKNOWN, /* that takes more samples to tell */
	RISK_GRAVE,
};

enum loop_risk loops_risk(const struct java_class *class);

#endif
