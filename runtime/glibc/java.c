#include "runtime/glibc/java.h"

#include "runtime/agent.h"
#include "runtime/signal/modules.h"
#include "runtime/signal/unwind.h"
#include "runtime/wrap/wrapper.h"

#include <dlfcn.h>
#include <string.h>

typedef int create_function(void *jvm, void *environment, void *arguments);

static create_function *real_create;
static atomic_bool has_met_jvm;

static uint64_t own_lane_offset(void)
{
	return lane_offset;
}

static void time_visit(struct coz_counter *counter, uintptr_t site)
{
	wait_time_visit(current_thread(), site,
			(struct coz_counter *)((char *)counter + lane_offset), NULL);
}

static void start_agent(bool has_created_jvm)
{
	static struct agent_host host = { .walker = &foreign_walker,
					  .module_of_classes = module_of_classes,
					  .lane_offset = own_lane_offset,
					  .time_visit = time_visit };
	static agent_start *start;
	void *jvm = runtime.shared && controller_lives() ?
			    dlopen("libjvm.so", RTLD_LAZY | RTLD_NOLOAD) :
			    NULL;

	if (!jvm)
		return;
	has_met_jvm = true;

	void *agent =
		!start && runtime.plan->agent[0] ? dlopen(runtime.plan->agent, RTLD_NOW) : NULL;

	if (agent)
		start = (agent_start *)real_dlsym()(agent, AGENT_START);
	if (!start) {
		runtime.shared->jvm_trouble = COZ_JVM_NO_AGENT;
		return;
	}
	host.shared = runtime.shared;
	host.plan = runtime.plan;
	host.is_load = runtime.is_load;
	host.session++;
	start(&host, jvm, has_created_jvm);
}

void java_join(void)
{
	start_agent(false);
}

static int create_jvm(void *jvm, void *environment, void *arguments)
{
	has_met_jvm = true;

	const int failure = real_create(jvm, environment, arguments);

	if (!failure)
		start_agent(true);
	return failure;
}

static void *look_up_creation(void *handle, const char *name)
{
	real_create = (create_function *)real_dlsym()(handle, name);
	return real_create ? (void *)create_jvm : NULL;
}

dlsym_function *java_before_dlsym(const void *handle, const char *name)
{
	if (!runtime.shared || has_met_jvm || !name || handle == RTLD_DEFAULT ||
	    handle == RTLD_NEXT)
		return real_dlsym();
	if (strcmp(name, "JNI_CreateJavaVM") == 0)
		return look_up_creation;
	/* A program that is linked with the JVM has made one, which now wants a native method. */
	if (strncmp(name, "Java_", strlen("Java_")) == 0)
		java_join();
	return real_dlsym();
}
