/* The whole boundary between the runtime, the controller and the GDB plug-in.
 *
 * A profile has two mappings. Every profiled process can write `coz_shared`,
 * so the controller checks whatever it reads there. Only the controller can
 * write `coz_plan`. Times are nanoseconds of CLOCK_MONOTONIC. Each comment
 * opens with who writes the field: R the runtime, C the controller.
 */
#ifndef COZ_ABI_H
#define COZ_ABI_H

#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>

#if defined __x86_64__
#include "runtime/x86_64/abi.h"
#elif defined __aarch64__
#include "runtime/aarch64/abi.h"
#endif

#include "runtime/bare_abi.h"

#define COZ_ABI_VERSION 11

/* Ignored by default, so it cannot kill a new image, and GDB passes it silently. */
#define COZ_SIGNAL SIGURG

static inline int coz_signal_for(enum coz_host host)
{
	return host == COZ_HOST_GO ? COZ_GO_SIGNAL : COZ_SIGNAL;
}

/* Holds a socket name and then a token, COZ_TICKET_PART characters each. */
#define COZ_SESSION_VARIABLE "COZ_SESSION"
/* Set for a load generator: it shares the clock but offers no candidates. */
#define COZ_LOAD_VARIABLE "COZ_LOAD"
#define COZ_SOCKET_PREFIX "coz-"

#define COZ_RUNTIME_FILE "libcoz.so"
#define COZ_AGENT_FILE "libcoz-jvm.so"
#define COZ_DEFAULT_PROFILE "profile.coz"

/* The agent refuses an older JDK, and tries its luck with a newer. */
enum { COZ_OLDEST_JDK = 11, COZ_NEWEST_JDK = 25 };

/* The plug-in sets these for a view. Users may set the first. */
#define COZ_PROFILE_VARIABLE "COZ_PROFILE"
#define COZ_VIEW_VARIABLE "COZ_GDB_VIEW"
#define COZ_COLOUR_VARIABLE "COZ_GDB_COLOUR"

/* GDB breaks on this empty function once the program's addresses are final. */
#define COZ_READY_FUNCTION "coz_runtime_ready"

/* And on this one, to fetch the results from a target that will go with the process. */
#define COZ_EXIT_FUNCTION "coz_runtime_exit"

/* For a process that is already running. Each returns an enum coz_outcome.
 *   int coz_runtime_attach(const char *ticket, int starts_controller)
 *   int coz_runtime_adopt(int blocks_signal)
 *   int coz_runtime_release(void)
 * A controller that was started is returned in place of COZ_DONE, as its pid. The second starts to
 * sample the calling thread; its argument is -1 if the thread's mask is as the program set it. */
#define COZ_ADOPT_FUNCTION "coz_runtime_adopt"
#define COZ_ATTACH_FUNCTION "coz_runtime_attach"
#define COZ_RELEASE_FUNCTION "coz_runtime_release"

enum coz_outcome {
	COZ_DONE = 1,
	COZ_BUSY = -1,	/* try again after it has run */
	COZ_TAKEN = -2, /* another controller has it */
	COZ_NO_CONTROLLER = -3,
	COZ_NO_ROOM = -4,
};

/* GDB reaches a remote controller by `remote put` and `remote get` on these descriptors
 * of it. There each message opens with one more word, a number that the reply repeats. */
enum { COZ_REQUEST_DESCRIPTOR = 100, COZ_REPLY_DESCRIPTOR = 101 };

/* A helper of the plug-in holds a pipe open on this one, so that the kernel tells of its end. */
enum { COZ_LIFELINE_DESCRIPTOR = 3 };

/* The plug-in leaves the next script for GDB to run on this descriptor. */
#define COZ_GDB_SCRIPT_DESCRIPTOR 777

/* The plug-in and its controller exchange messages of words. A word is `+`, its
 * text and a NUL; one more NUL ends the message. A request is its name, GDB's
 * working folder, and its own words (cli/serve/). A reply is "ok" or "error",
 * the text to show, and any data. */

#define COZ_OWN_LINE __attribute__((aligned(64)))
#define COZ_OWN_PAGES __attribute__((aligned(COZ_LARGEST_PAGE)))

