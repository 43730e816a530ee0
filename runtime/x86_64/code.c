/* Changes code that may be running. */
#include "runtime/arch.h"

#include <linux/membarrier.h>

/* Makes every other core fetch its instructions anew. */
static void synchronise_cores(void)
{
	if (SYSCALL(membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE, 0) != 0 &&
	    SYSCALL(membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED_SYNC_CORE, 0) == 0)
		SYSCALL(membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED_SYNC_CORE, 0);
}

/* One store, which other cores see whole or not at all. */
static void store_two_bytes(uint8_t *at, const uint8_t *bytes)
{
	uint16_t value = bytes[0] | bytes[1] << 8;

	__asm__ volatile("xchgw %0, (%1)" : "+r"(value) : "r"(at) : "memory");
}

/* A thread that comes by meanwhile spins on the first two bytes. */
void arch_write_code(uint8_t *site, const uint8_t *bytes, size_t size, bool is_quiet)
{
	static const uint8_t jump_to_self[] = { 0xeb, 0xfe };

	if (is_quiet || size == 1) {
		for (size_t i = 0; i < size; i++)
			((volatile uint8_t *)site)[i] = bytes[i];
		return;
	}
	store_two_bytes(site, jump_to_self);
	synchronise_cores();
	for (size_t i = 2; i < size; i++)
		((volatile uint8_t *)site)[i] = bytes[i];
	synchronise_cores();
	store_two_bytes(site, bytes);
}

void arch_publish_code(uint8_t *code, size_t size)
{
	(void)code, (void)size;
}

int arch_code_protection(const uint8_t *properties, size_t size)
{
	(void)properties, (void)size;
	return 0;
}
