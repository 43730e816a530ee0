/* The constants and inline functions of runtime/arch.h. */
#ifndef COZ_AARCH64_ARCH_H
#define COZ_AARCH64_ARCH_H

#include <fcntl.h>
#include <linux/audit.h>

enum { ARCH_FP = 29, ARCH_LINK, ARCH_SP, ARCH_PC, ARCH_REGISTERS };

/* How a trap arrives: its si_code, and how far past it the pc is. */
enum { ARCH_TRAP_CODE = TRAP_BRKPT, ARCH_PAST_TRAP = 0 };

#define ARCH_BARE_HEADER "runtime/aarch64/bare.h"
#define ARCH_AUDIT AUDIT_ARCH_AARCH64
#define ARCH_FIRST_GLIBC "GLIBC_2.17"
#define ARCH_VDSO_CLOCK "__kernel_clock_gettime", "LINUX_2.6.39"

/* For a call that takes a path. */
#define PATH_SYSCALL(name, name_at, ...) SYSCALL(name_at, AT_FDCWD, __VA_ARGS__)
#define PATH_SYSCALL_NUMBER(name, name_at) SYS_##name_at

/* HotSpot's registers, and its slots in words from the frame pointer. */
enum { HOTSPOT_BYTECODE = 22, HOTSPOT_THREAD = 28 };
enum { HOTSPOT_BYTECODE_SLOT = -9, HOTSPOT_CALL_WRAPPER_SLOT = -8 };

static inline long arch_syscall(long number, long a, long b, long c, long d, long e, long f)
{
	register long x8 __asm__("x8") = number, x0 __asm__("x0") = a, x1 __asm__("x1") = b;
	register long x2 __asm__("x2") = c, x3 __asm__("x3") = d, x4 __asm__("x4") = e;
	register long x5 __asm__("x5") = f;

	__asm__ volatile("svc #0"
			 : "+r"(x0)
			 : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
			 : "memory");
	return x0;
}

/* In a signal handler, whose return enables them again. */
static inline void arch_disable_float_traps(void)
{
	__asm__ volatile("msr fpcr, xzr" : : : "memory");
}

/* A frame with SVE's vectors in it is sized by their length. */
static inline uint64_t arch_other_register(uint64_t number)
{
	enum { VECTOR_GRANULES = 46 };
	register uint64_t value __asm__("x0") = 0;

	if (number == VECTOR_GRANULES)
		__asm__ volatile(".inst 0x04e0e3e0" : "=r"(value)); /* cntd x0 */
	return value;
}

static inline void arch_relax(void)
{
	__asm__ volatile("yield");
}

/* The registers that unwinding needs, as they are in the calling function. */
static inline __attribute__((always_inline)) void arch_registers_here(uint64_t *values)
{
	register uint64_t *x0 __asm__("x0") = values;

	__asm__ volatile("stp x19, x20, [x0, #152]; stp x21, x22, [x0, #168];"
			 "stp x23, x24, [x0, #184]; stp x25, x26, [x0, #200];"
			 "stp x27, x28, [x0, #216]; stp x29, x30, [x0, #232];"
			 "mov x1, sp; adr x2, .; stp x1, x2, [x0, #248]"
			 :
			 : "r"(x0)
			 : "x1", "x2", "memory");
}

static inline uintptr_t arch_pc(const ucontext_t *context)
{
	return context->uc_mcontext.pc;
}

static inline void arch_set_pc(ucontext_t *context, uintptr_t pc)
{
	context->uc_mcontext.pc = pc;
}

static inline uintptr_t arch_thread_pointer(void)
{
	return (uintptr_t)__builtin_thread_pointer();
}

/* This hint and the next do nothing on a processor that lacks their feature. */
static inline bool arch_has_shadow_stack(void)
{
	register uint64_t lacks __asm__("x16") = 1;

	__asm__ volatile("hint #40" : "+r"(lacks)); /* chkfeat */
	return !lacks;
}

/* Without the signature of pointer authentication. */
static inline uintptr_t arch_plain_address(uintptr_t return_address)
{
	register uintptr_t link __asm__("x30") = return_address;

	__asm__("hint #7" : "+r"(link)); /* xpaclri */
	return link;
}

#endif
