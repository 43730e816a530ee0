/* What the files of this folder share. The architecture's folder has bare.h and bare.c for them. */
#ifndef COZ_BARE_H
#define COZ_BARE_H

#include "runtime/signal/modules.h"
#include "runtime/signal/unwind.h"
#include "runtime/visit.h"

#include ARCH_BARE_HEADER

#define EXPORT __attribute__((visibility("protected")))

static inline bool is_go(void)
{
	return runtime.host == COZ_HOST_GO;
}

/* start.c */
void bare_begin(void);
int coz_bare_attach(void);
/* Tells the controller of the modules, and applies what it plans for them. */
void place_points(bool is_quiet);

/* libc.c */
void libc_use_vdso(const struct module_extent *vdso);

/* mappings.c */
void mappings_read(void);
/* The program is about to map code, to unmap that range, or to close a file. */
void mappings_note_code(void);
void mappings_note_unmapping(uintptr_t begin, size_t size);
void mappings_note_close(void);
/* NULL if the module has none of that kind. */
const struct coz_guide *guide_of(uint32_t module, bool is_for_go);
const struct coz_row *guide_rows(const struct coz_guide *guide);

/* threads.c */
/* At the start of each session. */
void threads_prepare(void);
/* For a thread with no state; NULL if it is to have none. `sp` is the program's. */
struct thread *thread_adopt(uint64_t sp);

/* signals.c. The first returns whether it has done the call's work. */
bool signals_stand_in(const struct call *call);
void signals_before(struct thread *thread, struct call *call);
void signals_after(struct thread *thread, const struct call *call, long result);

/* calls.c. `thread` is NULL if it is not being timed. The second returns the call's result. */
void call_begin(struct thread *thread, struct call *call, uintptr_t site);
long call_finish(struct call *call, long result);

/* stacks.c */
walker walk_bare;

/* go.c */
bool go_prepare(void);
void go_forget_schedulers(void);
walker go_walk;
/* The step that follows a call of the thread's, whose frame is at `frame`. */
uintptr_t go_site(const struct thread *thread, uintptr_t address, uintptr_t frame);
/* Call it before each event of a thread. */
void go_note_idling(struct thread *thread, uint64_t key);
/* The caller, with no system call, if it is on the stack of a scheduler that is known. */
struct thread *go_thread_at(const struct visit *visit);
/* The first touches no vector register, and returns whether the second is needed. */
bool go_tap_quickly(const struct visit *visit, enum coz_tap tap);
void go_tap(struct thread *thread, const struct tapped *tapped, enum coz_tap tap);

/* The architecture's. */
void arch_return_from_signal(void);
/* What trampolines call in Go: visit_entry, on one of these stacks. Where the visit's stack pointer
 * points lie the trampoline's, and its address. */
void arch_go_entry(void);
extern uintptr_t go_stacks;
enum { GO_STACKS = 512, GO_STACK_SIZE = 65536 };

#endif
