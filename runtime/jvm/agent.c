/* The agent's life: it joins a JVM, follows the controller from a thread of its own, and leaves. */
#include "runtime/jvm/compiled.h"
#include "runtime/jvm/layout.h"
#include "runtime/jvm/methods.h"
#include "runtime/jvm/points.h"
#include "runtime/jvm/probe.h"
#include "runtime/jvm/walk.h"
#include "runtime/signal/memory.h"

#include <dlfcn.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>

#define TICK MILLISECONDS(20)

struct agent agent;

static void *library;
static JavaVM *jvm;
static atomic_bool has_thread;
static uint32_t session; /* the one that it has joined, or 0 */
static bool is_usable;

static pthread_mutex_t work_lock = PTHREAD_MUTEX_INITIALIZER;
static atomic_bool is_dead;

/* The JVM should not die while we work in it. But that work may wait for a lock of the dying
 * thread's. */
static void JNICALL on_death(jvmtiEnv *jvmti, JNIEnv *jni)
{
	struct timespec deadline;

	(void)jvmti, (void)jni;
	is_dead = true;
	clock_gettime(CLOCK_REALTIME, &deadline);
	deadline.tv_sec++;
	if (pthread_mutex_timedlock(&work_lock, &deadline) == 0)
		pthread_mutex_unlock(&work_lock);
}

static bool prepare(JNIEnv *jni)
{
	const jvmtiCapabilities capabilities = { .can_tag_objects = 1,
						 .can_get_bytecodes = 1,
						 .can_get_source_file_name = 1,
						 .can_get_line_numbers = 1,
						 .can_generate_compiled_method_load_events = 1,
						 .can_retransform_classes = 1 };
	const jvmtiEventCallbacks callbacks = { .VMDeath = on_death,
						.ClassFileLoadHook = points_on_class_file,
						.ClassPrepare = points_on_prepare,
						.CompiledMethodLoad = compiled_on_load,
						.CompiledMethodUnload = compiled_on_unload };
	jint version;

	if ((*jvm)->GetEnv(jvm, (void **)&agent.jvmti, JVMTI_VERSION_9) ||
	    JVMTI(GetVersionNumber, &version))
		return false;
	version = (version & JVMTI_VERSION_MASK_MAJOR) >> JVMTI_VERSION_SHIFT_MAJOR;
	return version >= COZ_OLDEST_JDK && layout_read(library, version) && classes_prepare(jni) &&
	       !JVMTI(AddCapabilities, &capabilities) &&
	       !JVMTI(SetEventCallbacks, &callbacks, sizeof callbacks) &&
	       !JVMTI(SetEventNotificationMode, JVMTI_ENABLE, JVMTI_EVENT_VM_DEATH, NULL);
}

/* Holds our reading of one method against the JVM's own. */
static bool reads_methods_rightly(JNIEnv *jni)
{
	const jclass class = JNI(FindClass, "java/lang/String");
	const jmethodID id = has_thrown(jni) ?
				     NULL :
				     JNI(GetMethodID, class, "replace", "(CC)Ljava/lang/String;");
	const struct java_class *record =
		has_thrown(jni) || !id ? NULL : class_describe(jni, class);
	AUTO_JVMTI jvmtiLineNumberEntry *lines = NULL;
	uint64_t method;
	jint count;

	if (!record || !memory_read_word(&(struct memory_reader){ 0 }, (uintptr_t)id, &method) ||
	    method_class(method) != record)
		return false;
	/* An image may have been stripped of its lines. */
	return JVMTI(GetLineNumberTable, id, &count, &lines) ||
	       (uint16_t)method_place(method, lines[count - 1].start_location) ==
		       lines[count - 1].line_number;
}

static void set_events(jvmtiEventMode mode)
{
	JVMTI(SetEventNotificationMode, mode, JVMTI_EVENT_CLASS_PREPARE, NULL);
	JVMTI(SetEventNotificationMode, mode, JVMTI_EVENT_COMPILED_METHOD_UNLOAD, NULL);
	/* While this is on, the compilers keep a line for every instruction. */
	JVMTI(SetEventNotificationMode, mode, JVMTI_EVENT_COMPILED_METHOD_LOAD, NULL);
}

