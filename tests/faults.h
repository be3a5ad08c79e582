/* Makes one allocation fail, on the last rank. A suite that uses this links with
 * fault_flags, which wraps the functions that the library's small host allocations go through. */
#ifndef KR_TESTS_FAULTS_H
#define KR_TESTS_FAULTS_H

#include "base/device.h"
#include "tests/harness.h"

struct device *device_of(const struct fixture *f);

/* Lets `successes` allocations through, on the host and that device, and fails the next. */
void fail_allocation(const struct fixture *f, int64_t successes);

/* Ends that. Returns, on all ranks, whether the allocation was reached. */
bool stop_failing(const struct fixture *f);

/* What the fixture's device has handed out and not got back. */
size_t used_bytes(const struct fixture *f);

#endif
