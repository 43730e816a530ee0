#include "runtime/jvm/frames.h"

#include <string.h>

#define PUSH_RBP "\x55"
#define POP_RBP "\x5d"
#define LEAVE "\xc9"
#define RET "\xc3"
#define MOV_RBP_RSP "\x48\x8b\xec"

#define IS_AT(address, bytes) (memcmp((const void *)(address), bytes, sizeof(bytes) - 1) == 0)

static const struct frame_shape absent = { 8, true, false }, pointer_pushed = { 16, true, true };

static bool subtracts_from_rsp(uintptr_t at)
{
	return IS_AT(at, "\x48\x83\xec") || IS_AT(at, "\x48\x81\xec");
}

static struct frame_shape shape_in_prologue(const struct blob *blob, uintptr_t pc)
{
	const uintptr_t end = blob->code + blob->frame_complete;

	for (uintptr_t at = pc; at < end && is_in_code_cache(at); at++) {
		if (!subtracts_from_rsp(at))
			continue;
		return IS_AT(pc - 1, PUSH_RBP) || IS_AT(pc - 4, PUSH_RBP MOV_RBP_RSP) ?
			       pointer_pushed :
			       absent;
	}
	/* mov [rsp + N], rbp */
	return (struct frame_shape){ blob->frame_size, true,
				     !IS_AT(pc, "\x48\x89\x6c\x24") &&
					     !IS_AT(pc, "\x48\x89\xac\x24") };
}

/* Between the end of the frame and the return comes a poll, which reads through r15: a compare and
 * a branch, or before JDK 16 a load and a test. */
static bool is_past_frame(uintptr_t pc)
{
	const bool is_popped = IS_AT(pc - 1, POP_RBP) || IS_AT(pc - 1, LEAVE);

	return IS_AT(pc, RET) || (is_popped && (IS_AT(pc, "\x49") || IS_AT(pc, "\x4d\x8b"))) ||
	       ((IS_AT(pc, "\x0f\x87") || IS_AT(pc, "\x0f\x85")) && IS_AT(pc + 6, RET)) ||
	       IS_AT(pc, "\x41\x85\x02" RET);
}

struct frame_shape frame_shape_at(const struct blob *blob, uintptr_t pc)
{
	if (blob->frame_size == 0 || is_past_frame(pc))
		return absent;
	if (IS_AT(pc, POP_RBP))
		return pointer_pushed;
	return (intptr_t)(pc - blob->code) < blob->frame_complete ?
		       shape_in_prologue(blob, pc) :
		       (struct frame_shape){ blob->frame_size, true, true };
}

bool follows_call(uintptr_t pc)
{
	enum { CALL_REGISTER = 0xd0, ANY_REGISTER = 7 };

	return IS_AT(pc - 5, "\xe8") || (IS_AT(pc - 2, "\xff") && (((const uint8_t *)pc)[-1] &
								   ~ANY_REGISTER) == CALL_REGISTER);
}

bool follows_pause(uintptr_t pc)
{
	return IS_AT(pc - 2, "\xf3\x90");
}
