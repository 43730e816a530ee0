/* Its package begins with "java", so every loader asks the boot loader for it. But it is in no
 * named module, where registering a native method would print a warning. */
#include "runtime/jvm/probe.h"

#include "runtime/jvm/pool.h"

#include <stdlib.h>

#define UNSAFE "jdk/internal/misc/Unsafe"
#define THREAD_HASH UINT64_C(0x9e3779b97f4a7c15)

enum { MOST_PROBES = 4096, THREAD_BITS = 12, THREADS = 1 << THREAD_BITS };

/* Java code reads these two. The first has addresses in lane 0, and the second what to add. */
static _Atomic(struct coz_counter *) counters[MOST_PROBES];
static _Atomic uint64_t lane_offsets[THREADS];

static uint64_t keys[MOST_PROBES];
static uint16_t probe_count = 1;
static _Atomic(jclass) class_class;
static jmethodID for_name;

void probes_disconnect(void)
{
	for (size_t i = 0; i < MOST_PROBES; i++)
		counters[i] = &agent.host->shared->counters[0][COZ_SPARE_COUNTER];
	/* A thread's lane is known from its first sample, and a virtual thread's never is. */
	for (size_t i = 0; i < THREADS; i++)
		lane_offsets[i] = sizeof(struct coz_counter);
}

void probe_note_thread(uintptr_t thread)
{
	const uint64_t index = thread * THREAD_HASH >> (64 - THREAD_BITS);

	if (index && LOAD(lane_offsets[index]) != agent.host->lane_offset())
		STORE(lane_offsets[index], agent.host->lane_offset());
}

static uint16_t find_probe(const struct requests *requests, const struct request *request)
{
	struct coz_java_request place = request->asked;

	place.counter = 0;

	const uint64_t key = hash_bytes(1, &place, sizeof place);

	/* Two points at one place need a probe each. */
	for (uint16_t probe = 1; probe < probe_count; probe++) {
		bool is_free = keys[probe] == key;

		for (const struct request *other = requests->items; other < request; other++)
			is_free &= other->probe != probe;
		if (is_free)
			return probe;
	}
	if (probe_count == MOST_PROBES)
		return 0;
	keys[probe_count] = key;
	return probe_count++;
}

void probes_connect(struct requests *requests)
{
	struct coz_counter *lane = agent.host->shared->counters[0];
	uint32_t wanted[MOST_PROBES] = { 0 };

	for (struct request *request = requests->items; request < requests->items + requests->count;
	     request++)
		if (request->asked.counter && (request->probe = find_probe(requests, request)))
			wanted[request->probe] = request->asked.counter;
	for (size_t i = 0; i < probe_count; i++)
		counters[i] = &lane[wanted[i] ?: COZ_SPARE_COUNTER];
}

static void JNICALL time_visit(JNIEnv *jni, jclass class, jint probe)
{
	_Atomic(struct coz_counter *) *counter = &counters[(uint32_t)probe % MOST_PROBES];

	(void)jni, (void)class;
	agent.host->time_visit(*counter, (uintptr_t)counter);
}

static void put_operation(struct output *code, int opcode, uint16_t index)
{
	output_number(code, opcode << 16 | index, 3);
}

/* As if from:
 *   Unsafe unsafe = Unsafe.getUnsafe();
 *   long thread = unsafe.getLong(Thread.currentThread(), thread_offset) * THREAD_HASH >>> 52;
 *   unsafe.getAndAddLong(null, unsafe.getLong(counters + 8 * probe) + unsafe.getLong(lane_offsets +
 * 8 * thread), 1);
 */
