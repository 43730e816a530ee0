/* Changes code that may be running. */
#include "runtime/arch.h"

#include <sys/auxv.h>
#include <sys/mman.h>

/* A site is one instruction, which another core fetches whole, old or new. */
void arch_write_code(uint8_t *site, const uint8_t *bytes, size_t size, bool is_quiet)
{
	uint32_t word;

	(void)is_quiet;
	__builtin_memcpy(&word, bytes, sizeof word);
	*(volatile uint32_t *)site = word;
	arch_publish_code(site, size);
}

void arch_publish_code(uint8_t *code, size_t size)
{
	__builtin___clear_cache((char *)code, (char *)code + size);
}

int arch_code_protection(const uint8_t *properties, size_t size)
{
	struct {
		uint32_t type, size, bits;
	} property;

	for (size_t at = 0; at + sizeof property <= size; at += 8 + (property.size + 7UL) / 8 * 8) {
		__builtin_memcpy(&property, properties + at, sizeof property);
		if (property.type == GNU_PROPERTY_AARCH64_FEATURE_1_AND &&
		    (property.bits & GNU_PROPERTY_AARCH64_FEATURE_1_BTI) &&
		    (getauxval(AT_HWCAP2) & HWCAP2_BTI))
			return PROT_BTI;
	}
	return 0;
}
