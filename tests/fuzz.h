/* What the libFuzzer targets share. tests/fuzz.sh builds and runs them. */
#ifndef KR_TESTS_FUZZ_H
#define KR_TESTS_FUZZ_H

#include <krait.h>

#include <stdbool.h>
#include <stdlib.h>

int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static inline void expect(bool condition)
{
    if (!condition)
        abort();
}

/* Whether a call succeeded. One that did not must say why. */
static inline bool accepted(const kr_context *context, kr_status status)
{
    expect((status == KR_OK) == !*kr_error(context));
    return status == KR_OK;
}

#endif
