#include "runtime/jvm/classes.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* The second bounds memory in a program that generates classes without end. */
enum { BUCKETS = 1 << 15, MOST_CLASSES = 1 << 18 };

static _Atomic(struct java_class *) buckets[BUCKETS];
static _Atomic size_t class_count;

static _Atomic(struct jar {
	struct jar *next;
	uint64_t key;
	char path[];
} *) jars;

/* Fields, since a method could ask a security manager. Only one of the first two exists. */
static jmethodID domain_method;
static jfieldID domain_field, code_source_field, location_field, protocol_field, path_field;

static jfieldID find_field(JNIEnv *jni, const char *class_name, const char *name, const char *type)
{
	const jclass class = JNI(FindClass, class_name);
	const jfieldID field = has_thrown(jni) ? NULL : JNI(GetFieldID, class, name, type);

	return has_thrown(jni) ? NULL : field;
}

bool classes_prepare(JNIEnv *jni)
{
	domain_method = JNI(GetMethodID, JNI(FindClass, "java/lang/Class"), "getProtectionDomain0",
			    "()Ljava/security/ProtectionDomain;");
	if (has_thrown(jni))
		domain_field = find_field(jni, "java/lang/Class", "protectionDomain",
					  "Ljava/security/ProtectionDomain;");
	code_source_field = find_field(jni, "java/security/ProtectionDomain", "codesource",
				       "Ljava/security/CodeSource;");
	location_field = find_field(jni, "java/security/CodeSource", "location", "Ljava/net/URL;");
	protocol_field = find_field(jni, "java/net/URL", "protocol", "Ljava/lang/String;");
	path_field = find_field(jni, "java/net/URL", "path", "Ljava/lang/String;");
	return (domain_method || domain_field) && code_source_field && location_field &&
	       protocol_field && path_field;
}

static struct java_class *find_by_key(uint64_t key)
{
	struct java_class *class = buckets[key % BUCKETS];

	while (class && class->key != key)
		class = class->next;
	return class;
}

struct java_class *class_find(const char *name, size_t size)
{
	struct java_class *class = find_by_key(hash_bytes(1, name, size));

	return class && class->source ? class : NULL;
}

struct java_class *class_ensure(const char *name)
{
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	const uint64_t key = hash_bytes(1, name, strlen(name));

	pthread_mutex_lock(&lock);

	struct java_class *class = find_by_key(key);

	if (!class && class_count < MOST_CLASSES &&
	    (class = calloc(1, sizeof *class + strlen(name) + 1))) {
		class->key = key;
		memcpy(class->name, name, strlen(name) + 1);
		class->next = buckets[key % BUCKETS];
		buckets[key % BUCKETS] = class;
		class_count++;
	}
	pthread_mutex_unlock(&lock);
	if (!class)
		agent.host->shared->troubles[COZ_TROUBLE_METHODS]++;
	return class;
}

static const char *lasting_jar(const char *path)
{
	const uint64_t key = hash_bytes(1, path, strlen(path));
	struct jar *jar = jars;

	while (jar && jar->key != key)
		jar = jar->next;
	if (jar || !(jar = malloc(sizeof *jar + strlen(path) + 1)))
		return jar ? jar->path : COZ_GENERATED_CLASSES;
	jar->key = key;
	memcpy(jar->path, path, strlen(path) + 1);
	jar->next = jars;
	while (!atomic_compare_exchange_weak(&jars, &jar->next, jar))
		continue;
	return jar->path;
}

static void read_string(JNIEnv *jni, jobject object, jfieldID field, char text[static COZ_MAX_PATH])
{
	const jstring string = JNI(GetObjectField, object, field);

	text[0] = '\0';
	if (string && JNI(GetStringUTFLength, string) < COZ_MAX_PATH)
		JNI(GetStringUTFRegion, string, 0, JNI(GetStringLength, string), text);
	has_thrown(jni);
}

static void decode_url(char *text)
{
	for (const char *at = text; (*text = *at++); text++) {
		if (*text == '%' && isxdigit((unsigned char)at[0]) &&
		    isxdigit((unsigned char)at[1])) {
			*text = (char)strtol((char[]){ at[0], at[1], '\0' }, NULL, 16);
			at += 2;
		}
	}
}

static bool has_prefix(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

const char *jar_of(JNIEnv *jni, jobject loader, jobject protection_domain)
{
	const jobject source = protection_domain ?
				       JNI(GetObjectField, protection_domain, code_source_field) :
				       NULL;
	const jobject url = source ? JNI(GetObjectField, source, location_field) : NULL;
	char path[COZ_MAX_PATH];

	if (!loader || !url)
		return loader ? COZ_GENERATED_CLASSES : COZ_JDK_CLASSES;
	read_string(jni, url, protocol_field, path);

	const bool is_in_image = strcmp(path, "jrt") == 0;

	read_string(jni, url, path_field, path);
	if (is_in_image && (has_prefix(path, "/java.") || has_prefix(path, "/jdk.")))
		return COZ_JDK_CLASSES;
	decode_url(path);
	/* A jar within a jar has a URL for its path, and a module of the image is no file. */
	return path[0] ? lasting_jar(path + is_in_image +
				     has_prefix(path, "file:") * strlen("file:")) :
			 COZ_GENERATED_CLASSES;
}

bool jar_is_jdk(const char *jar)
{
	return strcmp(jar, COZ_JDK_CLASSES) == 0;
}

struct class_names class_names_of(const struct java_class *class)
{
	return (struct class_names){ class->name, class->source, jar_is_jdk(class->jar) };
}

struct java_class *class_of(jclass class)
{
	AUTO_JVMTI char *signature = NULL;

	if (JVMTI(GetClassSignature, class, &signature, NULL) || signature[0] != 'L' ||
	    strchr(signature, '.') || strstr(signature, "$$Lambda$") ||
	    has_prefix(signature, "Ljava/lang/invoke/LambdaForm$"))
		return NULL;
	signature[strlen(signature) - 1] = '\0';
	return class_ensure(signature + 1);
}

static const char *find_jar(JNIEnv *jni, jclass class, const char *name)
{
	jobject loader = NULL, domain = NULL;

	/* Reflection and proxies make classes in loaders of their own. */
	if (JVMTI(GetClassLoader, class, &loader) || !loader || has_prefix(name, "jdk/internal/") ||
	    has_prefix(name, "jdk/proxy") || has_prefix(name, "com/sun/proxy/"))
		return COZ_JDK_CLASSES;
	domain = domain_method ? JNI(CallObjectMethod, class, domain_method) :
				 JNI(GetObjectField, class, domain_field);
	return jar_of(jni, loader, has_thrown(jni) ? NULL : domain);
}

/* What it replaces is not freed, since a sample may be reading that. */
static void learn_source(struct java_class *record, jclass class)
{
	AUTO_JVMTI char *file = NULL;
	const size_t size = JVMTI(GetSourceFileName, class, &file) ? 0 : strlen(file);
	char *source = source_path_of(
		record->name, (struct input){ (uint8_t *)file, (uint8_t *)file + size, false });

	if (source && !(record->source && strcmp(record->source, source) == 0))
		record->source = source;
	else
		free(source);
}

struct java_class *class_describe(JNIEnv *jni, jclass class)
{
	struct java_class *record = class_of(class);

	if (!record || !push_frame(jni))
		return NULL;
	record->jar = find_jar(jni, class, record->name);
	JNI(PopLocalFrame, NULL);
	learn_source(record, class);
	return record->source ? record : NULL;
}
