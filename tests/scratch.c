#include "tests/scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>

enum { FOLDER_SIZE = 256, CONTENTS_SIZE = 1000 };

static char folder[FOLDER_SIZE];

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk)
{
    (void)status;
    (void)kind;
    (void)walk;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name)
{
    if (!*folder && cpu_fixture.rank == 0) {
        const char *parent = getenv("TMPDIR");
        snprintf(folder, sizeof folder, "%s/krait-test-XXXXXX", parent ? parent : "/tmp");
        assert_non_null(mkdtemp(folder));
        atexit(remove_folder);
    }
    MPI_Bcast(folder, sizeof folder, MPI_CHAR, 0, MPI_COMM_WORLD);
    return text("%s/%s", folder, name);
}

const char *scratch_file(const char *name, const char *contents)
{
    const char *path = scratch_path(name);
    if (cpu_fixture.rank == 0) {
        FILE *file = fopen(path, "w");
        assert_non_null(file);
        fputs(contents, file);
        assert_int_equal(fclose(file), 0);
    }
    return path;
}

const char *file_contents(const char *path)
{
    char contents[CONTENTS_SIZE];
    FILE *file = fopen(path, "r");
    assert_non_null(file);
    int length = (int)fread(contents, 1, sizeof contents, file);
    fclose(file);
    return text("%.*s", length, contents);
}