enum {
	COZ_TICKET_PART = 24,
	COZ_MAX_PROCESSES = 8192,
	COZ_MAX_THREADS = 32768,
	COZ_MAX_CORES = 1024,
	COZ_MAX_MODULES = 4096,
	COZ_MAX_PROCESS_MODULES = 2040,
	COZ_MAX_MACRO_POINTS = 1024,
	COZ_MAX_COUNTERS = 16384,
	COZ_SPARE_COUNTER = COZ_MAX_COUNTERS - 2, /* nobody reads it, or the next */
	COZ_MAX_NAME = 1016,
	COZ_MAX_PATH = 4048,
	COZ_PATH_BYTES = 2 << 20,
	COZ_MAX_PROGRAMS = 1024,
	COZ_MAX_BUILD_ID = 32,
	COZ_MAX_FRAMES = 256,
	COZ_MAX_SLEEP_FRAMES = 26,
	COZ_MAX_RANGES = 16384,
	COZ_MAX_ASSUMPTIONS = 8,
	COZ_MAX_SPINS = 1024,
	COZ_MAX_PATCHES = 65536,
	COZ_MAX_PATCH_SIZE = 32,
	COZ_MAX_FIXUPS = 18,
	COZ_MAX_CODE = 8 << 20,
	COZ_MAX_ACTIONS = 8192,
	COZ_MAX_OPERATIONS = 65536,
	COZ_MAX_REFUSALS = 1024,
	COZ_MAX_HOOKS = 65536,
	COZ_MAX_METHODS = 32768,
	COZ_METHOD_BYTES = 3 << 20,
	COZ_MAX_JAVA_REQUESTS = 128,
	COZ_MAX_JAVA_MATCHES = 64,
	COZ_MAX_JAVA_NAME = 504,
	COZ_INTERRUPTIONS = 509,
	COZ_LANES = 32,
	COZ_TIMINGS = 8192,
	COZ_RINGS = 32,
	COZ_RING_WORDS = 16384,
	COZ_STAMPS = 4096,
	COZ_THREAD_KINDS = 64, /* 0 is for threads of no known kind */
	COZ_ORIGIN_SLOTS = 1024,
	COZ_FULL_SPEEDUP = 100,
};

/* A place in the code, the same in every process: a module and an address in
 * its file. Module 0 is code that belongs to no file, by its address in the process. */
typedef uint64_t coz_place;

static inline coz_place coz_place_make(uint32_t module, uint64_t address)
{
	return (uint64_t)module << 48 | (address & ((UINT64_C(1) << 48) - 1));
}

static inline uint32_t coz_place_module(coz_place place)
{
	return place >> 48;
}

static inline uint64_t coz_place_address(coz_place place)
{
	return place & ((UINT64_C(1) << 48) - 1);
}

/* Stands for every trampoline. */
#define COZ_PLACE_TRAMPOLINE ((coz_place)1)

struct coz_range {
	coz_place begin, end;
};

enum coz_module_kind {
	COZ_MODULE_LIBRARY,
	COZ_MODULE_EXECUTABLE,
	COZ_MODULE_CLASSES, /* a jar, a folder of classes, or one of the two below */
};

#define COZ_JDK_CLASSES "JDK"
#define COZ_GENERATED_CLASSES "generated classes"

/* R: a file that some process has loaded. `ready` is set last. */
struct coz_module {
	_Atomic uint32_t ready;
	uint16_t kind;
	uint16_t is_bare; /* as the bare runtime has it, with other patches */
	uint32_t build_id_size;
	uint32_t path; /* where in `paths` */
	uint8_t build_id[COZ_MAX_BUILD_ID];
};

/* R: a Java method that has been on a stack. An address in a module of classes is the index of one
 * of these, and a line or 0. Recompiling changes neither. */
struct coz_method {
	_Atomic uint64_t key;
	_Atomic uint32_t text; /* where its name and then its source file are in `method_text` */
	uint16_t first_line;
	uint16_t is_spin; /* it stands for time spent spinning */
};

enum { COZ_LINE_BITS = 16 };

/* C: a Java location. It has a line or a method, and for a method it may lack an owner. */
struct coz_java_request {
	char owner[COZ_MAX_JAVA_NAME], method[COZ_MAX_JAVA_NAME];
	uint32_t owner_is_file; /* else it is a class */
	uint32_t line;
	/* 0 if it is only looked for. The next counter has the visits whose lane is not known. */
	uint32_t counter;
	uint32_t is_timed;
};

