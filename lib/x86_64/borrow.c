#include "lib/x86_64/borrow.h"

#include "lib/base/memory.h"
#include "runtime/abi.h"

#include <elf.h>
#include <errno.h>
#include <signal.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <ucontext.h>

enum { LARGEST_XSAVE = 16384, SYSCALL_STOP = SIGTRAP | 0x80, STACK_SIZE = 256 * 1024 };

#define ALL_BUT_FAULTS (~(UINT64_C(1) << (SIGSEGV - 1) | UINT64_C(1) << (SIGSYS - 1)))

/* The first stub makes a system call with no stack, and then resumes by its data. The landing
 * leaves a call's result in the mailbox at rbx, and waits a moment for us before it resumes. */
__asm__(".section .rodata\n"
	"borrow_stubs:\n"
	"	syscall\n"
	"	mov $14, %eax; mov $2, %edi; lea 2f+80(%rip), %rsi; mov $0, %edx; mov $8, %r10d\n"
	"	syscall\n"
	"	mov 2f(%rip), %rax; mov 2f+8(%rip), %rcx; mov 2f+16(%rip), %rdx\n"
	"	mov 2f+24(%rip), %rsi; mov 2f+32(%rip), %rdi; mov 2f+40(%rip), %r8\n"
	"	mov 2f+48(%rip), %r9; mov 2f+56(%rip), %r10; mov 2f+64(%rip), %r11\n"
	"	jmp *2f+72(%rip)\n"
	"borrow_landing:\n"
	"	mov %rax, (%rbx); movb $1, 8(%rbx); mov $1 << 23, %ecx\n"
	"1:	pause; dec %ecx; jnz 1b\n"
	"	mov $15, %eax; syscall\n"
	"borrow_data:\n"
	"2:	.text\n");

extern const uint8_t borrow_stubs[], borrow_landing[], borrow_data[];

struct mailbox {
	uint64_t result, has_returned;
};

struct saved_state {
	uint8_t vectors[LARGEST_XSAVE];
	struct iovec extent;
	uint64_t mask;
};

static uint64_t address_of(const struct borrowed *borrowed, const uint8_t *label)
{
	return borrowed->stubs + ((uintptr_t)label - (uintptr_t)borrow_stubs);
}

static bool put(const struct borrowed *borrowed, uint64_t address, const void *bytes, size_t size)
{
	return pwrite(borrowed->memory, bytes, size, (off_t)address) == (ssize_t)size;
}

/* With any system call that it was in about to be made again. */
static struct user_regs_struct as_resumed(const struct tracee *tracee)
{
	enum { SYSCALL_SIZE = 2 };
	struct user_regs_struct registers = tracee->registers;

	if ((long)registers.orig_rax >= 0 && -registers.rax >= RESTART_FIRST &&
	    -registers.rax <= RESTART_LAST) {
		registers.rax = registers.orig_rax;
		registers.rip -= SYSCALL_SIZE;
	}
	return registers;
}

/* In this order, the way back covers each change as soon as it is made. */
static bool divert(const struct tracee *tracee, struct user_regs_struct registers)
{
	registers.orig_rax = -1;
	return tracee_request(PTRACE_SETREGS, tracee, 0, (uintptr_t)&registers) == 0 &&
	       tracee_request(PTRACE_SETSIGMASK, tracee, sizeof(uint64_t),
			      (uintptr_t)(const uint64_t[]){ ALL_BUT_FAULTS }) == 0;
}

