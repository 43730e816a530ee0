/* A class's tag is the digest of the probes that it has. Two loaders may have classes of one name,
 * so that cannot be kept by name. */
#include "runtime/jvm/points.h"

#include "runtime/jvm/class_file.h"
#include "runtime/jvm/loops.h"
#include "runtime/jvm/methods.h"
#include "runtime/jvm/probe.h"
#include "runtime/jvm/search.h"

#include <stdlib.h>
#include <string.h>

enum { TICKS_TO_WATCH = 8, TICKS_BETWEEN_TRIES = 50 };
/* Each round of recompiling costs the program, so it has to mend a tenth of the samples. */
enum { MOST_ROUNDS = 5, FEWEST_SAMPLES = 30, COARSE_ONE_IN = 10, STILL_COARSE_ONE_IN = 4 };

/* The tag of a class that was loaded before the present points were known. */
enum { STALE = 1 };

static const struct requests no_requests;
/* Callbacks may still be reading an earlier one, so none is freed. */
static _Atomic(const struct requests *) requests = &no_requests;
static atomic_bool is_behind; /* some class lacks the probes that it should have */
static atomic_bool is_surveying;
static uint32_t next_try, next_look, rounds;
static bool refines, is_starting;

static bool may_concern(const struct requests *current, struct class_names names)
{
	for (uint32_t i = 0; i < current->count; i++)
		if (current->items[i].probe && request_fits_class(&current->items[i], names))
			return true;
	return false;
}

void JNICALL points_on_class_file(jvmtiEnv *jvmti, JNIEnv *jni, jclass redefined, jobject loader,
				  const char *name, jobject protection_domain, jint size,
				  const unsigned char *bytes, jint *new_size,
				  unsigned char **new_bytes)
{
	const struct requests *current = requests;
	struct class_names names = { .name = name };

	(void)jvmti;
	if (!name || !may_concern(current, names) || !push_frame(jni))
		return;
	names.is_jdk = jar_is_jdk(jar_of(jni, loader, protection_domain));

	const struct rewritten rewritten =
		class_file_rewrite((struct input){ bytes, bytes + size, false }, names, current);
	struct java_class *record = rewritten.has_probes ? class_ensure(name) : NULL;

	if (record) {
		record->signs = rewritten.has_failed	       ? COZ_JAVA_TOO_LARGE :
				!probe_is_visible(jni, loader) ? COZ_JAVA_OUT_OF_REACH :
								 0;
		if (!record->signs && !JVMTI(Allocate, (jlong)rewritten.output.size, new_bytes)) {
			memcpy(*new_bytes, rewritten.output.bytes, rewritten.output.size);
			*new_size = (jint)rewritten.output.size;
		}
		record->signs |= redefined ? COZ_JAVA_LATE : 0;
	}
	free(rewritten.output.bytes);
	JNI(PopLocalFrame, NULL);
}

static uint64_t tag_of(jclass class)
{
	jlong tag = 0;

	JVMTI(GetTag, class, &tag);
	return tag;
}

void JNICALL points_on_prepare(jvmtiEnv *jvmti, JNIEnv *jni, jthread thread, jclass class)
{
	(void)jvmti, (void)thread;
	methods_forget();

	const struct java_class *record = class_describe(jni, class);
	const uint64_t wanted = record ? search_class(requests, class, record) : 0;

	if (wanted && (is_surveying || tag_of(class) == STALE))
		is_behind = true;
	else if (wanted || tag_of(class))
		JVMTI(SetTag, class, (jlong)wanted);
}

static bool is_prepared(jclass class)
{
	jint status = 0;

	JVMTI(GetClassStatus, class, &status);
	return status & JVMTI_CLASS_STATUS_PREPARED;
}

/* Until a class is prepared, the JVM does not tell what methods it has. */
static bool lacks_probes(jclass class, const struct java_class *record)
{
	return is_prepared(class) ? search_class(requests, class, record) != tag_of(class) :
				    is_starting && tag_of(class) == STALE;
}

static bool survey(JNIEnv *jni, jclass class)
{
	const struct java_class *record = class_describe(jni, class);

	if (record && !is_prepared(class) && may_concern(requests, class_names_of(record)))
		JVMTI(SetTag, class, STALE);
	return record && lacks_probes(class, record);
}

struct class_list {
	jint count;
	jclass *items;
};

/* Those that `keeps` chooses, as global references. Native code that the hook calls would be warned
 * of so many local ones by -Xcheck:jni. */
static struct class_list choose_classes(JNIEnv *jni, bool (*keeps)(JNIEnv *, jclass))
{
	struct class_list chosen = { 0 };
	jint count = 0;

	if (!push_frame(jni))
		return chosen;
	JVMTI(GetLoadedClasses, &count, &chosen.items);
	JNI(EnsureLocalCapacity, 2 * count);
	has_thrown(jni);
	for (jint i = 0; i < count; i++)
		if (keeps(jni, chosen.items[i]))
			chosen.items[chosen.count++] = JNI(NewGlobalRef, chosen.items[i]);
	JNI(PopLocalFrame, NULL);
	return chosen;
}

static void free_classes(JNIEnv *jni, struct class_list *classes)
{
	for (jint i = 0; i < classes->count; i++)
		JNI(DeleteGlobalRef, classes->items[i]);
	jvmti_free_at(&classes->items);
}

/* NULL while the controller is writing them. */
static struct requests *copy_requests(void)
{
	const struct coz_plan *plan = agent.host->plan;
	const uint32_t generation = plan->java_generation;
	const uint32_t count = smaller(plan->java_request_count, COZ_MAX_JAVA_REQUESTS);
	struct requests *copy = calloc(1, sizeof *copy + count * sizeof *copy->items);

