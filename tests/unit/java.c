/* Java's locations, class files and source maps. */
#include "tests/unit/suites.h"

#include "lib/base/random.h"
#include "lib/code/inlined_lines.h"
#include "lib/symbols/java.h"
#include "runtime/jvm/bytecode.h"
#include "runtime/jvm/class_file.h"
#include "runtime/jvm/pool.h"

#define INPUT(...)                                                       \
	({                                                               \
		static const uint8_t bytes_[] = { __VA_ARGS__ };         \
		(struct input){ bytes_, bytes_ + sizeof bytes_, false }; \
	})

static struct request request_for(const char *text)
{
	struct request request = { .probe = 7 };
	struct location location;

	expect_success(location_parse(text, &location));
	ck_assert_msg(location_to_java(&location, &request.asked), "%s", text);
	return request;
}

static bool fits(const char *text, const char *class, const char *source, bool is_jdk)
{
	const struct request request = request_for(text);

	return request_fits_class(&request, (struct class_names){ class, source, is_jdk });
}

static bool is_only_java(const char *text)
{
	struct location location;

	expect_success(location_parse(text, &location));
	return location_is_only_java(&location);
}

TEST(tables_leave_out_packages_and_import_paths)
{
	ck_assert_str_eq(without_package("com.acme.Shop.add"), "Shop.add");
	ck_assert_str_eq(without_package("example.com/shop/cart.(*Cart).Add"), "cart.(*Cart).Add");
	ck_assert_str_eq(without_package("net/http.Get[a/b.T]"), "http.Get[a/b.T]");
	ck_assert_str_eq(without_package("money::operator/(double)"), "money::operator/(double)");
}

TEST(java_locations_are_told_from_native_ones)
{
	const char *const java[] = {
		"com.acme.Shop.checkout", "com.acme.Shop:41", "Shop.java:41", "Shop:41", "a/b.kt:3",
		"com.acme.IO:3",	  "Shop$1.run"
	};
	const char *const others[] = { "checkout", "shop.c:41",	     "shop.C:41", "solver.F90:3",
				       "f.cold",   "Shop::checkout", "*0x10",	  "Makefile.in:3" };

	for (size_t i = 0; i < COUNT_OF(java); i++)
		ck_assert_msg(is_only_java(java[i]), "%s", java[i]);
	for (size_t i = 0; i < COUNT_OF(others); i++)
		ck_assert_msg(!is_only_java(others[i]), "%s", others[i]);
}

TEST(a_class_is_named_by_the_end_of_its_name)
{
	const char *source = "com/acme/Shop.java";

	ck_assert(fits("acme.Shop.f", "com/acme/Shop", source, false));
	ck_assert(fits("Shop.Cart.f", "com/acme/Shop$Cart", source, false));
	ck_assert(fits("Shop:3", "com/acme/Shop$Cart$1", source, false));
	ck_assert(fits("src/main/java/com/acme/Shop.java:3", "com/acme/Other", source, false));
	ck_assert(!fits("Shop.f", "com/acme/Shop$Cart", source, false));
	ck_assert(!fits("Shop.f", "com/acme/WorkShop", source, false));
	ck_assert(!fits("hop.java:3", "com/acme/Shop", source, false));
	ck_assert(fits("java.util.List.of", "java/util/List", "java/util/List.java", true));
	ck_assert(!fits("List.of", "java/util/List", "java/util/List.java", true));
	ck_assert(!fits("of", "java/util/List", "java/util/List.java", true));
}

TEST(a_method_is_named_by_the_end_of_its_name)
{
	ck_assert(function_name_matches("com.acme.Shop$Cart.add", "Shop.Cart.add"));
	ck_assert(function_name_matches("com.acme.Shop$Cart.add", "Cart.add"));
	ck_assert(function_name_matches("com.acme.Shop$Cart.add", "add"));
	ck_assert(!function_name_matches("com.acme.Shop$Cart.add", "Shop.add"));
	ck_assert(!function_name_matches("com.acme.Shop.access$add", "add"));
	ck_assert(java_name_is_in("com.acme.Shop$Cart.add", "com.acme"));
	ck_assert(java_name_is_in("com.acme.Shop$Cart.add", "com.%"));
	ck_assert(!java_name_is_in("com.acmeish.Shop.add", "com.acme"));
}

TEST(both_forms_of_kotlins_source_map_give_the_calling_line)
{
	const char map[] =
		"\0SMAP\n*S Kotlin\n*L\n1#1,15:1\n*E\n*S KotlinDebug\n*F\n+ 1 a.kt\nAKt\n*L\n10#1,3:17\n14#1:20\n12#1:21,2\n*E\n";
	AUTO_FREE inlined_lines lines = inlined_lines_read(map, sizeof map - 1);
	const uint32_t callers[] = { 16, 10, 10, 10, 14, 12, 12, 23 };

	for (uint32_t i = 0; i < COUNT_OF(callers); i++)
		ck_assert_uint_eq(inlined_lines_resolve(&lines, 16 + i), callers[i]);
}

