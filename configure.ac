# After a change here, run autoconf and commit configure too.
AC_PREREQ([2.69])
AC_INIT([gdb-coz], [0.2.0])
AC_CONFIG_SRCDIR([runtime/abi.h])
AC_PROG_CC

AC_MSG_CHECKING([for Linux with glibc 2.35 or later])
AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[
#include <features.h>
#if !defined __linux__ || !__GLIBC_PREREQ(2, 35)
#error
#endif
]])], [AC_MSG_RESULT([yes])], [AC_MSG_RESULT([no])
AC_MSG_ERROR([gdb-coz needs Linux with glibc 2.35 or later])])

# Each has a folder in runtime/, named as the compiler's macro for it is.
AC_MSG_CHECKING([for the architecture])
ARCH= known=
for header in "$srcdir"/runtime/*/abi.h; do
  name=$(basename "$(dirname "$header")") known="$known $name"
  AC_COMPILE_IFELSE([AC_LANG_PROGRAM([[
#if !defined __${name}__ || !defined __LP64__ || __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error
#endif
]])], [ARCH=$name])
done
AC_MSG_RESULT([${ARCH:-unknown}])
AS_IF([test -z "$ARCH"], [AC_MSG_ERROR([gdb-coz needs one of these, with 64-bit pointers:$known])])
AC_SUBST([ARCH])

missing=
# COZ_NEED(HEADER, LIBRARY, FUNCTION, DEBIAN PACKAGE)
AC_DEFUN([COZ_NEED], [
AC_CHECK_HEADER([$1], [AC_CHECK_LIB([$2], [$3], [], [missing="$missing $4"])],
                [missing="$missing $4"])])
COZ_NEED([gelf.h], [elf], [elf_begin], [libelf-dev])
COZ_NEED([elfutils/libdwfl.h], [dw], [dwarf_get_units], [libdw-dev])
COZ_NEED([jansson.h], [jansson], [json_pack], [libjansson-dev])
COZ_NEED([libiberty/demangle.h], [iberty], [cplus_demangle], [libiberty-dev])
COZ_NEED([Zydis/Zydis.h], [Zydis], [ZydisDecoderDecodeFull], [libzydis-dev])
COZ_NEED([capstone/capstone.h], [capstone], [cs_disasm], [libcapstone-dev])
COZ_NEED([perfmon/pfmlib.h], [pfm], [pfm_initialize], [libpfm4-dev])
COZ_NEED([zip.h], [zip], [zip_open], [libzip-dev])
COZ_NEED([zlib.h], [z], [deflate], [zlib1g-dev])
COZ_NEED([protobuf-c/protobuf-c.h], [protobuf-c], [protobuf_c_message_pack], [libprotobuf-c-dev])
AC_CHECK_PROGS([PROTOC_C], [protoc-c])
AS_IF([test -z "$PROTOC_C"], [missing="$missing protobuf-c-compiler"])
AC_CHECK_HEADER([gdb/jit-reader.h], [], [missing="$missing gdb"])
AS_IF([test -n "$missing"], [AC_MSG_ERROR([some libraries are missing. On Debian or Ubuntu:
    sudo apt-get install$missing])])

AC_ARG_WITH([jdk], [AS_HELP_STRING([--with-jdk=DIR],
    [build the agent for JVMs with this JDK's headers; by default those of JAVA_HOME or javac])])
AC_MSG_CHECKING([for a JDK, to profile Java])
AS_CASE([$with_jdk], [no], [set --], [''|yes],
        [javac=$(command -v javac) && javac=$(readlink -f "$javac")
         set -- "$JAVA_HOME" "${javac%/bin/javac}" /usr/lib/jvm/default-java /usr/lib/jvm/*],
        [set -- "$with_jdk"])
JDK=
for home; do
  AS_IF([test -z "$JDK" && grep -qs JVMTI_VERSION_9 "$home/include/jvmti.h"], [JDK=$home])
done
AC_MSG_RESULT([${JDK:-no}])
AS_IF([test -z "$JDK" && test -n "$with_jdk" && test "$with_jdk" != no],
      [AC_MSG_ERROR([found no include/jvmti.h of JDK 11 or later. On Debian or Ubuntu:
    sudo apt-get install default-jdk-headless])])
AC_SUBST([JDK])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