/* What was met while a Java location was looked for. */
enum coz_java_sign {
	COZ_JAVA_CLASS_SEEN = 1 << 0,
	COZ_JAVA_NO_LINES = 1 << 1,
	COZ_JAVA_NO_BYTECODE = 1 << 2,
	COZ_JAVA_TOO_LARGE = 1 << 3,
	COZ_JAVA_OUT_OF_REACH = 1 << 4, /* the class's loader does not pass on the probe class */
	COZ_JAVA_REFUSED = 1 << 5,	/* the JVM would not take the changed class */
	COZ_JAVA_LOOPING = 1 << 6,	/* changing the class would slow a loop that is under way */
	COZ_JAVA_LATE = 1 << 7,		/* the class had run before it got the point */
	COZ_JAVA_IN_PROGRAM = 1 << 8,	/* so a load generator does not count it */
};

/* R: the answer to the request with the same index. */
struct coz_java_finding {
	_Atomic uint32_t signs;
	_Atomic uint32_t line_before, line_after; /* the nearest with code */
	_Atomic coz_place matches[COZ_MAX_JAVA_MATCHES];
	char methods[COZ_MAX_JAVA_NAME]; /* some that the class has, with a space after each */
};

enum coz_jvm_trouble { COZ_JVM_NO_AGENT = 1, COZ_JVM_UNKNOWN };

/* R: a file that some process has tried to run. */
struct coz_program {
	_Atomic uint64_t key;
	_Atomic uint32_t path;
	_Atomic int32_t starts;
};

struct coz_loaded_module {
	uint32_t module; /* 0 once it is unloaded */
	uint32_t arena_size;
	uint64_t bias;
	uint64_t arena; /* for trampolines, within reach; shared with its neighbours; or 0 */
};

enum coz_slot_state { COZ_SLOT_FREE, COZ_SLOT_CLAIMED, COZ_SLOT_READY };

/* One image of one process: exec takes a new slot. C frees it. The slots follow `coz_shared` in its
 * file, and a process maps only its own. */
struct coz_process {
	int32_t pid;			  /* R */
	uint32_t is_load;		  /* R */
	uint64_t serial;		  /* R: counts images from 1 */
	uint64_t image;			  /* R: the serial of the ancestor that did the exec */
	uint64_t began;			  /* R */
	_Atomic uint32_t modules_changed; /* R: counts changes to `modules` */
	_Atomic uint32_t modules_seen;	  /* C: the change dealt with; a futex */
	_Atomic uint32_t module_count;	  /* R */
	uint32_t inherited_modules;	  /* R: how many of them came with fork */
	_Atomic uint32_t refusal_count;	  /* R */
	uint32_t is_attached;		  /* R: it, or an ancestor, got the runtime while running */
	_Atomic uint32_t has_left;	  /* R: it was released */
	_Atomic uint32_t keeps_handler;	  /* C, and R if needless: until a second release */
	uint32_t host;			  /* R: an enum coz_host */
	uint64_t pid_namespace;		  /* R: the inode of the one in which `pid` holds, or 0 */
	uint64_t counters, jit_descriptor;   /* R: their addresses, for GDB to write */
	uint32_t refusals[COZ_MAX_REFUSALS]; /* R: patches that it could not apply */
	struct coz_loaded_module modules[COZ_MAX_PROCESS_MODULES]; /* R */
} COZ_OWN_PAGES;

struct coz_thread {
	_Atomic int32_t tid;	      /* R: 0 between threads */
	_Atomic int32_t perf_tid;     /* C: the thread that a perf event samples */
	_Atomic uint64_t kind;	      /* C: a thread's id << 32 | its kind */
	_Atomic uint64_t skipped;     /* C: time that the next sample stands for too; R takes it */
	_Atomic uint64_t samples;     /* R: this and the totals below, since it began */
	_Atomic uint64_t ran;	      /* R */
	_Atomic uint64_t paused;      /* R */
	_Atomic uint64_t switches;    /* R: how often it has been off the CPU */
	_Atomic uint64_t waits;	      /* R: how often it has slept until another thread woke it */
	_Atomic uint64_t preempted;   /* R */
	_Atomic uint64_t idle;	      /* R: waits that were ended from outside */
	_Atomic uint64_t slept;	      /* R: waits that were ended by a timer */
	_Atomic uint64_t sleep_began; /* R: not 0 during a long sleep */
	_Atomic uint64_t sleep_paid;  /* R: what it had paid when that began */
	_Atomic uint64_t sleep_kind;  /* R: the thread's kind then */
	_Atomic uint64_t sleep_depth; /* R */
	coz_place sleep_stack[COZ_MAX_SLEEP_FRAMES]; /* R */
} COZ_OWN_LINE;

