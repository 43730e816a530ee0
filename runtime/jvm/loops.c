#include "runtime/jvm/loops.h"

#include "runtime/jvm/methods.h"

enum { DEEPEST_STACK = 256, FEWEST_SAMPLES = 30, GRAVE_ONE_IN = 20 };
/* So many samples, with no longer gap than this, show a loop in any one thread. */
enum { STREAK = 4, LONGEST_GAP_IN_TICKS = 5 };

static _Atomic uint32_t samples;
static uint32_t looks;

enum loops loops_of_method(jmethodID method)
{
	AUTO_JVMTI unsigned char *code = NULL;
	jint size;

	return JVMTI(GetBytecodes, method, &size, &code) ?
		       LOOPS_NONE :
		       bytecode_loops((struct input){ code, code + size, false });
}

void loops_note_sample(struct java_class *class)
{
	samples++;
	if (!class)
		return;
	if (atomic_exchange(&class->loop.session, agent.host->session) != agent.host->session)
		class->loop.samples = 0;
	if (agent.ticks - atomic_exchange(&class->loop.tick, agent.ticks) > LONGEST_GAP_IN_TICKS)
		class->loop.streak = 0;
	class->loop.streak++;
	class->loop.samples++;
}

void loops_begin(void)
{
	samples = 0;
}

static void note_frame(jmethodID method)
{
	struct java_class *class = method ? method_class(method_of_id(method)) : NULL;

	if (!class || class->loop.wanted_look != looks)
		return;

	const enum loops loops = loops_of_method(method);

	class->loop.under_way = loops > class->loop.under_way ? loops : class->loop.under_way;
}

void loops_ask_about(struct java_class *class)
{
	class->loop.wanted_look = looks + 1;
	class->loop.under_way = LOOPS_NONE;
}

void loops_look(JNIEnv *jni)
{
	AUTO_JVMTI jvmtiStackInfo *stacks = NULL;
	jint count = 0;

	looks++;
	if (!push_frame(jni))
		return;
	JVMTI(GetAllStackTraces, DEEPEST_STACK, &stacks, &count);
	for (jint i = 0; i < count; i++)
		for (jint level = 0; level < stacks[i].frame_count; level++)
			note_frame(stacks[i].frame_buffer[level].method);
	JNI(PopLocalFrame, NULL);
}

/* A virtual thread's stack is not among those looked at, so a streak counts by itself. */
enum loop_risk loops_risk(const struct java_class *class)
{
	if (class->loop.streak >= STREAK && agent.ticks - class->loop.tick <= LONGEST_GAP_IN_TICKS)
		return RISK_GRAVE;
	if (class->loop.under_way != LOOPS_THAT_WORK)
		return class->loop.under_way == LOOPS_NONE ? RISK_NONE : RISK_SLIGHT;
	if (samples < FEWEST_SAMPLES)
		return RISK_UNKNOWN;

	const uint64_t own = class->loop.session == agent.host->session ? class->loop.samples : 0;

	return own * GRAVE_ONE_IN > samples ? RISK_GRAVE : RISK_SLIGHT;
}
