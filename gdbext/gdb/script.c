#include "gdbext/gdb/script.h"

#include "runtime/abi.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* Ends the GDB command in `pipe`. Users' text may hold a `|`, but not this. */
#define DELIMITER "@coz-pipe@"

/* Python defines that function. */
#define LACKS_PYTHON "$_isvoid($_strlen)"

enum { ASIDES = 8 };

static int input = -1, reload = -1, arguments = -1, spare = -1, asides[ASIDES];
static bool is_forgiving, is_bypassed, continues;
static char *plugin;
static struct script {
	FILE *stream;
	char *text;
	size_t size;
} script, inner;
static FILE *current;

/* A new file each time, since GDB may still be reading the old one. */
static void publish(int descriptor, const char *text, size_t size)
{
	const int file = memfd_create("coz-script", MFD_CLOEXEC);

	if (file >= 0 && write(file, text, size) == (ssize_t)size)
		dup3(file, descriptor,
		     descriptor == reload || descriptor == COZ_GDB_SCRIPT_DESCRIPTOR ? 0 :
										       O_CLOEXEC);
	else if (ftruncate(descriptor, 0) != 0)
		close(descriptor);
	if (file >= 0)
		close(file);
}

bool script_open(const char *plugin_path)
{
	if (plugin)
		return true;
	if (fcntl(COZ_GDB_SCRIPT_DESCRIPTOR, F_GETFD) >= 0)
		return false;
	/* A shell inherits those that it uses. It could not open ours, in a GDB with capabilities.
	 */
	input = memfd_create("coz-input", 0);
	reload = memfd_create("coz-reload", 0);
	arguments = memfd_create("coz-arguments", 0);
	spare = memfd_create("coz-spare", MFD_CLOEXEC);
	for (int i = 0; i < ASIDES; i++)
		asides[i] = memfd_create("coz-aside", MFD_CLOEXEC);
	if (input >= 0 && reload >= 0 && arguments >= 0 && spare >= 0 && asides[ASIDES - 1] >= 0 &&
	    dup3(spare, COZ_GDB_SCRIPT_DESCRIPTOR, O_CLOEXEC) >= 0)
		plugin = strdup(plugin_path);
	return plugin;
}

void script_set_loaded(bool is_loaded)
{
	/* If the user's own reader has the slot, GDB refuses and says what to do. */
	const char *text = scratch_format("%sjit-reader-load %s\nset var $_coz_uncalled = 0\n",
					  is_loaded ? "jit-reader-unload\n" : "", plugin);

	if (plugin)
		publish(reload, text, strlen(text));
}

static char *take_file(int file, size_t *size)
{
	struct stat status;
	char *text = fstat(file, &status) == 0 ? scratch_allocate(status.st_size + 1) : NULL;
	const ssize_t got = text ? pread(file, text, status.st_size, 0) : 0;

	*size = got > 0 && ftruncate(file, 0) == 0 ? got : 0;
	return text;
}

/* Under MI, newer GDBs wrap captured text as ~"..." lines with C escapes. */
static const char *unwrap(char *text)
{
	const char *in = text;
	char *out = text;

	if (!after(text, "~\""))
		return text;
	while (after(in, "~\"")) {
		for (in += 2; *in && *in != '"'; in++) {
			if (*in != '\\' || !in[1]) {
				*out++ = *in;
			} else if (strspn(++in, "01234567") >= 3) {
				*out++ = (char)((in[0] - '0') << 6 | (in[1] - '0') << 3 |
						(in[2] - '0'));
				in += 2;
			} else {
				*out++ = (char)(*in == 'n' ? '\n' : *in == 't' ? '\t' : *in);
			}
		}
		in += strspn(in, "\"\n");
	}
	*out = '\0';
	return text;
}

struct words script_take_input(void)
{
	struct words words = { 0 };
	size_t size;
	char *text = take_file(input, &size);

	for (size_t at = 0, length; at < size; at += length + 1) {
		length = strlen(text + at);
		words_add(&words, unwrap(text + at));
	}
	return words;
}

const char *spare_file_path(void)
{
	return scratch_format("/proc/self/fd/%d", spare);
}

const char *spare_file_take(size_t *size)
{
	return take_file(spare, size) ?: "";
}

const char *spare_file_text(void)
{
	return spare_file_take(&(size_t){ 0 });
}

long spare_file_append(const void *bytes, size_t size)
{
	const off_t end = lseek(spare, 0, SEEK_END);

	return write(spare, bytes, size) == (ssize_t)size ? end : -1;
}

static void open_script(struct script *opened)
{
	opened->stream = open_memstream(&opened->text, &opened->size);
	current = opened->stream;
}

static void close_script(struct script *closed, int descriptor)
{
	if (closed->stream)
		fclose(closed->stream);
	publish(descriptor, closed->text ?: "", closed->size);
	free(closed->text);
	*closed = (struct script){ 0 };
	current = script.stream;
}

void script_begin(void)
{
	open_script(&script);
	continues = false;
}