/* R: what happened on one core. */
struct coz_core {
	_Atomic uint64_t paid;	  /* the most of any thread that has run here */
	_Atomic uint64_t sat_out; /* all the time here that a faster program would not have taken */
	_Atomic uint64_t paused;
	_Atomic uint64_t credited;
	_Atomic uint64_t excused; /* delay that stands for a debugger's work */
	_Atomic uint64_t samples;
	_Atomic uint64_t selected_samples;
	_Atomic uint64_t handoffs;
	_Atomic uint64_t held; /* for how long profiled threads have run or paused here */
	_Atomic uint64_t user; /* the thread slot that last accounted for time here */
} COZ_OWN_LINE;

/* R: the last thread to wake whoever waits on `key`. */
struct coz_stamp {
	_Atomic uint64_t key, paid, time;
	_Atomic uint64_t rate;	   /* at which the call that wakes earns credit */
	_Atomic uint64_t idleness; /* the waker's, in thousandths */
	_Atomic uint64_t slot;	   /* the waker's */
} COZ_OWN_LINE;

enum coz_point_kind { COZ_POINT_THROUGHPUT = 1, COZ_POINT_BEGIN = 2, COZ_POINT_END = 3 };

/* R: a point named by a macro. Its index is also its counter's. */
struct coz_macro_point {
	_Atomic uint32_t state;
	uint32_t kind;
	char name[COZ_MAX_NAME];
};

/* R. A timed visit adds (virtual time << 8) + 1 to `times`. The low byte then
 * follows `visits`, which tells a reader whether the two belong together. */
struct coz_counter {
	_Atomic uint64_t visits, times;
};

/* A visit to one end of a latency point. */
struct coz_timed_visit {
	uint64_t time, virtual_time, key;
	uint32_t counter : 15, has_key : 1;
	uint32_t thread : 16; /* its slot, or COZ_MAX_THREADS if it has none */
} __attribute__((packed, aligned(4)));

/* R: a ring for each lane. It never blocks a writer. */
struct coz_timing_log {
	_Atomic uint32_t head COZ_OWN_LINE;
	struct coz_timing {
		struct coz_timed_visit visit;
		_Atomic uint32_t tag; /* ~position, written last */
	} entries[COZ_TIMINGS] COZ_OWN_LINE;
};

enum coz_sample_kind {
	COZ_SAMPLE_RUNNING,
	COZ_SAMPLE_HOLDING, /* running, with a lock that other threads wait for */
	COZ_SAMPLE_WAIT,    /* asleep, or waiting for a disk or an outside service */
	COZ_SAMPLE_IDLE,    /* waiting for another thread, or for new work */
	COZ_SAMPLE_KINDS,
};

/* What a thread is at. Time saved anywhere within one stage is worth about the same. */
struct coz_stage {
	uint32_t thread_kind, sample_kind;
	coz_place step; /* just past the call that began it, or that took the lock; or 0 */
};

/* Added to a step once it has lasted far longer than most that begin there. */
#define COZ_RARE_STEP ((coz_place)1 << 47)

/* A thread's origin is the place of its start routine, or else one of these in its executable. */
enum { COZ_ORIGIN_MAIN, COZ_ORIGIN_FORK, COZ_ORIGIN_UNKNOWN };

/* Its low bits are 0, which leaves room for a kind of thread. */
static inline uint64_t coz_origin_key(coz_place origin, uint32_t executable, int is_load)
{
	return (origin * UINT64_C(0x9e3779b97f4a7c15) + 2 * executable + is_load) *
	       UINT64_C(0x9e3779b97f4a7c15) * COZ_THREAD_KINDS;
}

static inline uint32_t coz_origin_slot(uint64_t key)
{
	return (key >> 32) % COZ_ORIGIN_SLOTS;
}

struct coz_sample {
	uint64_t weight; /* the time that it stands for */
	coz_place origin, step;
	int32_t tid;
	uint32_t slot;	/* its thread's */
	uint32_t waker; /* of an idle thread: the slot + 1 of the one that woke it, or 0 */
	uint32_t executable;
	uint16_t depth, kind, is_load, in_kernel;
};

enum { COZ_SAMPLE_WORDS = sizeof(struct coz_sample) / sizeof(uint64_t) };

/* In a ring, a sample is its tag, a coz_sample, and its frames, innermost first. The tag is
 * ~position, and is written last. */
enum { COZ_WORD_TAG, COZ_WORD_SAMPLE, COZ_WORD_FRAMES = COZ_WORD_SAMPLE + COZ_SAMPLE_WORDS };

/* R: never blocks a writer; a slow reader loses the oldest samples. */
struct coz_ring {
	_Atomic uint64_t head COZ_OWN_LINE;
	_Atomic uint64_t words[COZ_RING_WORDS] COZ_OWN_LINE;
};

