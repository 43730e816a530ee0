/* Ordinary C++, of which many copies make a program with much debug info. Nothing calls it. */
#include <algorithm>
#include <map>
#include <regex>
#include <sstream>
#include <string>
#include <unordered_map>
#include <vector>

std::string commonest(const std::string &text, const std::string &pattern)
{
	const std::regex word(pattern);
	std::unordered_map<std::string, int> counts;
	std::multimap<int, std::string> ranked;
	std::ostringstream out;

	for (std::sregex_iterator at(text.begin(), text.end(), word), end; at != end; ++at)
		counts[at->str()]++;
	for (const auto &[found, count] : counts)
		ranked.emplace(-count, found);
	for (const auto &[count, found] : ranked)
		out << found << ' ' << -count << '\n';
	return out.str();
}