	for (uint32_t i = 0; copy && i < count; i++) {
		copy->items[i].asked = plan->java_requests[i];
		if (agent.host->is_load &&
		    agent.host->shared->java_findings[i].signs & COZ_JAVA_IN_PROGRAM)
			copy->items[i].asked.counter = 0;
	}
	atomic_thread_fence(memory_order_acquire);
	if (!copy || generation % 2 || generation != plan->java_generation) {
		free(copy);
		return NULL;
	}
	copy->generation = generation;
	copy->count = count;
	return copy;
}

static void use_requests(JNIEnv *jni, const struct requests *current)
{
	bool has_probes = false;

	for (uint32_t i = 0; i < current->count; i++)
		has_probes |= current->items[i].probe != 0;
	if (has_probes && !probe_define(jni))
		agent.host->shared->jvm_trouble = COZ_JVM_UNKNOWN;
	is_surveying = true;
	requests = current;
	JVMTI(SetEventNotificationMode, has_probes ? JVMTI_ENABLE : JVMTI_DISABLE,
	      JVMTI_EVENT_CLASS_FILE_LOAD_HOOK, NULL);

	struct class_list behind = choose_classes(jni, survey);

	is_surveying = false;
	if (behind.count)
		is_behind = true;
	free_classes(jni, &behind);
}

static void follow_controller(JNIEnv *jni)
{
	struct requests *copy = copy_requests();

	if (copy)
		probes_connect(copy);
	use_requests(jni, copy ?: requests);
	next_try = agent.ticks + TICKS_TO_WATCH;
}

static bool needs_change(JNIEnv *jni, jclass class)
{
	struct java_class *record = class_of(class);

	(void)jni;
	if (!record || !record->source ||
	    !((refines && record->is_coarse) || lacks_probes(class, record)))
		return false;
	loops_ask_about(record);
	return true;
}

/* Finer lines are not worth any risk. */
static bool may_change(jclass class, struct java_class *record)
{
	const enum loop_risk risk = loops_risk(record);

	if (!lacks_probes(class, record))
		return risk == RISK_NONE;
	if (risk == RISK_GRAVE) {
		record->signs = COZ_JAVA_LOOPING;
		search_class(requests, class, record);
	}
	if (risk == RISK_UNKNOWN)
		next_try = agent.ticks + TICKS_TO_WATCH;
	if (risk > RISK_SLIGHT)
		is_behind = true;
	return risk <= RISK_SLIGHT;
}

static struct class_list classes_to_change(JNIEnv *jni)
{
	struct class_list classes = choose_classes(jni, needs_change);
	const jint count = classes.count;

	if (count)
		loops_look(jni);
	classes.count = 0;
	for (jint i = 0; i < count; i++) {
		struct java_class *record = class_of(classes.items[i]);

		if (record && may_change(classes.items[i], record))
			classes.items[classes.count++] = classes.items[i];
		else
			JNI(DeleteGlobalRef, classes.items[i]);
	}
	return classes;
}

static void retransform(JNIEnv *jni)
{
	is_behind = false;
	next_try = agent.ticks + TICKS_BETWEEN_TRIES;

	struct class_list classes = classes_to_change(jni);
	/* Together they take one pause, but one that is refused stops all. */
	const bool are_done =
		!classes.count || !JVMTI(RetransformClasses, classes.count, classes.items);

	for (jint i = 0; i < classes.count; i++) {
		const bool is_refused =
			!are_done && JVMTI(RetransformClasses, 1, &classes.items[i]);
		struct java_class *record = class_of(classes.items[i]);

		methods_forget();
		if (!record)
			continue;
		record->is_coarse = false;
		record->signs = is_refused ? COZ_JAVA_REFUSED :
					     record->signs & (is_starting ? ~COZ_JAVA_LATE : ~0);
		JVMTI(SetTag, classes.items[i],
		      (jlong)search_class(requests, classes.items[i], record));
	}
	free_classes(jni, &classes);
	refines = false;
	next_look = agent.ticks + TICKS_TO_WATCH;
	agent.compiled_samples = agent.coarse_samples = 0;
}

void points_begin(JNIEnv *jni, bool is_new_jvm)
{
	rounds = 0;
	next_look = agent.ticks + TICKS_TO_WATCH;
	is_starting = is_new_jvm;
	loops_begin();
	follow_controller(jni);
	if (is_starting && is_behind)
		retransform(jni);
	is_starting = false;
}

static void judge_lines(void)
{
	const uint32_t all = atomic_exchange(&agent.compiled_samples, 0);
	const uint32_t coarse = atomic_exchange(&agent.coarse_samples, 0);

	next_look = agent.ticks + TICKS_TO_WATCH;
	if (rounds < MOST_ROUNDS && !agent.host->plan->keeps_compiled_code)
		rounds += refines = coarse * COARSE_ONE_IN > all;
	else if (coarse * STILL_COARSE_ONE_IN > all)
		agent.host->shared->troubles[COZ_TROUBLE_COARSE_LINES]++;
}

static bool is_due(void)
{
	return refines || (is_behind && agent.ticks >= next_try);
}

bool points_need_tending(void)
{
	const struct requests *current = requests;

	if (agent.ticks >= next_look && agent.compiled_samples >= FEWEST_SAMPLES)
		judge_lines();
	return is_due() || current->generation != agent.host->plan->java_generation;
}

void points_tend(JNIEnv *jni)
{
	const struct requests *current = requests;

	if (current->generation != agent.host->plan->java_generation)
		follow_controller(jni);
	if (is_due())
		retransform(jni);
}

void points_end(JNIEnv *jni)
{
	refines = false;
	use_requests(jni, &no_requests);
	if (is_behind)
		retransform(jni);
}
