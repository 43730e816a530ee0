/* Throws all the time, in two threads. */
#include "hazard.h"

#include <stdexcept>
#include <thread>

static NOINLINE void fail(int depth)
{
	if (depth == 0)
		throw std::runtime_error("as planned");
	fail(depth - 1);
	finished = -1;
}

static void throw_often()
{
	for (int i = 0; i < 20000; i++) {
		try {
			fail(i % 20);
			MUST(!"reached");
		} catch (const std::runtime_error &) {
			continue;
		}
	}
}

int main()
{
	std::thread other(throw_often);

	throw_often();
	other.join();
	make_rounds(400);
}
