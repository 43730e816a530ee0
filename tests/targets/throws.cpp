// Throws through destructors, virtual calls and the standard library, and prints what happened.
#include <algorithm>
#include <cstdio>
#include <functional>
#include <map>
#include <memory>
#include <regex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

static thread_local long destroyed;

struct Shape {
	virtual ~Shape()
	{
		destroyed++;
	}
	virtual long area(long scale) const = 0;
};

struct Square : Shape {
	long area(long scale) const override
	{
		if (scale % 3 == 0)
			throw std::range_error("square " + std::to_string(scale));
		return scale * scale;
	}
};

static long measure(const std::function<long(const Shape &)> &how, int depth)
{
	const std::unique_ptr<Shape> shape = std::make_unique<Square>();

	try {
		return depth ? measure(how, depth - 1) + 1 : how(*shape);
	} catch (const std::range_error &error) {
		if (depth % 2)
			throw std::logic_error(std::string(error.what()) + "!");
		throw;
	}
}

static void survey(long *total)
{
	std::map<std::string, long> failures;
	std::vector<long> areas;

	for (long scale = 0; scale < 300; scale++) {
		try {
			areas.push_back(
				measure([=](const Shape &shape) { return shape.area(scale); },
					(int)(scale % 5)));
			const std::regex pattern(scale % 7 ? "a+(b|c)" : "a(");

			*total += std::regex_search("xaab", pattern);
		} catch (const std::exception &error) {
			failures[error.what()]++;
		}
	}
	std::sort(areas.rbegin(), areas.rend());
	*total += areas.front() + (long)failures.size() * 1000 + destroyed;
}

int main()
{
	long first = 0, second = 0;
	std::thread other(survey, &second);

	survey(&first);
	other.join();
	printf("%ld %ld\n", first, second);
	return 0;
}
