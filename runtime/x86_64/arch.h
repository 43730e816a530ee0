/* What the runtime needs of x86-64: system calls and registers. */
#ifndef COZ_RUNTIME_ARCH_H
#define COZ_RUNTIME_ARCH_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/syscall.h>
#include <ucontext.h>

enum { PAGE = 4096 };

/* DWARF's numbering. */
enum { ARCH_FP = 6, ARCH_SP = 7, ARCH_PC = 16, ARCH_REGISTERS = 17 };

/* SA_RESTORER, which libc keeps to itself. */
enum { ARCH_HAS_RESTORER = 0x04000000 };

struct registers {
	uint64_t value[ARCH_REGISTERS];
};

/* Returns -errno on failure. Unlike libc's calls it leaves errno alone, is no
 * cancellation point, and passes no wrapper. */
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

#define SYSCALL_(number, a, b, c, d, e, f, ...) \
	arch_syscall(number, (long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define SYSCALL(name, ...) SYSCALL_(SYS_##name, __VA_ARGS__, 0, 0, 0, 0, 0, 0)

static inline void arch_relax(void)
{
	__asm__ volatile("pause");
}

static inline void arch_registers_from_signal(struct registers *out, const ucontext_t *context)
{
	static const uint8_t source[ARCH_REGISTERS] = {
		REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP, REG_R8,
		REG_R9,	 REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15, REG_RIP,
	};

	for (int i = 0; i < ARCH_REGISTERS; i++)
		out->value[i] = context->uc_mcontext.gregs[source[i]];
}

/* The registers that unwinding needs, as they are in the calling function. */
static inline __attribute__((always_inline)) void arch_registers_here(struct registers *out)
{
	__asm__ volatile("mov %%rbx, 24(%0); mov %%rbp, 48(%0); mov %%rsp, 56(%0);"
			 "mov %%r12, 96(%0); mov %%r13, 104(%0); mov %%r14, 112(%0);"
			 "mov %%r15, 120(%0); lea 0(%%rip), %%rax; mov %%rax, 128(%0)"
			 :
			 : "D"(out->value)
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

/* One store, which other cores see whole or not at all. */
static inline void arch_store_two_bytes(uint8_t *at, const uint8_t *bytes)
{
	uint16_t value = bytes[0] | bytes[1] << 8;

	__asm__ volatile("xchgw %0, (%1)" : "+r"(value) : "r"(at) : "memory");
}

#define ARCH_JUMP_TO_SELF ((const uint8_t[]){ 0xeb, 0xfe })

/* `syscall` leaves its return address in rcx. */
static inline bool arch_returns_from_syscall(const ucontext_t *context)
{
	return context->uc_mcontext.gregs[REG_RCX] == context->uc_mcontext.gregs[REG_RIP];
}

#endif