enum coz_trouble {
	COZ_TROUBLE_PROCESSES,
	COZ_TROUBLE_THREADS,
	COZ_TROUBLE_MODULES,
	COZ_TROUBLE_POINTS,
	COZ_TROUBLE_DEPTH,
	COZ_TROUBLE_TIMER,
	COZ_TROUBLE_REFUSALS,
	COZ_TROUBLE_HOOKS,
	COZ_TROUBLE_ENVIRONMENT,
	COZ_TROUBLE_TWICE,
	COZ_TROUBLE_SECCOMP,
	COZ_TROUBLE_ADDRESS_SPACE,
	COZ_TROUBLE_METHODS,
	COZ_TROUBLE_COARSE_LINES,
	COZ_TROUBLE_TAPS,
	COZ_TROUBLE_TRACING,
	COZ_TROUBLES,
};

/* R: a thread that is in the selected code now, and will claim credit only later. */
struct coz_forecast {
	_Atomic uint64_t until; /* 0 if there is none, and while the rest changes */
	_Atomic uint64_t paid, time;
	_Atomic uint32_t rate, core, thread;
	_Atomic uint32_t long_rate; /* holds from `time` on, if the step outlasts the next */
	_Atomic uint64_t usual_length;
} COZ_OWN_LINE;

/* Cores share forecasts, since every thread reads them all. */
enum { COZ_FORECASTS = 4, COZ_FULL_RATE = 1024, COZ_TRACE_EVENTS = 1 << 14 };

/* The ways in which a thread pays, and then the time that it took to read a stack. */
enum coz_event_kind {
	COZ_EVENT_EARNED,
	COZ_EVENT_QUEUED,
	COZ_EVENT_WOKEN,
	COZ_EVENT_SPUN,
	COZ_EVENT_PAUSED,
	COZ_EVENT_EXCUSED,
	COZ_EVENT_UNWOUND,
	COZ_EVENT_KINDS,
};

struct coz_event {
	uint64_t time, amount, paid;
	uint32_t thread;
	uint16_t core, kind;
};

/* R: a ring. */
struct coz_trace {
	_Atomic uint64_t count;
	struct coz_event events[COZ_TRACE_EVENTS];
} COZ_OWN_LINE;

enum { COZ_EXEC_OF_LOAD = 1 << 29, COZ_EXEC_IN_CHILD = 1 << 30 };

struct coz_shared {
	_Atomic uint64_t delay COZ_OWN_LINE; /* R, C: the most that a thread has paid */
	struct coz_forecast forecasts[COZ_FORECASTS];
	_Atomic uint32_t doorbell COZ_OWN_LINE; /* R: wakes the controller; a futex */
	_Atomic uint32_t process_limit;		/* R: no slot from here on was ever used */
	_Atomic uint32_t thread_limit;		/* R: likewise */
	_Atomic uint32_t core_limit;		/* R: likewise */
	_Atomic uint32_t listeners;		/* R: counts calls to listen() */
	_Atomic uint32_t exec_request; /* R: a thread to trace, with flags; C clears it; a futex */
	_Atomic uint64_t last_serial;  /* R */
	_Atomic uint64_t troubles[COZ_TROUBLES]; /* R: how often each limit was met */
	/* GDB counts its stops here, if it finds the key that C left. */
	_Atomic uint64_t stops_key, stops;

	_Atomic uint32_t process_states[COZ_MAX_PROCESSES]; /* R claims, C frees */
	_Atomic uint32_t thread_owners[COZ_MAX_THREADS];    /* likewise; process slot + 1 */
	_Atomic uint64_t module_keys[COZ_MAX_MODULES];	    /* R: a hash table */

	struct coz_core cores[COZ_MAX_CORES];
	struct coz_stamp stamps[COZ_STAMPS];
	struct coz_ring rings[COZ_RINGS];
	struct coz_trace trace;
	/* A count is the sum over lanes, so that threads do not share a cache line. */
	struct coz_counter counters[COZ_LANES][COZ_MAX_COUNTERS];
	struct coz_timing_log timing_logs[COZ_LANES];
	/* R, under GDB: where signals came, by address. One that comes as GDB steps over a
	 * breakpoint makes GDB test its condition again, which must not count twice. */
	uint64_t interrupted[COZ_INTERRUPTIONS];
	struct coz_macro_point macro_points[COZ_MAX_MACRO_POINTS];
	struct coz_thread threads[COZ_MAX_THREADS];
	struct coz_module modules[COZ_MAX_MODULES];
	struct coz_program programs[COZ_MAX_PROGRAMS]; /* a hash table */
	_Atomic uint32_t paths_used;		       /* R */
	char paths[COZ_PATH_BYTES];		       /* R: strings, of which the first is empty */

