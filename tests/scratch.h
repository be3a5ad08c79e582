/* Files for a suite to write and read, in a folder that is removed when it ends. Collective. */
#ifndef KR_TESTS_SCRATCH_H
#define KR_TESTS_SCRATCH_H

#include "tests/harness.h"

const char *scratch_path(const char *name);

/* Rank 0 writes the contents. Returns the path. */
const char *scratch_file(const char *name, const char *contents);

/* The start of a file, in one of the buffers of `text`. Local. */
const char *file_contents(const char *path);

#endif
