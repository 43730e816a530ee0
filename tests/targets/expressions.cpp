/* Passes each point 100 times, with `n` from 0 to 99. */
#include "target.h"

#include <atomic>
#include <memory>

#define USE(value) __asm__ volatile("" : : "r"(value) : "memory")

enum class colour : unsigned char { red, green };
enum level { LOW = -1, HIGH = 1 };

struct header {
	short tag;
	unsigned small : 3;
	int negative : 7;
};

struct pair {
	int first;
	long second;
};

struct job : header {
	union {
		long id;
		char bytes[8];
	};
	int grid[3][4];
	const char *name;
	job *next;
	colour paint;
	level height;
	unsigned huge;
	int magic = -559038737;
	double weight;
	std::atomic<int> uses;
	static int made;

	NOINLINE void run(int n)
	{
		USE(this);
		USE(n);
	}
};

int job::made;
thread_local int mine;
static volatile long passed;

namespace store
{
long total, only, twin;
}

namespace spare
{
long twin;
}

long total = -5;

extern "C" NOINLINE void visit(int n, const job *task, const job &same)
{
	const pair both = { n % 3, 1000L + n };

	USE(n + mine);
	USE(task);
	USE(&same);
	passed = both.second;
	passed = both.second + both.first; /* with pieces */
	USE(both.first);
	USE(both.second);
}

static NOINLINE void own(const std::unique_ptr<job> &owner, int n)
{
	static int calls;
	volatile int twice = 2 * n;

	calls++;
	USE(&calls);
	USE(owner.get() + twice); /* with locals */
	USE(&owner);
}

int main()
{
	const auto task = std::make_unique<job>();

	for (int n = 0; n < 100; n++) {
		task->tag = (short)-n;
		task->small = n % 8;
		task->negative = -(n % 50);
		task->id = n;
		task->grid[2][1] = n % 4;
		task->name = n % 5 ? "get" : "set";
		task->next = n % 2 ? task.get() : nullptr;
		task->paint = n < 30 ? colour::green : colour::red;
		task->height = n < 40 ? LOW : HIGH;
		task->huge = ~0u - n;
		task->uses = n;
		job::made = n / 10;
		store::total = 3L * n;
		visit(n, task.get(), *task);
		task->run(n);
		own(task, n);
	}
}