static void put_counting(struct new_entries *pool, jlong thread_offset, struct output *code)
{
	enum {
		ACONST_NULL = 0x01,
		ICONST_3 = 0x06,
		LCONST_1 = 0x0a,
		BIPUSH = 0x10,
		LDC2_W = 0x14,
		ILOAD_0 = 0x1a,
		ALOAD_1 = 0x2b,
		ASTORE_1 = 0x4c,
		POP2 = 0x58,
		LADD = 0x61,
		LMUL = 0x69,
		LSHL = 0x79,
		LUSHR = 0x7d,
		I2L = 0x85,
		RETURN = 0xb1,
		INVOKEVIRTUAL = 0xb6,
		INVOKESTATIC = 0xb8
	};
	const uint16_t get_long = pool_add_method(pool, UNSAFE, "getLong", "(J)J");

	put_operation(code, INVOKESTATIC,
		      pool_add_method(pool, UNSAFE, "getUnsafe", "()L" UNSAFE ";"));
	output_bytes(code, (uint8_t[]){ ASTORE_1, ALOAD_1, ACONST_NULL, ALOAD_1 }, 4);
	put_operation(code, LDC2_W, pool_add_long(pool, (uintptr_t)counters));
	output_bytes(code, (uint8_t[]){ ILOAD_0, I2L, ICONST_3, LSHL, LADD }, 5);
	put_operation(code, INVOKEVIRTUAL, get_long);
	output_number(code, ALOAD_1, 1);
	put_operation(code, LDC2_W, pool_add_long(pool, (uintptr_t)lane_offsets));
	output_number(code, ALOAD_1, 1);
	put_operation(
		code, INVOKESTATIC,
		pool_add_method(pool, "java/lang/Thread", "currentThread", "()Ljava/lang/Thread;"));
	put_operation(code, LDC2_W, pool_add_long(pool, thread_offset));
	put_operation(code, INVOKEVIRTUAL,
		      pool_add_method(pool, UNSAFE, "getLong", "(Ljava/lang/Object;J)J"));
	put_operation(code, LDC2_W, pool_add_long(pool, THREAD_HASH));
	output_bytes(code,
		     (uint8_t[]){ LMUL, BIPUSH, 64 - THREAD_BITS, LUSHR, ICONST_3, LSHL, LADD }, 7);
	put_operation(code, INVOKEVIRTUAL, get_long);
	output_bytes(code, (uint8_t[]){ LADD, LCONST_1 }, 2);
	put_operation(code, INVOKEVIRTUAL,
		      pool_add_method(pool, UNSAFE, "getAndAddLong", "(Ljava/lang/Object;JJ)J"));
	output_bytes(code, (uint8_t[]){ POP2, RETURN }, 2);
}

static void put_method_head(struct new_entries *pool, int flags, const char *name,
			    struct output *output)
{
	output_number(output, flags, 2);
	output_number(output, pool_add_text(pool, name), 2);
	output_number(output, pool_add_text(pool, "(I)V"), 2);
}

/* All that follows the pool. */
static void put_body(struct new_entries *pool, jlong thread_offset, struct output *output)
{
	enum {
		PUBLIC = 1,
		STATIC = 8,
		FINAL = 0x10,
		SUPER = 0x20,
		NATIVE = 0x100,
		MOST_STACK = 12,
		LOCALS = 2
	};

	output_number(output, PUBLIC | FINAL | SUPER, 2);
	output_number(output, pool_add_class(pool, PROBE_CLASS), 2);
	output_number(output, pool_add_class(pool, "java/lang/Object"), 2);
	output_number(output, 2, 6); /* no interfaces, no fields, two methods */
	put_method_head(pool, PUBLIC | STATIC | NATIVE, "time", output);
	output_number(output, 0, 2);
	put_method_head(pool, PUBLIC | STATIC, "count", output);
	output_number(output, 1, 2);
	output_number(output, pool_add_text(pool, "Code"), 2);

	const size_t attribute = output_open_length(output);

	output_number(output, MOST_STACK << 16 | LOCALS, 4);

	const size_t code = output_open_length(output);

	put_counting(pool, thread_offset, output);
	output_close_length(output, code);
	output_number(output, 0, 4); /* no handlers, no attributes */
	output_close_length(output, attribute);
	output_number(output, 0, 2);
}

