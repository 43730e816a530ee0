/* The shapes of HotSpot's frames and code, which hotspot.c in the architecture's folder knows. Each
 * `pc` here lies in a blob. */
#ifndef COZ_JVM_FRAMES_H
#define COZ_JVM_FRAMES_H

#include "runtime/jvm/blobs.h"

/* The interpreter's, in words from the frame pointer. */
enum { SLOT_CALLER_SP = -1, SLOT_METHOD = -3 };

/* How much of its frame compiled code has. A whole one ends with the caller's frame pointer and
 * then the return address. What it lacks of those is still in a register. */
struct frame_shape {
	uint32_t size;
	bool has_link, has_pointer;
};

struct frame_shape frame_shape_at(const struct blob *blob, uintptr_t pc);
bool follows_call(uintptr_t pc);
/* As Thread.onSpinWait() makes. */
bool follows_pause(uintptr_t pc);

#endif
