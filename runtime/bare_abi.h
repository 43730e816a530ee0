/* The part of runtime/abi.h that is particular to the bare runtime. That needs no libc and no
 * loader: a tracer copies it into a process, and it sees waits and wakes through taps, which are
 * patches around the program's own system calls and in Go's scheduler. */
#ifndef COZ_BARE_ABI_H
#define COZ_BARE_ABI_H

#include <signal.h>
#include <stdint.h>
#include <sys/syscall.h>

#define COZ_BARE_FILE "libcoz-bare.so"

/* Go preempts by SIGURG, and one that met a sample's would be lost. This too is ignored by default,
 * and the real ones go to the process, not to a thread. */
#define COZ_GO_SIGNAL SIGWINCH

enum coz_host { COZ_HOST_GLIBC, COZ_HOST_BARE, COZ_HOST_GO };

/* The tracer fills in the variable of that name before any of the ways in. */
#define COZ_BARE_ORDERS "coz_bare_orders"
/* Stands in for the program's entry point, and ends by jumping to `entry`. */
#define COZ_BARE_ENTRY "coz_bare_entry"
/* A function with no arguments, for a process that is running. Returns an enum coz_outcome. */
#define COZ_BARE_ATTACH "coz_bare_attach"
/* The same for a debugger, which runs it from the first to the second and puts back the general
 * registers. It has a stack of its own. */
#define COZ_BARE_DETOUR "coz_bare_detour"
#define COZ_BARE_DETOUR_END "coz_bare_detour_end"

struct coz_bare_orders {
	uint64_t entry;
	uint64_t executable; /* any address in it */
	uint64_t page_size, capabilities[2], signal_frame_size;
	uint32_t host, is_load;
	uint32_t is_attached, is_alone;
	char ticket[64];
};

enum coz_tap {
	COZ_TAP_NONE,
	COZ_TAP_BEFORE,
	COZ_TAP_BEFORE_ALONE, /* no tap follows the call */
	/* At a call of libc's stub for calls that can be cancelled, which takes a flag, the number
	 * and the arguments. libc must find the thread inside that stub once it has seen the flag.
	 */
	COZ_TAP_BEFORE_STUB,
	COZ_TAP_BEFORE_EXIT, /* at the entry of a function that only ends the process */
	COZ_TAP_AFTER,
	/* At the entries of Go's functions of these names. */
	COZ_TAP_SCHEDULE,
	COZ_TAP_EXECUTE,
	COZ_TAP_READY,
};

enum coz_call {
	COZ_CALL_OTHER,
	COZ_CALL_READ,
	COZ_CALL_WRITE,
	COZ_CALL_CONNECT,
	COZ_CALL_LISTEN,
	COZ_CALL_PIPE,
	COZ_CALL_CLOSE,
	COZ_CALL_DUPLICATE,
	COZ_CALL_FUTEX,
	COZ_CALL_POLL,	     /* the third argument is a timeout in milliseconds */
	COZ_CALL_EPOLL,	     /* the fourth */
	COZ_CALL_FINE_POLL,  /* the third is a timespec */
	COZ_CALL_FINE_EPOLL, /* the fourth */
	COZ_CALL_SELECT,
	COZ_CALL_RING,
	COZ_CALL_WAIT,
	COZ_CALL_WAKE,
	COZ_CALL_EXEC,
	COZ_CALL_EXIT_ALL,
	COZ_CALL_SIGNAL_ACTION,
	COZ_CALL_CONFINE,
	COZ_CALL_LOCK_ALL,
	COZ_CALL_MAP,
	COZ_CALL_UNMAP,
	/* Go's scheduler makes the rest for its own ends, and is left to it. */
	COZ_CALL_SLEEP,
	COZ_CALL_CLOCK_SLEEP,
	COZ_CALL_YIELD,
	COZ_CALL_CLONE,
	COZ_CALL_EXIT,
	COZ_CALL_SIGNAL_MASK,
	COZ_CALL_SIGNAL_STACK,
	COZ_CALL_SIGNAL_WAIT,
};

/* Headers before Linux 5.16 lack it. */
#ifndef SYS_futex_waitv
#define SYS_futex_waitv 449
#endif