static void put_back(const struct borrowed *borrowed)
{
	const struct tracee *tracee = borrowed->tracee;

	tracee_request(PTRACE_SETSIGMASK, tracee, sizeof borrowed->mask,
		       (uintptr_t)&borrowed->mask);
	tracee_request(PTRACE_SETREGS, tracee, 0, (uintptr_t)&tracee->registers);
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

/* mmap or munmap. Gives what the kernel does. */
static long change_stack(struct borrowed *borrowed, long number)
{
	const struct tracee *tracee = borrowed->tracee;
	const struct user_regs_struct back = as_resumed(tracee);
	const uint64_t data[] = { back.rax, back.rcx, back.rdx, back.rsi, back.rdi,	 back.r8,
				  back.r9,  back.r10, back.r11, back.rip, borrowed->mask };
	struct user_regs_struct registers = tracee->registers;

	registers.rip = borrowed->stubs;
	registers.rax = number;
	registers.rdi = borrowed->stack;
	registers.rsi = STACK_SIZE;
	registers.rdx = PROT_READ | PROT_WRITE;
	registers.r10 = MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK;
	registers.r8 = -1;
	registers.r9 = 0;
	if (!put(borrowed, address_of(borrowed, borrow_data), data, sizeof data))
		return -errno;
	borrowed->is_lost = !divert(tracee, registers) || !run_through_system_call(tracee) ||
			    tracee_request(PTRACE_GETREGS, tracee, 0, (uintptr_t)&registers) != 0;
	if (borrowed->is_lost)
		return -errno;
	put_back(borrowed);
	return (long)registers.rax;
}

bool borrow_begin(struct borrowed *borrowed)
{
	if (tracee_request(PTRACE_GETSIGMASK, borrowed->tracee, sizeof borrowed->mask,
			   (uintptr_t)&borrowed->mask) != 0 ||
	    pread(borrowed->memory, borrowed->under_stubs, BORROW_STUBS_SIZE,
		  (off_t)borrowed->stubs) != BORROW_STUBS_SIZE ||
	    !put(borrowed, borrowed->stubs, borrow_stubs,
		 address_of(borrowed, borrow_data) - borrowed->stubs))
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
		put(borrowed, borrowed->stubs, borrowed->under_stubs, BORROW_STUBS_SIZE);
}

static bool push(const struct tracee *tracee, uint64_t *sp, const void *bytes, size_t size)
{
	*sp = (*sp - size) & -UINT64_C(64);
	return process_vm_writev(tracee->tid, &(struct iovec){ (void *)bytes, size }, 1,
				 &(struct iovec){ (void *)*sp, size }, 1, 0) == (ssize_t)size;
}

uint64_t borrowed_place(struct borrowed *borrowed, const void *bytes, size_t size)
{
	push(borrowed->tracee, &borrowed->sp, bytes, size);
	return borrowed->sp;
}

/* The vector registers, marked as rt_sigreturn wants them. */
static bool push_vectors(const struct tracee *tracee, uint64_t *sp, const struct saved_state *saved)
{
	enum { SOFTWARE_PART = 464, HEADER = 512, WITHOUT_TILES = 2696, TILE_DATA = 18 };
	const uint32_t last_mark = FP_XSTATE_MAGIC2;
	uint8_t area[LARGEST_XSAVE + sizeof last_mark];
	uint64_t features, in_use;

	memcpy(area, saved->vectors, saved->extent.iov_len);
	memcpy(&features, area + SOFTWARE_PART, sizeof features);
	memcpy(&in_use, area + HEADER, sizeof in_use);

	const uint32_t size = in_use >> TILE_DATA & 1 ? saved->extent.iov_len :
							MIN(saved->extent.iov_len, WITHOUT_TILES);
	const struct _fpx_sw_bytes mark = {
		FP_XSTATE_MAGIC1, size + sizeof last_mark, features, size, { 0 }
	};

	memcpy(area + SOFTWARE_PART, &mark, sizeof mark);
	memcpy(area + size, &last_mark, sizeof last_mark);
	return push(tracee, sp, area, size + sizeof last_mark);
}

/* A call returns to the landing, with a signal frame that puts the thread back. */
static bool push_way_back(const struct tracee *tracee, uint64_t *sp,
			  const struct saved_state *saved, uint64_t landing)
{
	enum { HAS_XSTATE = 1, KEEP_SIGNAL_STACK = SS_ONSTACK | SS_DISABLE };
	const struct user_regs_struct resumed = as_resumed(tracee);
	const struct user_regs_struct *from = &resumed;
	const uint64_t values[] = { from->r8,
				    from->r9,
				    from->r10,
				    from->r11,
				    from->r12,
				    from->r13,
				    from->r14,
				    from->r15,
				    from->rdi,
				    from->rsi,
				    from->rbp,
				    from->rbx,
				    from->rdx,
				    from->rax,
				    from->rcx,
				    from->rsp,
				    from->rip,
				    from->eflags,
				    from->cs | from->ss << 48 };
	struct {
		uint64_t alignment, return_address;
		ucontext_t context;
	} frame = { 0,
		    landing,
		    { .uc_flags = HAS_XSTATE, .uc_stack.ss_flags = KEEP_SIGNAL_STACK } };

	if (!push_vectors(tracee, sp, saved))
		return false;
	memcpy(frame.context.uc_mcontext.gregs, values, sizeof values);
	memcpy(&frame.context.uc_sigmask, &saved->mask, sizeof saved->mask);
	frame.context.uc_mcontext.fpregs = (void *)*sp;

	const bool is_written = push(tracee, sp, &frame, sizeof frame);

	*sp += sizeof frame.alignment;
	return is_written;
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
	struct user_regs_struct now;

	if (!tracee_interrupt(tracee, NO_STOP, clock_now() + SECOND) ||
	    tracee_request(PTRACE_GETREGS, tracee, 0, (uintptr_t)&now) != 0 ||
	    now.rsp - borrowed->stack >= STACK_SIZE)
		return false;
	return (now.rip >= address_of(borrowed, borrow_landing) &&
		now.rip < address_of(borrowed, borrow_data)) ||
	       (may_abandon && now.orig_rax == SYS_futex && -now.rax >= RESTART_FIRST &&
		-now.rax <= RESTART_LAST);
}

bool borrowed_call(struct borrowed *borrowed, struct call call, uint64_t *result)
{
	const struct tracee *tracee = borrowed->tracee;
	struct saved_state saved = { .extent = { saved.vectors, sizeof saved.vectors },
				     .mask = borrowed->mask };
	struct user_regs_struct registers = tracee->registers;
	struct mailbox mailbox = { 0 };
	uint64_t sp = registers.rbx = borrowed_place(borrowed, &mailbox, sizeof mailbox), mask;

	if (borrowed->is_lost ||
	    tracee_request(PTRACE_GETREGSET, tracee, NT_X86_XSTATE, (uintptr_t)&saved.extent) !=
		    0 ||
	    !push_way_back(tracee, &sp, &saved, address_of(borrowed, borrow_landing)))
		return false;
	registers.rsp = sp;
	registers.rip = call.function;
	registers.rdi = call.arguments[0];
	registers.rsi = call.arguments[1];
	registers.eflags &= ~0x400ULL; /* the direction flag */

	const bool has_returned = divert(tracee, registers) &&
				  await_mailbox(borrowed, registers.rbx, call.deadline, &mailbox);

	if ((borrowed->is_lost = !stop_in_call(borrowed, call.may_abandon)))
		return false;
	/* The runtime may have unblocked its own signal, for good. */
	if (tracee_request(PTRACE_GETSIGMASK, tracee, sizeof mask, (uintptr_t)&mask) == 0)
		borrowed->mask &= mask | ~(UINT64_C(1) << (COZ_SIGNAL - 1));
	tracee_request(PTRACE_SETREGSET, tracee, NT_X86_XSTATE, (uintptr_t)&saved.extent);
	put_back(borrowed);
	*result = mailbox.result;
	return has_returned;
}
