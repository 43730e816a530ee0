#include "lib/linux/proc.h"

#include "lib/base/clock.h"
#include "lib/base/text.h"

#include <ctype.h>
#include <dirent.h>
#include <elf.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/syscall.h>

long process_status_field(pid_t pid, const char *label)
{
	AUTO_FREE char *status = read_small_file("/proc/%d/status", pid);
	AUTO_FREE char *wanted = text_format("\n%s:", label);
	const char *found = status ? strstr(status, wanted) : NULL;

	return found ? strtol(found + strlen(wanted), NULL, 10) : -1;
}

char process_state(pid_t pid)
{
	AUTO_FREE char *stat = read_small_file("/proc/%d/task/%d/stat", pid, pid);
	const char *after_name = stat ? strrchr(stat, ')') : NULL;

	if (!after_name || !after_name[1])
		return 0;
	return after_name[2];
}

struct blocked_call thread_blocked_call(pid_t tid)
{
	AUTO_FREE char *text = read_small_file("/proc/%d/task/%d/syscall", tid, tid);
	struct blocked_call call = { .number = NO_SYSTEM_CALL };
	char *at = text;

	if (!text || starts_with(text, "running"))
		return call;
	call.is_blocked = true;
	call.number = strtol(at, &at, 10);
	for (size_t i = 0; i < COUNT_OF(call.arguments); i++)
		call.arguments[i] = strtoull(at, &at, 16);
	call.sp = strtoull(at, &at, 16);
	call.pc = strtoull(at, &at, 16);
	return call;
}

enum thread_state thread_state(pid_t tid)
{
	static const long transfers[] = { SYS_write,	SYS_writev,  SYS_pwritev2,
					  SYS_sendto,	SYS_sendmsg, SYS_sendmmsg,
					  SYS_sendfile, SYS_splice,  SYS_vmsplice };
	const struct blocked_call call = thread_blocked_call(tid);
	const uint64_t *arguments = call.arguments;
	const long number = call.number;
	bool is_cut_short = false;

	if (!call.is_blocked)
		return THREAD_RUNS;
	for (size_t i = 0; i < COUNT_OF(transfers); i++)
		is_cut_short |= number == transfers[i];
	is_cut_short |= (number == SYS_recvfrom && (arguments[3] & MSG_WAITALL)) ||
			(number == SYS_recvmsg && (arguments[2] & MSG_WAITALL)) ||
			(number == SYS_recvmmsg && !(arguments[3] & MSG_WAITFORONE)) ||
			(number == SYS_io_getevents && arguments[1] > 1);
	return is_cut_short ? THREAD_TRANSFERS : THREAD_WAITS;
}

static uint64_t signals_in(const char *status, const char *label, uint64_t otherwise)
{
	const char *mask = status ? strstr(status, label) : NULL;

	return mask ? strtoull(mask + strlen(label), NULL, 16) : otherwise;
}

bool thread_blocks_signal(pid_t tid, int number)
{
	AUTO_FREE char *status = read_small_file("/proc/%d/task/%d/status", tid, tid);

	return signals_in(status, "\nSigBlk:", UINT64_MAX) >> (number - 1) & 1;
}

bool thread_has_pending(pid_t tid, int number)
{
	AUTO_FREE char *status = read_small_file("/proc/%d/task/%d/status", tid, tid);

	return signals_in(status, "\nSigPnd:", 0) >> (number - 1) & 1;
}

long thread_sleeps(pid_t tid)
{
	return process_status_field(tid, "voluntary_ctxt_switches");
}

uint64_t thread_signals_due(pid_t tid)
{
	AUTO_FREE char *status = read_small_file("/proc/%d/task/%d/status", tid, tid);

	return (signals_in(status, "\nSigPnd:", 0) | signals_in(status, "\nShdPnd:", 0)) &
	       signals_in(status, "\nSigCgt:", 0) & ~signals_in(status, "\nSigBlk:", 0);
}

struct error *process_check_id(pid_t pid)
{
	const long leader = process_status_field(pid, "Tgid");

