/* Files that the views write. */
#ifndef COZ_OUTPUT_H
#define COZ_OUTPUT_H

#include "lib/page/page.h"

#define DEFAULT_PAGE "profile.html"

/* Whether it is a profile with something in it. */
bool is_filled_profile(const char *path);
/* Replaces the file with the text. `what` names it in an error. */
MUST_CHECK struct error *write_output(const char *what, const char *path, const char *text,
				      size_t size);

struct page_request {
	const char *path; /* NULL unless it was given; "-" is stdout */
	bool without_browser, without_source;
};

/* clang-format off */
#define PAGE_OPTIONS                                \
	{ "output", required_argument, NULL, 'o' }, \
	{ "no-browser", no_argument, NULL, 0 },     \
	{ "no-source", no_argument, NULL, 0 }
/* clang-format on */

#define PAGE_HELP                                 \
	"  --no-browser         do not open it\n" \
	"  --no-source          leave the source text out\n"

/* Takes `optarg`, and ignores an option that it does not know. */
void page_request_set(struct page_request *request, const char *name);
/* Writes the page, opens it if there is a display, and prints the warnings. `comparison` may be
 * NULL. */
MUST_CHECK struct error *publish_page(const struct page_request *request, struct view *view,
				      const struct comparison *comparison);

#endif
