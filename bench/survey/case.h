/* A case of the survey, and the records that its programs print for table.awk. */
#ifndef KR_BENCH_SURVEY_CASE_H
#define KR_BENCH_SURVEY_CASE_H

#include "bench/bench.h"

enum { MANY_VECTORS = 4 };

/* Loads a case such as "mesh:46", "mesh:46,float" or "mesh:46,float,shuffled". A shuffled one has
 * its rows and columns in a random order. */
kr_problem load_case(const char *name);

/* Whether A A has few enough terms for a survey. */
bool is_worth_squaring(const kr_problem *problem);

/* The seconds of one warm call. Slow calls are repeated less than by median_seconds. */
double brief_seconds(work *call, void *argument);

/* Prints a figure of a case, or of the machine. */
void record(const char *name, const char *quantity, double value);

#endif
