/* A thread under ptrace. */
#include "lib/arch/native_thread.h"

#include <elf.h>
#include <errno.h>
#include <stddef.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <ucontext.h>

/* The kernel's codes for a system call that is to be made again. */
enum { RESTART_FIRST = 512, RESTART_UNLESS_HANDLED = 514, RESTART_LAST = 516 };

const size_t borrow_stubs_size = 240;

/* The mailbox is at rbx. */
__asm__(".section .rodata\n"
	".globl borrow_stubs, borrow_landing, borrow_data\n"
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

struct key_registers key_registers_of(const struct user_regs_struct *registers)
{
	return (struct key_registers){ registers->rip, registers->rsp, registers->rax,
				       registers->rsi };
}

bool tracee_jump(struct tracee *tracee, uint64_t address)
{
	tracee->registers.rip = address;
	return tracee_set_registers(tracee, &tracee->registers);
}

bool native_note_stop(struct tracee *tracee)
{
	struct user_regs_struct *registers = &tracee->registers;

	tracee->system_call = (long)registers->orig_rax;
	/* epoll_wait and a few others fail at any stop, unless told otherwise. */
	if (tracee->system_call < 0 || (long)registers->rax != -EINTR ||
	    tracee->system_call == SYS_close || tracee->system_call == SYS_connect)
		return true;
	registers->rax = -RESTART_UNLESS_HANDLED;
	return tracee_set_registers(tracee, registers);
}

long native_restarting_call(const struct tracee *tracee, const struct user_regs_struct *registers)
{
	(void)tracee;
	return (long)registers->orig_rax >= 0 && -registers->rax >= RESTART_FIRST &&
			       -registers->rax <= RESTART_LAST ?
		       (long)registers->orig_rax :
		       NO_SYSTEM_CALL;
}

static bool set_debug_register(const struct tracee *tracee, size_t number, uint64_t value)
{
	return tracee_request(PTRACE_POKEUSER, tracee,
			      offsetof(struct user, u_debugreg) + number * sizeof value,
			      value) == 0;
}

bool native_set_breakpoint(const struct tracee *tracee, uint64_t address)
{
	enum { CONTROL = 7 };

	return (!address || set_debug_register(tracee, 0, address)) &&
	       set_debug_register(tracee, CONTROL, address != 0);
}

uint64_t native_thread_pointer(const struct tracee *tracee)
{
	return tracee->registers.fs_base;
}

uint64_t native_offset_entry(struct code_bytes function)
{
	struct instruction instruction = { .end = function.address };

	while (!instruction.reference &&
	       architecture_native()->decode(function, instruction.end, &instruction))
		continue;
	return instruction.reference;
}

/* No call of ours could return past a shadow stack. */
bool native_save_vectors(const struct tracee *tracee, struct vectors *vectors)
{
	enum { SHADOW_STACK_NOTE = 0x204 };
	uint64_t shadow_sp;

	if (tracee_get(tracee, SHADOW_STACK_NOTE, &shadow_sp, sizeof shadow_sp)) {
		errno = EBUSY;
		return false;
	}
	vectors->note = NT_X86_XSTATE;
	vectors->size = tracee_get(tracee, vectors->note, vectors->bytes, sizeof vectors->bytes);
	return vectors->size;
}

/* With any system call that it was in about to be made again. */
static struct user_regs_struct as_resumed(const struct tracee *tracee)
{
	enum { SYSCALL_SIZE = 2 };
	struct user_regs_struct registers = tracee->registers;

	if (native_restarting_call(tracee, &registers) != NO_SYSTEM_CALL) {
		registers.rax = registers.orig_rax;
		registers.rip -= SYSCALL_SIZE;
	}
	return registers;
}

bool native_aim_system_call(const struct borrowed *borrowed, long number,
			    const uint64_t arguments[static 6], struct user_regs_struct *registers)
{
	const struct user_regs_struct back = as_resumed(borrowed->tracee);
	const uint64_t data[] = { back.rax, back.rcx, back.rdx, back.rsi, back.rdi,	 back.r8,
				  back.r9,  back.r10, back.r11, back.rip, borrowed->mask };

	registers->rip = borrowed->stubs;
	registers->orig_rax = NO_SYSTEM_CALL;
	registers->rax = number;
	registers->rdi = arguments[0];
	registers->rsi = arguments[1];
	registers->rdx = arguments[2];
	registers->r10 = arguments[3];
	registers->r8 = arguments[4];
	registers->r9 = arguments[5];
	return borrowed_write(borrowed, borrowed_label(borrowed, borrow_data), data, sizeof data);
}

/* The vector registers, marked as rt_sigreturn wants them. */
static bool push_vectors(const struct borrowed *borrowed, uint64_t *sp)
{
	enum { SOFTWARE_PART = 464, HEADER = 512, WITHOUT_TILES = 2696, TILE_DATA = 18 };
	const struct vectors *saved = &borrowed->vectors;
	const uint32_t last_mark = FP_XSTATE_MAGIC2;
	uint8_t area[LARGEST_VECTORS + sizeof last_mark];
	uint64_t features, in_use;

	memcpy(area, saved->bytes, saved->size);
	memcpy(&features, area + SOFTWARE_PART, sizeof features);
	memcpy(&in_use, area + HEADER, sizeof in_use);

	const uint32_t size =
		in_use >> TILE_DATA & 1 ? saved->size : MIN(saved->size, WITHOUT_TILES);
	const struct _fpx_sw_bytes mark = {
		FP_XSTATE_MAGIC1, size + sizeof last_mark, features, size, { 0 }
	};

	memcpy(area + SOFTWARE_PART, &mark, sizeof mark);
	memcpy(area + size, &last_mark, sizeof last_mark);
	return borrowed_push(borrowed, sp, area, size + sizeof last_mark);
}

/* A call returns to the landing, with a signal frame that puts the thread back. */
static bool push_way_back(const struct borrowed *borrowed, uint64_t *sp)
{
	enum { HAS_XSTATE = 1, KEEP_SIGNAL_STACK = SS_ONSTACK | SS_DISABLE };
	const struct user_regs_struct resumed = as_resumed(borrowed->tracee);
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
		    borrowed_label(borrowed, borrow_landing),
		    { .uc_flags = HAS_XSTATE, .uc_stack.ss_flags = KEEP_SIGNAL_STACK } };

	if (!push_vectors(borrowed, sp))
		return false;
	memcpy(frame.context.uc_mcontext.gregs, values, sizeof values);
	memcpy(&frame.context.uc_sigmask, &borrowed->mask, sizeof borrowed->mask);
	frame.context.uc_mcontext.fpregs = (void *)*sp;

	const bool is_written = borrowed_push(borrowed, sp, &frame, sizeof frame);

	*sp += sizeof frame.alignment;
	return is_written;
}

bool native_aim_call(const struct borrowed *borrowed, struct call call, uint64_t mailbox,
		     struct user_regs_struct *registers)
{
	uint64_t sp = mailbox;

	if (!push_way_back(borrowed, &sp))
		return false;
	registers->rsp = sp;
	registers->rbx = mailbox;
	registers->rip = call.function;
	registers->orig_rax = NO_SYSTEM_CALL;
	registers->rdi = call.arguments[0];
	registers->rsi = call.arguments[1];
	registers->eflags &= ~0x400ULL; /* the direction flag */
	return true;
}
