/* A case of the survey, and the records that its programs print for table.awk. */
#ifndef KR_BENCH_SURVEY_CASE_H
#define KR_BENCH_SURVEY_CASE_H

#include "bench/bench.h"

enum { MANY_VECTORS = 4 };

/* A case is a problem, which a type, "shuffled" and a solver's options may follow, in that order:
 * "mesh:46,float,shuffled,method=cg,prec=ic". A shuffled one is numbered at random. */
kr_problem load_case(const char *name);

/* Its solver's options, for free. */
char *solver_options_of(const char *name);

/* Whether A A has few enough terms for a survey. */
bool is_worth_squaring(const kr_problem *problem);

/* The seconds of one warm call. Slow calls are repeated less than by median_seconds. */
double brief_seconds(work *call, void *argument);

/* Prints a figure of a case, or of the machine. */
void record(const char *name, const char *quantity, double value);

#endif
