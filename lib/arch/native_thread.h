/* What the folder of the machine's own architecture supplies to tracee.c and borrow.c. */
#ifndef COZ_NATIVE_THREAD_H
#define COZ_NATIVE_THREAD_H

#include "lib/arch/architecture.h"
#include "lib/arch/borrow.h"

/* Its registers have just been read. Sets the rest of it, and sees that a system call which the
 * stop has ended is made again. */
bool native_note_stop(struct tracee *tracee);
/* The system call that the thread will go back into with these registers, or NO_SYSTEM_CALL. */
long native_restarting_call(const struct tracee *tracee, const struct user_regs_struct *registers);
/* In hardware. An address of 0 removes it. */
bool native_set_breakpoint(const struct tracee *tracee, uint64_t address);

uint64_t native_thread_pointer(const struct tracee *tracee);
/* The entry of the GOT in which a function that only gives the address of a thread-local variable
 * finds its offset, or 0. */
uint64_t native_offset_entry(struct code_bytes function);

/* The first stub makes a system call with no stack, and then resumes the thread by its data. A call
 * returns to the landing, which leaves the result in a mailbox, waits a moment for us, and resumes.
 */
extern const uint8_t borrow_stubs[], borrow_landing[], borrow_data[];

struct mailbox {
	uint64_t result, has_returned;
};

bool native_save_vectors(const struct tracee *tracee, struct vectors *vectors);
/* These two write the way back, and change `registers` from the thread's own. */
bool native_aim_system_call(const struct borrowed *borrowed, long number,
			    const uint64_t arguments[static 6], struct user_regs_struct *registers);
bool native_aim_call(const struct borrowed *borrowed, struct call call, uint64_t mailbox,
		     struct user_regs_struct *registers);

/* borrow.c has these for them. */
uint64_t borrowed_label(const struct borrowed *borrowed, const uint8_t *label);
bool borrowed_write(const struct borrowed *borrowed, uint64_t address, const void *bytes,
		    size_t size);
bool borrowed_push(const struct borrowed *borrowed, uint64_t *sp, const void *bytes, size_t size);

#endif