	_Atomic uint32_t jvm_trouble; /* R: why some JVM's code cannot be seen, or 0 */
	_Atomic uint32_t jvms_joined; /* R */
	struct coz_java_finding java_findings[COZ_MAX_JAVA_REQUESTS];
	struct coz_method methods[COZ_MAX_METHODS]; /* a hash table */
	_Atomic uint32_t method_text_used;	    /* R */
	char method_text[COZ_METHOD_BYTES];	    /* R: like `paths` */
} COZ_OWN_PAGES;

/* Sorted ranges that do not overlap. */
struct coz_code {
	uint32_t is_required; /* else any stack will do */
	_Atomic uint32_t count;
	struct coz_range ranges[COZ_MAX_RANGES];
};

/* What is under test: the samples that meet all of these. */
struct coz_selection {
	uint64_t thread_kinds; /* a bit for each */
	uint32_t sample_kinds; /* likewise */
	uint32_t has_step;
	coz_place step;
	struct coz_code code, under; /* some frame lies in each */
	/* Code that is sped up in baselines too. The plan's speedup is then `scale`, the most that
	 * any sample can have, and each sample counts for its own share of that. */
	uint32_t assumption_count, speedup, scale;
	struct coz_assumption {
		uint32_t speedup;
		struct coz_code code;
	} assumptions[COZ_MAX_ASSUMPTIONS];
};

/* R: the start of an arena. Under GDB its second half holds symbols. */
struct coz_arena {
	uint64_t counters;    /* the address of lane 0 */
	uint64_t lane_offset; /* from the thread pointer to the offset of the thread's lane */
	uint64_t helper;      /* performs the action whose number it is given */
	uint64_t go_helper;   /* the same, on a stack of its own */
	uint64_t padding[4];
};

enum coz_patch_form {
	COZ_PATCH_JUMP,
	COZ_PATCH_CALL, /* replaces a call, whose return address then stays as it was */
	COZ_PATCH_TRAP,
};

/* Diverts some instructions to a trampoline, which counts and then runs them.
 * Only `enabled` ever changes. */
struct coz_patch {
	_Atomic uint32_t enabled;
	uint32_t module;
	uint64_t address;
	uint64_t farthest;   /* the highest address that its trampoline branches to */
	uint64_t only_image; /* if not 0, other images leave it alone */
	uint32_t arena_offset, code_offset, code_size;
	uint8_t form, size;
	uint8_t needs_quiet; /* a running thread could be caught inside it */
	uint8_t fakes_call;  /* which a shadow stack would not forgive */
	uint8_t is_for_load; /* a load generator applies it too */
	uint8_t follows_pointers;
	uint16_t fixup_count;
	/* The code is assembled as if the arena lay at the module's address 0. These
	 * are the 32-bit words with a distance to the module, which have to make up for that, in
	 * order. */
	uint16_t fixups[COZ_MAX_FIXUPS];
	uint8_t original[COZ_MAX_PATCH_SIZE];
};

/* GDB's agent bytecode, with fixed-size operations and only forward jumps. */
enum coz_operation_code {
	COZ_OP_END,
	COZ_OP_CONST,
	COZ_OP_MODULE_ADDRESS, /* an address in the action's module, wherever that is loaded */
	COZ_OP_REG,
	COZ_OP_REF,
	COZ_OP_EXT,
	COZ_OP_ZERO_EXT,
	COZ_OP_GOTO,
	COZ_OP_IF_GOTO,
	COZ_OP_DUP,
	COZ_OP_POP,
	COZ_OP_SWAP,
	COZ_OP_PICK,
	COZ_OP_ROT,
	COZ_OP_LOG_NOT,
	COZ_OP_BIT_NOT,
	/* From here on each takes two values and leaves one. */
	COZ_OP_ADD,
	COZ_OP_SUB,
	COZ_OP_MUL,
	COZ_OP_DIV_SIGNED,
	COZ_OP_DIV_UNSIGNED,
	COZ_OP_REM_SIGNED,
	COZ_OP_REM_UNSIGNED,
	COZ_OP_LSH,
	COZ_OP_RSH_SIGNED,
	COZ_OP_RSH_UNSIGNED,
	COZ_OP_BIT_AND,
	COZ_OP_BIT_OR,
	COZ_OP_BIT_XOR,
	COZ_OP_EQUAL,
	COZ_OP_LESS_SIGNED,
	COZ_OP_LESS_UNSIGNED,
	COZ_OPERATION_CODES,
};