TEST(a_loop_works_if_it_holds_another_or_computes)
{
	ck_assert(bytecode_loops(INPUT(0x60, 0x60, 0x60, 0x60, 0xb1)) == LOOPS_NONE);
	ck_assert(bytecode_loops(INPUT(0x60, 0x99, 0xff, 0xff, 0xa7, 0xff, 0xfc)) ==
		  LOOPS_THAT_CALL);
	ck_assert(bytecode_loops(INPUT(0, 0x99, 0xff, 0xff, 0, 0xa7, 0xff, 0xff)) ==
		  LOOPS_THAT_CALL);
	ck_assert(bytecode_loops(INPUT(0, 0, 0x99, 0xff, 0xff, 0xa7, 0xff, 0xfb)) ==
		  LOOPS_THAT_WORK);
	ck_assert(bytecode_loops(INPUT(0x60, 0x60, 0x60, 0x60, 0xa7, 0xff, 0xfc)) ==
		  LOOPS_THAT_WORK);
}

TEST(a_scala_objects_method_counts_and_its_forwarder_does_not)
{
	enum { STATIC = 8 };
	const struct request request = request_for("Till.f");

	ck_assert(fits("Till.f", "Till$", "S.scala", false));
	ck_assert(!fits("Till.f", "Till$", "Till.java", false));
	ck_assert(request_fits_method(&request, (struct class_names){ "Till$", "S.scala", false },
				      INPUT('f'), 0));
	ck_assert(!request_fits_method(&request, (struct class_names){ "Till", "S.scala", false },
				       INPUT('f'), STATIC));
}

/* The class A, whose method f jumps from its start over `gap` bytes to a return. Its lines 1, 2 and
 * 3 are the jump, the gap and the return. */
static struct output class_with_gap(uint32_t gap)
{
	struct new_entries pool = { .count = 1 };
	struct output body = { 0 }, file = { 0 };

	output_number(&body, pool_add_class(&pool, "A"), 4);
	output_number(&body, 1, 8);
	output_number(&body, pool_add_text(&pool, "f"), 4);
	output_number(&body, pool_add_text(&pool, "()V") << 16 | 1, 4);
	output_number(&body, pool_add_text(&pool, "Code"), 2);

	const size_t code = output_open_length(&body);

	output_number(&body, gap + 4, 8);
	output_number(&body, 0xa7 << 16 | (gap + 3), 3);
	for (uint32_t i = 0; i < gap; i++)
		output_number(&body, 0, 1);
	output_number(&body, 0xb1, 1);
	output_number(&body, 1, 4);
	output_number(&body, pool_add_text(&pool, "LineNumberTable"), 2);
	output_number(&body, 14 << 16 | 3, 6);
	for (uint32_t line = 1; line <= 3; line++)
		output_number(&body, (line == 1 ? 0 : line == 2 ? 3 : gap + 3) << 16 | line, 4);
	output_close_length(&body, code);
	output_number(&body, 0, 2);
	output_number(&file, 0xcafebabe00000034, 8);
	output_number(&file, pool.count, 2);
	output_bytes(&file, pool.output.bytes, pool.output.size);
	output_bytes(&file, body.bytes, body.size);
	free(pool.output.bytes);
	free(body.bytes);
	return file;
}

static struct rewritten rewrite(struct output file, const char *first, const char *second)
{
	AUTO_FREE struct requests *requests =
		allocate(1, sizeof *requests + 2 * sizeof *requests->items);

	requests->items[requests->count++] = request_for(first);
	requests->items[requests->count++] = request_for(second);
	return class_file_rewrite((struct input){ file.bytes, file.bytes + file.size, false },
				  (struct class_names){ .name = "A" }, requests);
}

TEST(a_jump_goes_to_the_call_before_its_target)
{
	AUTO_FREE struct output file = class_with_gap(2);
	const struct rewritten rewritten = rewrite(file, "A.f", "A.java:3");
	AUTO_FREE struct output output = rewritten.output;
	const uint8_t *code = memmem(output.bytes, output.size, "\x11\0\7\xb8", 4);

	ck_assert(code && !rewritten.has_failed);
	ck_assert_mem_eq(code + 6, "\0\0\xa7\0\5\0\0\x11\0\7\xb8", 11);
	ck_assert_mem_eq(code + 19, "\0\0\xb1", 3);
}

TEST(damaged_class_files_are_read_within_their_bounds)
{
	struct random random = { 1 };
	int rewritten_count = 0;

	for (int round = 0; round < 20000; round++) {
		AUTO_FREE struct output file = class_with_gap(40);

		for (int changes = round % 8; changes--;)
			file.bytes[random_next(&random) % file.size] = random_next(&random);
		file.size -= round % 5 ? 0 : random_next(&random) % file.size;

		const struct rewritten rewritten = rewrite(file, "A.f", "A.java:3");

		rewritten_count += rewritten.has_probes && !rewritten.has_failed;
		free(rewritten.output.bytes);
	}
	ck_assert_int_gt(rewritten_count, 2000);
	ck_assert_int_lt(rewritten_count, 18000);
}