static jclass define_class(JNIEnv *jni, jlong thread_offset)
{
	enum { JAVA_8 = 52 };
	struct new_entries pool = { .count = 1 };
	struct output body = { 0 }, file = { 0 };

	put_body(&pool, thread_offset, &body);
	output_number(&file, 0xcafebabe, 4);
	output_number(&file, JAVA_8, 4);
	output_number(&file, pool.count, 2);
	output_bytes(&file, pool.output.bytes, pool.output.size);
	output_bytes(&file, body.bytes, body.size);

	const jclass class =
		JNI(DefineClass, PROBE_CLASS, NULL, (const jbyte *)file.bytes, (jsize)file.size);

	free(pool.output.bytes);
	free(body.bytes);
	free(file.bytes);
	return has_thrown(jni) ? NULL : class;
}

/* Where a Thread has the address of HotSpot's own record of it, or 0. */
static jlong find_thread_offset(JNIEnv *jni, jclass unsafe)
{
	const jmethodID get = JNI(GetStaticMethodID, unsafe, "getUnsafe", "()L" UNSAFE ";");
	const jmethodID offset_of = has_thrown(jni) ? NULL :
						      JNI(GetMethodID, unsafe, "objectFieldOffset",
							  "(Ljava/lang/Class;Ljava/lang/String;)J");
	const jobject instance =
		has_thrown(jni) || !offset_of ? NULL : JNI(CallStaticObjectMethod, unsafe, get);
	const jclass thread =
		has_thrown(jni) || !instance ? NULL : JNI(FindClass, "java/lang/Thread");
	const jstring name = has_thrown(jni) || !thread ? NULL : JNI(NewStringUTF, "eetop");
	const jlong offset = has_thrown(jni) || !name ?
				     0 :
				     JNI(CallLongMethod, instance, offset_of, thread, name);

	return has_thrown(jni) ? 0 : offset;
}

static bool try_out(JNIEnv *jni, jclass probe, jclass unsafe)
{
	static char name[] = "time", type[] = "(I)V";

	if (JVMTI(AddModuleExports, JNI(GetModule, unsafe), "jdk.internal.misc",
		  JNI(GetModule, probe)))
		return false;
	JNI(RegisterNatives, probe, &(JNINativeMethod){ name, type, time_visit }, 1);

	const jmethodID count =
		has_thrown(jni) ? NULL : JNI(GetStaticMethodID, probe, "count", type);

	if (!has_thrown(jni) && count)
		JNI(CallStaticVoidMethod, probe, count, 0);
	return !has_thrown(jni) && count;
}

bool probe_define(JNIEnv *jni)
{
	if (class_class)
		return true;

	const jclass unsafe = JNI(FindClass, UNSAFE);
	const jlong thread_offset = has_thrown(jni) ? 0 : find_thread_offset(jni, unsafe);
	const jclass probe = thread_offset ? define_class(jni, thread_offset) : NULL;

	if (!probe || !try_out(jni, probe, unsafe))
		return false;

	const jclass class = JNI(GetObjectClass, probe);

	for_name = JNI(GetStaticMethodID, class, "forName",
		       "(Ljava/lang/String;ZLjava/lang/ClassLoader;)Ljava/lang/Class;");
	class_class = has_thrown(jni) ? NULL : JNI(NewGlobalRef, class);
	return class_class;
}

bool probe_is_visible(JNIEnv *jni, jobject loader)
{
	if (!class_class || !loader)
		return class_class;

	const jstring name = JNI(NewStringUTF, "java.coz.Probe");
	const jobject found = has_thrown(jni) ? NULL :
						JNI(CallStaticObjectMethod, class_class, for_name,
						    name, JNI_FALSE, loader);

	return !has_thrown(jni) && found;
}