struct coz_operation {
	uint64_t code, operand;
};

/* A visit that takes more than an increment. */
struct coz_action {
	uint32_t counter; /* the next one counts expressions that could not be evaluated */
	uint32_t is_timed;
	uint32_t first_operation, condition_length,
		key_length; /* the key's follow the condition's */
	uint32_t module;
	uint64_t image;		       /* if not 0, the only one in which the condition holds */
	uint64_t data_begin, data_end; /* the module's variables: always safe to read */
	uint32_t tap;		       /* an enum coz_tap; a tap has no counter */
	uint16_t red_zone;	       /* what its trampoline leaves alone of the stack */
	uint16_t is_in_go;
	uint64_t place, call; /* of a tap in the module, and of its system call */
};

/* C writes all of this. */
struct coz_plan {
	/* The first word of a robust mutex: the kernel clears its owner if C is killed. */
	_Atomic uint32_t controller;
	uint32_t rest_of_mutex[15];
	uint32_t period;	   /* of CPU time, between samples */
	int32_t perf_marker;	   /* the si_fd of a perf event's signal */
	uint32_t debugged;	   /* the first process runs under GDB */
	_Atomic uint32_t sampling; /* 0 while nothing is being recorded */
	_Atomic uint32_t resting; /* points still count, but sampling is off to spare the program */
	_Atomic uint32_t hold;	  /* new modules wait for `modules_seen` */
	_Atomic uint32_t selection;  /* counts selections; the low bit picks one */
	_Atomic uint32_t speedup;    /* in percent; 0 means that nobody pauses */
	_Atomic uint32_t is_slowing; /* the selected code really loses that time instead */
	/* The delay grows at this rate at least, in COZ_FULL_RATE, from `floor` at `began`. */
	_Atomic uint32_t dilation;
	uint32_t has_peers; /* whatever ends a wait from outside is dilated too */
	uint32_t is_traced;
	uint32_t tick;		    /* the kernel's, on which it checks CPU timers */
	_Atomic uint64_t floor;	    /* debts from before this delay are cancelled */
	_Atomic uint64_t began;	    /* when the speedup was set */
	_Atomic uint64_t lease;	    /* nobody pauses after this, should C be stopped */
	_Atomic uint64_t heartbeat; /* renewed even while C is busy, but not while it is stopped */
	/* If set, a load generator's clocks lag by the delay beyond `load_lags_from`. */
	_Atomic uint64_t load_lags, load_lags_from;
	struct coz_selection selections[2];
	/* An origin's key | the kind of the last thread that had it. */
	_Atomic uint64_t kinds_by_origin[COZ_ORIGIN_SLOTS];
	/* Instructions that have turned out to be in loops that only wait. */
	_Atomic uint64_t spin_count;
	coz_place spins[COZ_MAX_SPINS];

	char agent[COZ_MAX_PATH];     /* as the program can reach it; "" if there is none */
	uint32_t keeps_compiled_code; /* coarse lines are better than the cost of compiling again */
	_Atomic uint32_t java_generation; /* odd while the next two change */
	uint32_t java_request_count;
	struct coz_java_request java_requests[COZ_MAX_JAVA_REQUESTS];

	_Atomic uint32_t catches_faults;   /* a process may, so as to follow pointers quickly */
	_Atomic uint32_t patch_generation; /* counts changes to what follows */
	_Atomic uint32_t patch_count;
	struct coz_patch patches[COZ_MAX_PATCHES];
	struct coz_action actions[COZ_MAX_ACTIONS];
	struct coz_operation operations[COZ_MAX_OPERATIONS];
	uint8_t code[COZ_MAX_CODE];
};

/* A new image sends this. The answer is one byte, with the descriptors of
 * `coz_shared` and `coz_plan`. */
struct coz_hello {
	uint32_t version;
	char token[COZ_TICKET_PART];
};

/* Copies a patch's trampoline to `out`, fit to run in that arena. Each byte is written once, so a
 * thread may be running an earlier copy there. */