static void join(JNIEnv *jni, bool is_new_jvm)
{
	session = agent.host->session;
	if (!agent.jvmti)
		is_usable = prepare(jni) && reads_methods_rightly(jni);
	if (!is_usable) {
		agent.host->shared->jvm_trouble = COZ_JVM_UNKNOWN;
		return;
	}
	probes_disconnect();
	set_events(JVMTI_ENABLE);
	points_begin(jni, is_new_jvm);
	compiled_catch_up();
	*agent.host->walker = walk_java;
	agent.host->shared->jvms_joined++;
}

static void join_late(JNIEnv *jni)
{
	join(jni, false);
}

static void leave(JNIEnv *jni)
{
	*agent.host->walker = NULL;
	probes_disconnect();
	set_events(JVMTI_DISABLE);
	points_end(jni);
	compiled_clear();
}

/* It is a Java thread only meanwhile, so the program seldom sees it. */
static void work_in_jvm(void (*work)(JNIEnv *))
{
	static char name[] = "coz agent";
	JNIEnv *jni;

	pthread_mutex_lock(&work_lock);
	if (!is_dead &&
	    !(*jvm)->AttachCurrentThreadAsDaemon(
		    jvm, (void **)&jni, &(JavaVMAttachArgs){ JNI_VERSION_1_8, name, NULL })) {
		work(jni);
		(*jvm)->DetachCurrentThread(jvm);
	}
	pthread_mutex_unlock(&work_lock);
}

static bool find_jvm(void)
{
	jint (*const get)(JavaVM **, jsize, jsize *) = dlsym(library, "JNI_GetCreatedJavaVMs");
	jsize count = 0;

	return get && get(&jvm, 1, &count) == JNI_OK && count;
}

/* Before JDK 21 a JVM is handed out while it is still being made. This thread comes last. */
static bool has_periodic_thread(void)
{
	glob_t names = { 0 };
	bool is_found = false;

	glob("/proc/self/task/*/comm", GLOB_NOSORT, NULL, &names);
	for (size_t i = 0; i < names.gl_pathc && !is_found; i++) {
		FILE *in = fopen(names.gl_pathv[i], "re");
		char name[sizeof "VM Periodic"];

		is_found = in && fgets(name, sizeof name, in) && strcmp(name, "VM Periodic") == 0;
		if (in)
			fclose(in);
	}
	globfree(&names);
	return is_found;
}

static bool has_controller(void)
{
	return agent.host->plan->controller & FUTEX_TID_MASK;
}

static void follow_session(void)
{
	const struct timespec tick = timespec_of(TICK);
	const struct coz_plan *plan = agent.host->plan;

	while (has_controller()) {
		if (session != agent.host->session &&
		    (session || (has_periodic_thread() && find_jvm())))
			work_in_jvm(join_late);
		else if (is_usable && points_need_tending())
			work_in_jvm(points_tend);
		SYSCALL(nanosleep, &tick, 0);
		agent.ticks += plan->sampling && !plan->resting;
	}
	if (is_usable)
		work_in_jvm(leave);
}

static void *serve(void *unused)
{
	pthread_setname_np(pthread_self(), "coz agent");
	/* Another controller may have come just as it left. */
	do {
		follow_session();
		has_thread = false;
	} while (has_controller() && !atomic_exchange(&has_thread, true));
	return unused;
}

static void start_thread(void)
{
	pthread_attr_t attributes;
	pthread_t thread;
	sigset_t all, before;

	/* No signal of the program's should come to it. The JVM unblocks those that it needs. */
	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &before);
	pthread_attr_init(&attributes);
	pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
	if (pthread_create(&thread, &attributes, serve, NULL) != 0)
		has_thread = false;
	pthread_attr_destroy(&attributes);
	pthread_sigmask(SIG_SETMASK, &before, NULL);
}

__attribute__((visibility("default"))) agent_start coz_agent_start;

void coz_agent_start(struct agent_host *host, void *jvm_library, bool has_created_jvm)
{
	JNIEnv *jni;

	agent.host = host;
	library = jvm_library;
	/* A loop that kept its probe from an earlier attach must not count for another point. */
	probes_disconnect();
	if (has_created_jvm && find_jvm() && !(*jvm)->GetEnv(jvm, (void **)&jni, JNI_VERSION_1_8) &&
	    push_frame(jni)) {
		join(jni, true);
		JNI(PopLocalFrame, NULL);
	}
	if (!atomic_exchange(&has_thread, true))
		start_thread();
}