void script_finish(void)
{
	close_script(&script, COZ_GDB_SCRIPT_DESCRIPTOR);
}

void aside_begin(void)
{
	open_script(&inner);
}

static const char *close_aside(void)
{
	static unsigned turn;
	const int aside = asides[turn++ % ASIDES];

	close_script(&inner, aside);
	return scratch_format("source /proc/self/fd/%d", aside);
}

void aside_finish(const char *prefix)
{
	emit_quietly("%s with language c -- %s", prefix, close_aside());
}

void aside_capture(void)
{
	capture("%s", close_aside());
}

void script_discard(void)
{
	close_script(&script, COZ_GDB_SCRIPT_DESCRIPTOR);
	script_begin();
}

void script_forgive(bool forgives)
{
	is_forgiving = forgives;
}

#define FORMATTED(format)                                          \
	({                                                         \
		va_list arguments_;                                \
		va_start(arguments_, format);                      \
		char *text_ = scratch_vformat(format, arguments_); \
		va_end(arguments_);                                \
		text_;                                             \
	})

void emit(const char *format, ...)
{
	char *line = FORMATTED(format);
	const size_t size = strlen(line);

	/* Neither a break nor a trailing backslash may join text to another command. */
	for (char *at = line; (at = strpbrk(at, "\r\n"));)
		*at = ' ';
	if (current)
		fprintf(current, "%s%s\n", line, size && line[size - 1] == '\\' ? " " : "");
}

static char *escaped(const char *text, size_t size)
{
	char *result = scratch_allocate(4 * size + 1);

	for (size_t i = 0; result && i < size; i++)
		snprintf(result + 4 * i, 5, "\\%03o", (unsigned char)text[i]);
	return result ?: scratch_format("%s", "");
}

static void show_text(const char *text)
{
	if (is_bypassed)
		dprintf(STDOUT_FILENO, "%s", text);
	else if (*text)
		emit("echo %s", escaped(text, strlen(text)));
}

void show(const char *format, ...)
{
	show_text(FORMATTED(format));
}

/* Only through Python can an error have a text of our own. Without it the text comes first. */
void fail(const char *format, ...)
{
	const char *text = FORMATTED(format);

	if (is_forgiving) {
		show_text(text);
		return;
	}
	emit("if " LACKS_PYTHON);
	show_text(text);
	emit("else");
	emit("if $_coz_failed");
	emit("python _coz_error += b'%s'", escaped(text, strlen(text)));
	emit("else");
	emit("python _coz_error = b'%s'", escaped(text, strlen(text)));
	emit("end");
	emit("end");
	emit("set var $_coz_failed = 1");
}

void define_failing(void)
{
	emit("if " LACKS_PYTHON);
	emit("else");
	emit("python exec('def _coz_fail(*_): raise gdb.GdbError(_coz_error.decode(gdb.host_charset(), \"backslashreplace\").rstrip())')");
	emit("python _coz_command = type('Fail', (gdb.Command,), {'invoke': _coz_fail, '__doc__': 'Ends a failed command of coz.'})('" FAILING_COMMAND
	     "', gdb.COMMAND_NONE)");
	emit("end");
}

static void emit_pipe(const char *command, const char *shell)
{
	char *safe = scratch_format("%s", command);

	/* Whatever follows the delimiter goes to a shell. */
	for (char *at = safe; (at = strstr(at, "@coz-pipe"));)
		at[1] = 'C';
	emit("pipe -d " DELIMITER " -- %s " DELIMITER " %s", safe, shell);
}

static const char *append_to_input(void)
{
	return scratch_format("{ cat; printf '\\000'; } >>/proc/self/fd/%d", input);
}

void emit_silent_breakpoint(const char *command, const char *actions)
{
	const struct words lines = lines_of(actions);

	emit("set var $_coz_saved = $bpnum");
	emit_quietly("%s", command);
	emit("commands");
	emit("silent");
	for (size_t i = 0; i < lines.count; i++)
		emit("%s", lines.items[i]);
	emit("end");
	emit("set var $_coz_newest = $bpnum");
	emit("set var $bpnum = $_coz_saved");
}

void emit_step_name(const char *step)
{
	emit("pipe echo | printf '%s\\000' >/proc/self/fd/%d", step, input);
}

void emit_quietly(const char *format, ...)
{
	emit_pipe(FORMATTED(format), "cat >/dev/null");
}

void continue_with(const char *step)
{
	continues = true;
	emit_step_name(step);
	emit("set var $_coz_again = 1");
}

bool script_continues(void)
{
	return continues;
}

void capture(const char *format, ...)
{
	emit_pipe(FORMATTED(format), append_to_input());
}

void pass_on(const char *text)
{
	capture("echo %s", escaped(text, strlen(text)));
}

void script_bypass(bool bypasses)
{
	is_bypassed = bypasses;
}

int script_reload_descriptor(void)
{
	return reload;
}

int script_arguments_descriptor(void)
{
	return arguments;
}