static inline void coz_patch_trampoline(const struct coz_patch *patch, const uint8_t *code,
					const struct coz_loaded_module *loaded, uint8_t *out)
{
	const uint8_t *from = code + patch->code_offset;
	uint32_t at = 0, word;

	for (uint32_t i = 0; i < patch->fixup_count; i++) {
		__builtin_memcpy(out + at, from + at, patch->fixups[i] - at);
		__builtin_memcpy(&word, from + patch->fixups[i], sizeof word);
		word = coz_fix_up(word, loaded->bias - loaded->arena);
		__builtin_memcpy(out + patch->fixups[i], &word, sizeof word);
		at = patch->fixups[i] + sizeof word;
	}
	__builtin_memcpy(out + at, from + at, patch->code_size - at);
}

enum { COZ_TRAP_SIZE = sizeof COZ_TRAP - 1 };

/* A module may have more code than a branch can cross. */
static inline int coz_patch_fits(const struct coz_patch *patch,
				 const struct coz_loaded_module *loaded)
{
	return patch->arena_offset + patch->code_size <= loaded->arena_size / 2 &&
	       loaded->bias + patch->farthest < loaded->arena + COZ_BRANCH_REACH;
}

/* The bytes that take the place of `original`. */
static inline void coz_patch_site(const struct coz_patch *patch,
				  const struct coz_loaded_module *loaded,
				  uint8_t out[static COZ_MAX_PATCH_SIZE])
{
	if (patch->form == COZ_PATCH_TRAP) {
		__builtin_memcpy(out, patch->original, COZ_MAX_PATCH_SIZE);
		__builtin_memcpy(out, COZ_TRAP, COZ_TRAP_SIZE);
	} else {
		coz_put_branch(out, COZ_MAX_PATCH_SIZE, patch->form == COZ_PATCH_CALL,
			       loaded->arena + patch->arena_offset -
				       (loaded->bias + patch->address));
	}
}

/* The least that the delay can be at that time. */
static inline uint64_t coz_dilated_delay(const struct coz_plan *plan, uint64_t now)
{
	const uint64_t began = plan->began, rate = plan->dilation, floor = plan->floor;

	/* The controller clears the dilation while it changes the other two. */
	if (!rate || !plan->dilation || plan->began != began || now < began)
		return 0;
	return floor + (now - began) * rate / COZ_FULL_RATE;
}

/* Raises `*value` to at least `least`. */
static inline void coz_raise(_Atomic uint64_t *value, uint64_t least)
{
	uint64_t seen = atomic_load_explicit(value, memory_order_relaxed);

	while (seen < least && !atomic_compare_exchange_weak(value, &seen, least))
		continue;
}

static inline int coz_code_holds(const struct coz_code *code, const coz_place *frames,
				 uint64_t depth)
{
	const uint64_t count = code->count;

	if (!code->is_required)
		return 1;
	for (uint64_t i = 0; i < depth; i++) {
		uint64_t low = 0, high = count;

		while (low < high) {
			const uint64_t middle = (low + high) / 2;

			if (code->ranges[middle].end <= frames[i])
				low = middle + 1;
			else
				high = middle;
		}
		if (low < count && code->ranges[low].begin <= frames[i])
			return 1;
	}
	return 0;
}

static inline int coz_selection_holds(const struct coz_selection *selection, struct coz_stage stage,
				      const coz_place *frames, uint64_t depth)
{
	return (selection->thread_kinds >> stage.thread_kind % COZ_THREAD_KINDS & 1) &&
	       (selection->sample_kinds >> stage.sample_kind & 1) &&
	       (!selection->has_step || selection->step == stage.step) &&
	       coz_code_holds(&selection->code, frames, depth) &&
	       coz_code_holds(&selection->under, frames, depth);
}

/* The share of a sample's time that the assumed changes leave. */
static inline float coz_selection_leaves(const struct coz_selection *selection,
					 const coz_place *frames, uint64_t depth)
{
	float left = 1;

	for (uint32_t i = 0; i < selection->assumption_count; i++)
		if (coz_code_holds(&selection->assumptions[i].code, frames, depth))
			left *= 1 - (float)selection->assumptions[i].speedup / COZ_FULL_SPEEDUP;
	return left;
}

/* The share of its time that the plan's speedup applies to. */
static inline float coz_selection_share(const struct coz_selection *selection,
					struct coz_stage stage, const coz_place *frames,
					uint64_t depth)
{
	const float held = (float)coz_selection_holds(selection, stage, frames, depth);

	if (selection->assumption_count == 0)
		return held;
	return (COZ_FULL_SPEEDUP - coz_selection_leaves(selection, frames, depth) *
					   (COZ_FULL_SPEEDUP - held * (float)selection->speedup)) /
	       (float)selection->scale;
}

#endif
