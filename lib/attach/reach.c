#include "lib/attach/reach.h"

#include "lib/base/random.h"
#include "lib/base/text.h"
#include "lib/linux/proc.h"
#include "lib/symbols/java.h"
#include "lib/symbols/program.h"
#include "runtime/abi.h"

#include <fcntl.h>
#include <linux/openat2.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>

#define SECCOMP_VARIABLE "COZ_DESPITE_SECCOMP"

/* A folder with our libraries, where a process can see it. */
struct copy {
	int parent, folder;
	char name[sizeof "coz-" + 12];
};

static VECTOR(struct copy) copies;

static bool is_same_file(const char *first, const char *second)
{
	struct stat a, b;

	return stat(first, &a) == 0 && stat(second, &b) == 0 && a.st_dev == b.st_dev &&
	       a.st_ino == b.st_ino;
}

static bool shares_namespace(pid_t pid, const char *kind)
{
	AUTO_FREE char *its = text_format("/proc/%d/ns/%s", pid, kind),
		       *ours = text_format("/proc/self/ns/%s", kind);

	return is_same_file(its, ours) || access(ours, F_OK) != 0;
}

static struct error *open_door_in_network(struct segment *segment, pid_t pid)
{
	AUTO_FREE char *path = text_format("/proc/%d/ns/net", pid);
	AUTO_CLOSE const int its = open(path, O_RDONLY | O_CLOEXEC),
			     ours = open("/proc/thread-self/ns/net", O_RDONLY | O_CLOEXEC);

	if (setns(its, CLONE_NEWNET) != 0)
		return error_advise(
			error_from_errno("cannot enter the network namespace of process %d", pid),
			"Run coz as root, or inside the container.");

	struct error *error = segment_add_door(segment);

	setns(ours, CLONE_NEWNET);
	return error;
}

void reach_end(void)
{
	EACH (copy, &copies) {
		unlinkat(copy->folder, COZ_RUNTIME_FILE, 0);
		unlinkat(copy->folder, COZ_AGENT_FILE, 0);
		unlinkat(copy->parent, copy->name, AT_REMOVEDIR);
		close_at(&copy->folder);
		close_at(&copy->parent);
	}
	CLEAR(&copies);
}

static bool copy_file(const struct copy *copy, const char *path, const char *name)
{
	AUTO_CLOSE const int from = open(path, O_RDONLY | O_CLOEXEC);
	AUTO_CLOSE const int to =
		openat(copy->folder, name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
	ssize_t sent = -1;

	while (to >= 0 && (sent = sendfile(to, from, NULL, 1 << 20)) > 0)
		continue;
	return sent == 0 && fchmod(to, 0444) == 0;
}

/* Links are followed as the process would follow them, so none leads out to our files. */
static bool copy_into(struct copy *copy, int root, const char *place, const char *library)
{
	struct open_how how = { .flags = O_RDONLY | O_DIRECTORY | O_CLOEXEC,
				.resolve = RESOLVE_IN_ROOT };
	struct statvfs mount;

	random_secret(copy->name + strlen("coz-"), sizeof copy->name - sizeof "coz-");
	copy->parent = (int)syscall(SYS_openat2, root, place, &how, sizeof how);
	if (fstatvfs(copy->parent, &mount) != 0 || (mount.f_flag & ST_NOEXEC) ||
	    mkdirat(copy->parent, copy->name, 0700) != 0)
		return false;
	copy->folder =
		openat(copy->parent, copy->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
	return copy_file(copy, library, COZ_RUNTIME_FILE) && fchmod(copy->folder, 0711) == 0;
}

static struct error *copy_library(const struct segment *segment, pid_t pid, const char *root_path,
				  const char *own, const char **library)
{
	static const char *const places[] = {
		"/tmp", "/var/tmp", "/dev/shm", "/run", "/dev", "/."
	};
	AUTO_CLOSE const int root = open(root_path, O_PATH | O_CLOEXEC);

	for (size_t i = 0; i < COUNT_OF(places); i++) {
		struct copy *copy = PUSH(&copies, (struct copy){ -1, -1, "coz-" });

		if (!copy_into(copy, root, places[i], own))
			continue;

		AUTO_FREE char *path =
			text_format("%s/%s/" COZ_RUNTIME_FILE, places[i], copy->name);
		AUTO_FREE char *agent = text_format("%s/%s/" COZ_AGENT_FILE, places[i], copy->name),
			       *own_agent = find_agent();

		if (own_agent && copy_file(copy, own_agent, COZ_AGENT_FILE))
			segment_offer_agent(segment, agent);
		*library = name_of(path);
		return NULL;
	}
	return error_advise(
		error_new("process %d cannot see %s, and has no folder for a copy", pid, own),
		"Mount that file at the same path in its container, or give it a /tmp without noexec.");
}

/* A container's own filter makes calls fail. One that a service adds often kills instead. */
static struct error *check_seccomp(pid_t pid)
{
	const long harmless =
		process_status_field(getpid(), "Seccomp_filters") + !shares_namespace(pid, "pid");

	if (getenv(SECCOMP_VARIABLE) || process_status_field(pid, "Seccomp") <= 0 ||
	    (process_status_field(pid, "Seccomp") != SECCOMP_MODE_STRICT &&
	     process_status_field(pid, "Seccomp_filters") <= harmless))
		return NULL;
	return error_advise(
		error_new(
			"process %d has a seccomp filter, which may kill it for a system call of coz's",
			pid),
		"If the filter allows the calls that coz(1) lists, or only makes them fail, set " SECCOMP_VARIABLE
		"=1.");
}

static struct error *check_descriptors(pid_t pid)
{
	enum { NEEDED = 3 };
	struct rlimit limit;
	int unused = 0;

	if (prlimit(pid, RLIMIT_NOFILE, NULL, &limit) != 0)
		return NULL;
	for (rlim_t number = limit.rlim_cur; number-- && unused < NEEDED;) {
		AUTO_FREE char *path = text_format("/proc/%d/fd/%ju", pid, (uintmax_t)number);

		unused += lstat(path, &(struct stat){ 0 }) != 0;
	}
	return unused == NEEDED ?
		       NULL :
		       error_advise(error_new("process %d has used up its %ju descriptors", pid,
					      (uintmax_t)limit.rlim_cur),
				    "Raise the limit: prlimit --pid %d --nofile=%ju:", pid,
				    (uintmax_t)limit.rlim_cur + NEEDED);
}

void reach_files(struct code *code, pid_t pid)
{
	AUTO_FREE char *root = text_format("/proc/%d/root", pid);
	const bool is_apart = !shares_namespace(pid, "mnt") || !is_same_file(root, "/");

	code->attached = pid;
	code_look_under(code, is_apart ? root : NULL);
}

struct error *reach_process(struct segment *segment, struct code *code, pid_t pid,
			    const char **library)
{
	AUTO_FREE char *own = NULL;

	TRY(check_seccomp(pid));
	TRY(check_descriptors(pid));
	TRY(find_own_library(COZ_RUNTIME_FILE, &own));
	reach_files(code, pid);

	AUTO_FREE char *root = text_format("/proc/%d/root", pid),
		       *inside = text_format("%s%s", root, own);

	if (!shares_namespace(pid, "net"))
		TRY(open_door_in_network(segment, pid));
	*library = name_of(own);
	if (program_host_of(pid) != COZ_HOST_GLIBC)
		return NULL;
	if (is_same_file(own, inside) && process_status_field(pid, "Uid") == geteuid())
		return NULL;
	return copy_library(segment, pid, root, own, library);
}
