/* stdio reaches the kernel past our wrappers of read and write. These catch the
 * calls that its buffer cannot serve. */
#include "runtime/wrap/fortified.h"
#include "runtime/wrap/wrapper.h"

#include <stdio.h>

/* These look without the stream's lock. A wrong guess only costs accuracy. */
static bool holds(const FILE *stream, size_t size)
{
	return (size_t)(stream->_IO_read_end - stream->_IO_read_ptr) >= size;
}

static bool has_room(const FILE *stream, size_t size)
{
	return stream->_IO_write_end - stream->_IO_write_ptr >= (ptrdiff_t)size;
}

static bool is_flushed(const FILE *stream)
{
	return !stream || stream->_IO_write_ptr == stream->_IO_write_base;
}

/* Stands for a line, whose length is not known yet. */
enum { TYPICAL_LINE = 256 };

#define WRAP_STREAM(direction, type, name, parameters, arguments, is_buffered)         \
	EXPORT type name parameters                                                    \
	{                                                                              \
		if ((is_buffered) || stream->_fileno < 0)                              \
			return REAL(name) arguments;                                   \
                                                                                       \
		struct transfer transfer = TRANSFER_BEGIN(stream->_fileno, direction); \
		type result = REAL(name) arguments;                                    \
                                                                                       \
		transfer_finish(&transfer);                                            \
		return result;                                                         \
	}

/* clang-format off */
WRAP_STREAM(IN, size_t, fread, (void *data, size_t size, size_t count, FILE *stream),
	    (data, size, count, stream), holds(stream, size * count))
WRAP_STREAM(IN, size_t, __fread_chk,
	    (void *data, size_t room, size_t size, size_t count, FILE *stream),
	    (data, room, size, count, stream), holds(stream, size * count))
WRAP_STREAM(IN, char *, fgets, (char *line, int size, FILE *stream), (line, size, stream),
	    holds(stream, TYPICAL_LINE))
WRAP_STREAM(IN, char *, __fgets_chk, (char *line, size_t room, int size, FILE *stream),
	    (line, room, size, stream), holds(stream, TYPICAL_LINE))
WRAP_STREAM(IN, ssize_t, __getdelim, (char **line, size_t *size, int end, FILE *stream),
	    (line, size, end, stream), holds(stream, TYPICAL_LINE))
WRAP_STREAM(OUT, size_t, fwrite, (const void *data, size_t size, size_t count, FILE *stream),
	    (data, size, count, stream), has_room(stream, size * count))
WRAP_STREAM(OUT, int, fflush, (FILE *stream), (stream), is_flushed(stream))
/* clang-format on */
