#include "lib/arch/borrow.h"

#include "lib/arch/native_thread.h"
#include "lib/base/memory.h"
#include "runtime/abi.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/uio.h>

enum { STACK_SIZE = 256 * 1024 };

#define ALL_BUT_FAULTS (~(UINT64_C(1) << (SIGSEGV - 1) | UINT64_C(1) << (SIGSYS - 1)))

uint64_t borrowed_label(const struct borrowed *borrowed, const uint8_t *label)
{
	return borrowed->stubs + ((uintptr_t)label - (uintptr_t)borrow_stubs);
}

bool borrowed_write(const struct borrowed *borrowed, uint64_t address, const void *bytes,
		    size_t size)
{
	return pwrite(borrowed->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

/* In this order, the way back covers each change as soon as it is made. */
static bool divert(const struct tracee *tracee, const struct user_regs_struct *registers)
{
	return tracee_set_registers(tracee, registers) &&
	       tracee_set_signal_mask(tracee, ALL_BUT_FAULTS);
}

static void put_back(const struct borrowed *borrowed)
{
	const struct tracee *tracee = borrowed->tracee;

	tracee_set(tracee, borrowed->vectors.note, borrowed->vectors.bytes, borrowed->vectors.size);
	tracee_set_signal_mask(tracee, borrowed->mask);
	tracee_set_registers(tracee, &tracee->registers);
}

static bool run_through_system_call(const struct tracee *tracee)
{
	const uint64_t deadline = clock_now() + SECOND;

	for (int stop = 0, passed = 0; passed < 2; passed += stop == SYSCALL_STOP)
		if (tracee_request(PTRACE_SYSCALL, tracee, 0,
				   tracee_signal_to_pass(tracee, stop)) != 0 ||
		    (stop = tracee_next_stop(tracee, deadline)) == NO_STOP)
			return false;
	return tracee_interrupt(tracee, SYSCALL_STOP, deadline);
}

long borrowed_system_call(struct borrowed *borrowed, long number,
			  const uint64_t arguments[static 6])
{
	const struct tracee *tracee = borrowed->tracee;
	struct user_regs_struct registers = tracee->registers;

	if (borrowed->is_lost)
		return -ESRCH;
	if (!native_aim_system_call(borrowed, number, arguments, &registers))
		return -errno;
	borrowed->is_lost = !divert(tracee, &registers) || !run_through_system_call(tracee) ||
			    !tracee_get_registers(tracee, &registers);
	if (borrowed->is_lost)
		return -errno;
	put_back(borrowed);
	return (long)key_registers_of(&registers).result;
}

/* mmap or munmap. */
static long change_stack(struct borrowed *borrowed, long number)
{
	return borrowed_system_call(borrowed, number,
				    (uint64_t[]){ borrowed->stack, STACK_SIZE,
						  PROT_READ | PROT_WRITE,
						  MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0 });
}

bool borrow_begin(struct borrowed *borrowed)
{
	borrowed->mask = tracee_signal_mask(borrowed->tracee);
	if (!native_save_vectors(borrowed->tracee, &borrowed->vectors) ||
	    pread(borrowed->memory, borrowed->under_stubs, borrow_stubs_size,
		  (off_t)borrowed->stubs) != (ssize_t)borrow_stubs_size ||
	    !borrowed_write(borrowed, borrowed->stubs, borrow_stubs,
			    borrowed_label(borrowed, borrow_data) - borrowed->stubs))
		return false;

	const long stack = change_stack(borrowed, SYS_mmap);

	if (stack <= 0) {
		borrow_end(borrowed);
		errno = (int)-stack;
		return false;
	}
	borrowed->stack = stack;
	borrowed->sp = borrowed->stack + STACK_SIZE;
	return true;
}

void borrow_end(struct borrowed *borrowed)
{
	if (!borrowed->is_lost && borrowed->stack)
		change_stack(borrowed, SYS_munmap);
	if (!borrowed->is_lost)
		borrowed_write(borrowed, borrowed->stubs, borrowed->under_stubs, borrow_stubs_size);
}

bool borrowed_push(const struct borrowed *borrowed, uint64_t *sp, const void *bytes, size_t size)
{
	*sp = (*sp - size) & -UINT64_C(64);
	return process_vm_writev(borrowed->tracee->tid, &(struct iovec){ (void *)bytes, size }, 1,
				 &(struct iovec){ (void *)*sp, size }, 1, 0) == (ssize_t)size;
}

uint64_t borrowed_place(struct borrowed *borrowed, const void *bytes, size_t size)
{
	borrowed_push(borrowed, &borrowed->sp, bytes, size);
	return borrowed->sp;
}

/* It runs freely, since a stop at each of its system calls would make a long call far longer. */
static bool await_mailbox(const struct borrowed *borrowed, uint64_t address, uint64_t deadline,
			  struct mailbox *mailbox)
{
	const struct tracee *tracee = borrowed->tracee;

	for (int stop = 0; clock_now() < deadline; stop = tracee_next_stop(tracee, 0)) {
		if (stop == NO_STOP ? errno != ETIMEDOUT :
				      tracee_request(PTRACE_CONT, tracee, 0,
						     tracee_signal_to_pass(tracee, stop)) != 0)
			return false;
		usleep(20);
		if (pread(borrowed->memory, mailbox, sizeof *mailbox, (off_t)address) > 0 &&
		    mailbox->has_returned)
			return true;
	}
	return false;
}

/* Whether it is where the call can be dropped. */
static bool stop_in_call(const struct borrowed *borrowed, bool may_abandon)
{
	const struct tracee *tracee = borrowed->tracee;
	struct user_regs_struct registers;

	if (!tracee_interrupt(tracee, NO_STOP, clock_now() + SECOND) ||
	    !tracee_get_registers(tracee, &registers))
		return false;

	const struct key_registers now = key_registers_of(&registers);

	return now.sp - borrowed->stack < STACK_SIZE &&
	       ((now.pc >= borrowed_label(borrowed, borrow_landing) &&
		 now.pc < borrowed_label(borrowed, borrow_data)) ||
		(may_abandon && native_restarting_call(tracee, &registers) == SYS_futex));
}

bool borrowed_call(struct borrowed *borrowed, struct call call, uint64_t *result)
{
	const struct tracee *tracee = borrowed->tracee;
	struct user_regs_struct registers = tracee->registers;
	struct mailbox mailbox = { 0 };
	const uint64_t address = borrowed_place(borrowed, &mailbox, sizeof mailbox);

	if (borrowed->is_lost || !native_aim_call(borrowed, call, address, &registers))
		return false;

	const bool has_returned = divert(tracee, &registers) &&
				  await_mailbox(borrowed, address, call.deadline, &mailbox);

	if ((borrowed->is_lost = !stop_in_call(borrowed, call.may_abandon)))
		return false;
	/* The runtime may have unblocked its own signal, for good. */
	borrowed->mask &= tracee_signal_mask(tracee) | ~(UINT64_C(1) << (COZ_SIGNAL - 1));
	put_back(borrowed);
	*result = mailbox.result;
	return has_returned;
}
