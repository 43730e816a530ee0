/* Whether Java code can be profiled. */
#include "lib/doctor/trials.h"

#include "lib/base/system.h"
#include "lib/base/text.h"
#include "lib/symbols/java.h"

static struct error *check_agent(void)
{
	AUTO_FREE char *path = find_agent();

	return path ? NULL :
		      error_advise(
			      error_new("coz was built without its agent for JVMs"),
			      "Install a JDK, such as Debian's default-jdk-headless, and run configure again.");
}

struct error *try_java(const char *program, char **finding)
{
	AUTO_FREE char *path = realpath(program, NULL);
	const int folder = path ? (int)(path_base(path) - path) : 0;
	AUTO_FREE char *release = read_small_file("%.*s../release", folder, path ?: "") ?:
					  read_small_file("%.*s../../release", folder, path ?: "");
	AUTO_FREE char *openj9 =
		text_format("%.*s../lib/default/libj9thr29.so", folder, path ?: "");
	const char *field = release ? strstr(release, "JAVA_VERSION=\"") : NULL;
	const char *version = field ? field + strlen("JAVA_VERSION=\"") : "";
	const int size = (int)strcspn(version, "\"\n");
	const long major = strtol(version, NULL, 10);

	TRY(check_agent());
	if (!field)
		return error_advise(
			error_new("%s is not in a JDK's bin folder, so its version is unknown",
				  program),
			"If it is a script, check the java that it starts.");
	if (major < COZ_OLDEST_JDK || is_regular_file(openj9))
		return error_advise(
			error_new("%s is %s %.*s, whose Java code coz cannot see", program,
				  major < COZ_OLDEST_JDK ? "JDK" : "OpenJ9", size, version),
			"Use HotSpot, of JDK %d to %d.", COZ_OLDEST_JDK, COZ_NEWEST_JDK);
	if (major > COZ_NEWEST_JDK)
		return error_advise(
			error_new("JDK %.*s is newer than any that coz was tested with", size,
				  version),
			"A run says so if it cannot see the Java code. Then use JDK %d.",
			COZ_NEWEST_JDK);
	*finding =
		text_format("JDK %.*s; coz reads the lines of its classes, as in -p Shop.java:41",
			    size, version);
	return NULL;
}
