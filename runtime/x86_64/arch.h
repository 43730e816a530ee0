/* The constants and inline functions of runtime/arch.h. */
#ifndef COZ_X86_64_ARCH_H
#define COZ_X86_64_ARCH_H

#include <linux/audit.h>

/* A return address is always on the stack, so the link is no register of its own. */
enum { ARCH_FP = 6, ARCH_SP = 7, ARCH_PC = 16, ARCH_LINK = ARCH_PC, ARCH_REGISTERS = 17 };

/* How a trap arrives: its si_code, and how far past it the pc is. */
enum { ARCH_TRAP_CODE = SI_KERNEL, ARCH_PAST_TRAP = 1 };

#define ARCH_BARE_HEADER "runtime/x86_64/bare.h"
#define ARCH_AUDIT AUDIT_ARCH_X86_64
#define ARCH_FIRST_GLIBC "GLIBC_2.2.5"
#define ARCH_VDSO_CLOCK "__vdso_clock_gettime", "LINUX_2.6"

/* For a call that takes a path. Filters were written for the older names. */
#define PATH_SYSCALL(name, name_at, ...) SYSCALL(name, __VA_ARGS__)
#define PATH_SYSCALL_NUMBER(name, name_at) SYS_##name

/* HotSpot's registers, and its slots in words from the frame pointer. */
enum { HOTSPOT_BYTECODE = 13, HOTSPOT_THREAD = 15 };
enum { HOTSPOT_BYTECODE_SLOT = -8, HOTSPOT_CALL_WRAPPER_SLOT = -6 };

static inline long arch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	register long r10 __asm__("r10") = d;
	register long r8 __asm__("r8") = e;
	register long r9 __asm__("r9") = f;
	long result;

	__asm__ volatile("syscall"
			 : "=a"(result)
			 : "a"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8), "r"(r9)
			 : "rcx", "r11", "memory");
	return result;
}

/* In a signal handler. Here the kernel has done so. */
static inline void arch_disable_float_traps(void)
{
}

/* The value of a register that only CFI knows, by its number there, or 0. */
static inline uint64_t arch_other_register(uint64_t number)
{
	(void)number;
	return 0;
}

static inline void arch_relax(void)
{
	__asm__ volatile("pause");
}

/* The registers that unwinding needs, as they are in the calling function. */
static inline __attribute__((always_inline)) void arch_registers_here(uint64_t *values)
{
	__asm__ volatile("mov %%rbx, 24(%0); mov %%rbp, 48(%0); mov %%rsp, 56(%0);"
			 "mov %%r12, 96(%0); mov %%r13, 104(%0); mov %%r14, 112(%0);"
			 "mov %%r15, 120(%0); lea 0(%%rip), %%rax; mov %%rax, 128(%0)"
			 :
			 : "D"(values)
			 : "rax", "memory");
}

static inline uintptr_t arch_pc(const ucontext_t *context)
{
	return context->uc_mcontext.gregs[REG_RIP];
}

static inline void arch_set_pc(ucontext_t *context, uintptr_t pc)
{
	context->uc_mcontext.gregs[REG_RIP] = (greg_t)pc;
}

static inline uintptr_t arch_thread_pointer(void)
{
	uintptr_t pointer;

	__asm__("mov %%fs:0, %0" : "=r"(pointer));
	return pointer;
}

/* The instruction leaves its register alone if there is none. */
static inline bool arch_has_shadow_stack(void)
{
	uint64_t pointer = 0;

	__asm__ volatile("rdsspq %0" : "+r"(pointer));
	return pointer;
}

static inline uintptr_t arch_plain_address(uintptr_t return_address)
{
	return return_address;
}

#endif