	if (leader < 0 || (process_state(pid) == 'Z' && process_status_field(pid, "Threads") <= 1))
		return error_advise(error_new("there is no process %d", pid),
				    "`pidof NAME` finds one by its name.");
	return leader == pid ? NULL :
			       error_advise(error_new("%d is a thread", pid), "Its process is %ld.",
					    leader);
}

char *process_command(pid_t pid)
{
	AUTO_FREE char *path = text_format("/proc/%d/cmdline", pid), *word = NULL;
	AUTO_FCLOSE FILE *in = fopen(path, "re");
	struct text text = { 0 };

	for (size_t capacity = 0; in && getdelim(&word, &capacity, '\0', in) > 0;) {
		const char *space = text.stream ? " " : "";

		/* A title that has replaced the arguments is padded. */
		if (*word)
			fprintf(text_stream(&text), "%s%s", space, word);
	}
	return text_finish(&text);
}

char *thread_name(pid_t tid)
{
	char *name = read_small_file("/proc/%d/comm", tid) ?: copy_string("");

	name[strcspn(name, "\n")] = '\0';
	return name;
}

struct machine_times machine_times_read(void)
{
	enum { USER, NICE, SYSTEM, STEAL = 7, COLUMNS };
	const uint64_t tick = SECOND / sysconf(_SC_CLK_TCK);
	AUTO_FREE char *totals = read_small_file("/proc/stat");
	char *at = totals ? strchr(totals, ' ') : NULL;
	uint64_t times[COLUMNS] = { 0 };

	for (int i = 0; at && i < COLUMNS; i++)
		times[i] = tick * strtoull(at, &at, 10);
	return (struct machine_times){ times[USER] + times[NICE] + times[SYSTEM], times[STEAL] };
}

static pid_list list_ids(const char *path)
{
	DIR *folder = opendir(path);
	pid_list ids = { 0 };

	if (!folder)
		return ids;
	for (const struct dirent *entry; (entry = readdir(folder));)
		if (isdigit((unsigned char)entry->d_name[0]))
			PUSH(&ids, (pid_t)strtol(entry->d_name, NULL, 10));
	closedir(folder);
	return ids;
}

pid_list threads_of(pid_t pid)
{
	AUTO_FREE char *path = text_format("/proc/%d/task", pid);

	return list_ids(path);
}

pid_t living_thread(pid_t pid)
{
	if (process_state(pid) != 'Z')
		return pid;

	AUTO_FREE pid_list threads = threads_of(pid);

	return threads.count ? threads.items[threads.count - 1] : pid;
}

pid_list all_processes(void)
{
	return list_ids("/proc");
}

pid_list own_children(void)
{
	AUTO_FREE char *list = read_small_file("/proc/self/task/%d/children", getpid());
	pid_list children = { 0 };
	long pid;

	for (char *at = list; at && (pid = strtol(at, &at, 10)) > 0;)
		PUSH(&children, (pid_t)pid);
	return children;
}

pid_t innermost_id(pid_t id)
{
	AUTO_FREE char *status = read_small_file("/proc/%d/status", id);
	char *line = status ? strstr(status, "\nNSpid:") : NULL;

	if (!line)
		return status ? id : 0;
	line[1 + strcspn(line + 1, "\n")] = '\0';
	return (pid_t)strtol(strrchr(line, '\t') ?: "", NULL, 10);
}

uint64_t pid_namespace_of(pid_t pid)
{
	AUTO_FREE char *path = text_format("/proc/%d/ns/pid", pid);
	struct stat status;

	return stat(path, &status) == 0 ? status.st_ino : 0;
}

uint64_t process_entry_point(pid_t pid)
{
	AUTO_FREE char *path = text_format("/proc/%d/auxv", pid);
	AUTO_CLOSE const int file = open(path, O_RDONLY | O_CLOEXEC);
	uint64_t pair[2];

	while (read(file, pair, sizeof pair) == sizeof pair)
		if (pair[0] == AT_ENTRY)
			return pair[1];
	return 0;
}