static inline enum coz_call coz_call_of(long number)
{
	/* clang-format off */
	static const uint8_t calls[] = {
		COZ_OLD_CALLS
		[SYS_read] = COZ_CALL_READ, [SYS_readv] = COZ_CALL_READ,
		[SYS_pread64] = COZ_CALL_READ, [SYS_preadv] = COZ_CALL_READ,
		[SYS_recvfrom] = COZ_CALL_READ, [SYS_recvmsg] = COZ_CALL_READ,
		[SYS_recvmmsg] = COZ_CALL_READ, [SYS_accept] = COZ_CALL_READ,
		[SYS_accept4] = COZ_CALL_READ,
		[SYS_write] = COZ_CALL_WRITE, [SYS_writev] = COZ_CALL_WRITE,
		[SYS_pwrite64] = COZ_CALL_WRITE, [SYS_pwritev] = COZ_CALL_WRITE,
		[SYS_pwritev2] = COZ_CALL_WRITE, [SYS_sendto] = COZ_CALL_WRITE,
		[SYS_sendmsg] = COZ_CALL_WRITE, [SYS_sendmmsg] = COZ_CALL_WRITE,
		[SYS_sendfile] = COZ_CALL_WRITE, [SYS_shutdown] = COZ_CALL_WRITE,
		[SYS_fsync] = COZ_CALL_WRITE, [SYS_fdatasync] = COZ_CALL_WRITE,
		[SYS_sync_file_range] = COZ_CALL_WRITE,
		[SYS_connect] = COZ_CALL_CONNECT, [SYS_listen] = COZ_CALL_LISTEN,
		[SYS_pipe2] = COZ_CALL_PIPE, [SYS_close] = COZ_CALL_CLOSE,
		[SYS_dup3] = COZ_CALL_DUPLICATE, [SYS_futex] = COZ_CALL_FUTEX,
		[SYS_epoll_pwait] = COZ_CALL_EPOLL, [SYS_ppoll] = COZ_CALL_FINE_POLL,
		[SYS_epoll_pwait2] = COZ_CALL_FINE_EPOLL, [SYS_pselect6] = COZ_CALL_SELECT,
		[SYS_io_uring_enter] = COZ_CALL_RING,
		[SYS_wait4] = COZ_CALL_WAIT, [SYS_waitid] = COZ_CALL_WAIT,
		[SYS_flock] = COZ_CALL_WAIT, [SYS_semop] = COZ_CALL_WAIT,
		[SYS_semtimedop] = COZ_CALL_WAIT, [SYS_futex_waitv] = COZ_CALL_WAIT,
		[SYS_kill] = COZ_CALL_WAKE,
		[SYS_execve] = COZ_CALL_EXEC, [SYS_exit_group] = COZ_CALL_EXIT_ALL,
		[SYS_rt_sigaction] = COZ_CALL_SIGNAL_ACTION,
		[SYS_prctl] = COZ_CALL_CONFINE, [SYS_seccomp] = COZ_CALL_CONFINE,
		[SYS_mlockall] = COZ_CALL_LOCK_ALL,
		[SYS_mmap] = COZ_CALL_MAP, [SYS_munmap] = COZ_CALL_UNMAP,
		[SYS_nanosleep] = COZ_CALL_SLEEP, [SYS_clock_nanosleep] = COZ_CALL_CLOCK_SLEEP,
		[SYS_sched_yield] = COZ_CALL_YIELD,
		[SYS_clone] = COZ_CALL_CLONE, [SYS_clone3] = COZ_CALL_CLONE,
		[SYS_exit] = COZ_CALL_EXIT, [SYS_rt_sigprocmask] = COZ_CALL_SIGNAL_MASK,
		[SYS_sigaltstack] = COZ_CALL_SIGNAL_STACK,
		[SYS_rt_sigtimedwait] = COZ_CALL_SIGNAL_WAIT,
	};
	/* clang-format on */

	return number >= 0 && number < (long)sizeof calls ? calls[number] : COZ_CALL_OTHER;
}

/* A guide tells how to unwind a module that has no index of its own. It is a list of rows, sorted
 * by their distance from `base`. */
struct coz_row {
	int32_t code;
	/* Where its entry of .eh_frame lies from `base`; or for Go, the flags below and above them
	 * the size of the frame. */
	int32_t value;
} __attribute__((packed));

enum {
	COZ_GO_FIRST = 1 << 0,	    /* of a function */
	COZ_GO_OWN = 1 << 1,	    /* in the main module */
	COZ_GO_ROOT = 1 << 2,	    /* no caller is beyond it */
	COZ_GO_INTERRUPTS = 1 << 3, /* its caller may be at any instruction */
	COZ_GO_FLAG_BITS = 4,
};

struct coz_guide {
	uint32_t module;
	uint16_t is_go, spoils_frames;
	uint32_t first_row, row_count;
	uint64_t base, size;
};

enum { COZ_MAX_GUIDES = 256, COZ_MAX_ROWS = 4 << 20 };

/* C: it follows `coz_plan` in its file, and only the bare runtime maps it. */
struct coz_guides {
	_Atomic uint64_t count;
	struct coz_guide list[COZ_MAX_GUIDES];
	struct coz_row rows[COZ_MAX_ROWS];
};

#endif
