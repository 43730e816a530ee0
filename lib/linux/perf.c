#include "lib/linux/perf.h"

#include "lib/base/memory.h"
#include "lib/base/system.h"
#include "runtime/abi.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/hw_breakpoint.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

int perf_open(struct perf_event_attr attributes, pid_t thread, int core)
{
	attributes.size = sizeof attributes;
	return (int)syscall(SYS_perf_event_open, &attributes, thread, core, -1,
			    PERF_FLAG_FD_CLOEXEC);
}

static int open_event(struct perf_event_attr attributes, pid_t thread)
{
	/* A signal from inside the kernel would interrupt system calls. */
	attributes.exclude_kernel = attributes.exclude_hv = 1;
	attributes.remove_on_exec = 1;
	return perf_open(attributes, thread, -1);
}

static int open_task_clock(pid_t thread, uint64_t period)
{
	return open_event((struct perf_event_attr){ .type = PERF_TYPE_SOFTWARE,
						    .config = PERF_COUNT_SW_TASK_CLOCK,
						    .sample_period = period,
						    .disabled = 1 },
			  thread);
}

int perf_reserve_marker(void)
{
	AUTO_CLOSE const int any = open("/dev/null", O_RDONLY | O_CLOEXEC);
	const int unlikely = fcntl(any, F_DUPFD_CLOEXEC, 987);

	return unlikely >= 0 ? unlikely : fcntl(any, F_DUPFD_CLOEXEC, 3);
}

int perf_open_sampler(pid_t thread, uint64_t period, int marker, int signal)
{
	const struct f_owner_ex owner = { F_OWNER_TID, thread };
	AUTO_CLOSE const int placeholder = fcntl(marker, F_DUPFD_CLOEXEC, 3);
	const int event = placeholder < 0 ? -1 : open_task_clock(thread, period);

	if (event < 0)
		return -1;

	/* The signal carries the number under which O_ASYNC was set. */
	const bool works =
		dup3(event, marker, O_CLOEXEC) >= 0 && fcntl(marker, F_SETSIG, signal) == 0 &&
		fcntl(marker, F_SETOWN_EX, &owner) == 0 && fcntl(marker, F_SETFL, O_ASYNC) == 0 &&
		ioctl(event, PERF_EVENT_IOC_ENABLE, 0) == 0;

	dup3(placeholder, marker, O_CLOEXEC);
	if (!works)
		close(event);
	return works ? event : -1;
}

bool perf_restart_period(int event, uint64_t period)
{
	return ioctl(event, PERF_EVENT_IOC_PERIOD, &period) == 0;
}

int perf_open_breakpoint(pid_t thread, uint64_t address, bool follows_forks)
{
	return open_event((struct perf_event_attr){ .type = PERF_TYPE_BREAKPOINT,
						    .bp_type = HW_BREAKPOINT_X,
						    .bp_addr = address,
						    .bp_len = sizeof(long),
						    .inherit = 1,
						    .inherit_thread = !follows_forks },
			  thread);
}

uint64_t perf_read_count(int event)
{
	uint64_t count;

	return read(event, &count, sizeof count) == sizeof count ? count : 0;
}

struct error *perf_check_sampler(void)
{
	AUTO_CLOSE const int event = open_task_clock(0, 1000000);

	return event < 0 ? perf_explain("sample with perf_event_open") : NULL;
}

long perf_paranoid_level(void)
{
	AUTO_FREE char *setting = read_small_file("/proc/sys/kernel/perf_event_paranoid");

	return setting ? strtol(setting, NULL, 10) : 0;
}

struct error *perf_explain(const char *action)
{
	const int reason = errno;
	struct error *error = error_from_errno("cannot %s", action);
	const long level = perf_paranoid_level();

	if (reason == EACCES && level > 2)
		return error_advise(error,
				    "kernel.perf_event_paranoid is %ld. To allow it: "
				    "sudo sysctl kernel.perf_event_paranoid=2",
				    level);
	if (reason == EACCES || reason == EPERM || reason == ENOSYS)
		return error_advise(
			error,
			"kernel.perf_event_paranoid is %ld, so a sandbox forbids it, as a "
			"container's seccomp filter does.",
			level);
	if (reason == EINVAL)
		return error_advise(error, "It needs Linux 5.13 or later.");
	return error;
}
