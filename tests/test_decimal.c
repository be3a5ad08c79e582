/* Reading and writing numbers, against strtod, bit for bit. */
#include "base/context.h"
#include "base/io/decimal.h"
#include "tests/harness.h"

#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { SAMPLES = 10000 };

static struct decimals decimals;

static void check_as(const char *given, double wanted)
{
    double got = NAN;
    const char *end = parse_real(&decimals, text("%s", given), 0, &got);
    if (!end || *end || got != wanted || signbit(got) != signbit(wanted))
        fail_msg("%s was read as %a, not as %a", given, got, wanted);
}

static void check(const char *given)
{
    check_as(given, strtod(given, NULL));
}

static double random_double(uint64_t *seed)
{
    *seed = *seed * 6364136223846793005U + 1442695040888963407U;
    return ldexp(1 + (double)(*seed >> 12) * 0x1p-52, (int)((*seed >> 20) % 2095) - 1074);
}

/* Each rank, and each number of ranks, has numbers of its own. */
static void rounds_as_strtod_does(void **state)
{
    const struct fixture *f = use(state);
    decimals_init(&decimals, f->context->c_locale);
    uint64_t seed = 100 * (uint64_t)f->ranks + (uint64_t)f->rank;
    for (int i = 0; i < SAMPLES / f->ranks; i++) {
        double value = random_double(&seed);
        long double middle = ((long double)value + nextafter(value, INFINITY)) / 2;
        check(text("%.17g", value));
        check(text("%.*e", i % 24, -value));
        check(text("%.*Le", 15 + i % 30, middle));
        check(text("%.*f", i % 30, ldexp(frexp(value, &(int){0}), i % 120 - 60)));
    }
}

static void reads_the_edges_of_the_range(void **state)
{
    static const char *const numbers[] = {"0",
                                          "-0",
                                          "0e999999999999",
                                          "9007199254740993",
                                          "9007199254740995",
                                          "9007199254740993.0000000000000000000000001",
                                          "1e23",
                                          "8.5e22",
                                          "1.7976931348623157e308",
                                          "1.7976931348623158e308",
                                          "1.7976931348623159e308",
                                          "1e309",
                                          "-1e99999999999999999999",
                                          "2.2250738585072011e-308",
                                          "2.2250738585072014e-308",
                                          "4.9e-324",
                                          "2.4703282292062327e-324",
                                          "2.4703282292062328e-324",
                                          "1e-400",
                                          "18446744073709551616",
                                          "0.99999999999999999999999",
                                          "0.000000000000000000000000000000000000001",
                                          "000000000000000000000000012"};
    decimals_init(&decimals, use(state)->context->c_locale);
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++) {
        double wanted = strtod(numbers[i], NULL);
        double got = 0;
        parse_real(&decimals, text("%s", numbers[i]), 0, &got);
        assert_memory_equal(&got, &wanted, sizeof got);
    }
}

static void knows_the_spellings_of_fortran(void **state)
{
    static const char *const others[] = {"",    ".",     "-",   "e5",  "1e",
                                         "1e+", "1.5-3", "nan", "inf", "--1"};
    decimals_init(&decimals, use(state)->context->c_locale);
    check_as("+1", 1);
    check_as("-.5", -0.5);
    check_as("12.", 12);
    check_as("1.5D-03", 1.5e-3);
    check_as("1.5d3", 1500);
    check_as("0.25-300", 0.25e-300);
    check_as("0.25+300", 0.25e300);
    for (size_t i = 0; i < sizeof others / sizeof *others; i++)
        assert_null(parse_real(&decimals, text("%s", others[i]), 0, &(double){0}));
}

static const char *formatted(double value, bool single_precision)
{
    char written[32] = "";
    int length = (int)(format_real(&decimals, value, single_precision, written) - written);
    assert_in_range(length, 1, 25);
    return text("%.*s", length, written);
}

static void writes_what_strtod_reads_back(void **state)
{
    const struct fixture *f = use(state);
    decimals_init(&decimals, f->context->c_locale);
    uint64_t seed = 100 * (uint64_t)f->ranks + (uint64_t)f->rank;
    for (int i = 0; i < SAMPLES / f->ranks; i++) {
        double value = random_double(&seed);
        double ten = pow(10, i % 631 - 322);
        double two = ldexp(1, i % 2098 - 1074);
        double values[] = {
            value, -frexp(value, &(int){0}), ten,    nextafter(ten, 0), nextafter(ten, INFINITY),
            two,   nextafter(two, 0),        DBL_MAX};
        for (size_t j = 0; j < sizeof values / sizeof *values; j++) {
            assert_true(strtod(formatted(values[j], false), NULL) == values[j]);
            float single = (float)fmin(values[j], FLT_MAX);
            assert_true((float)strtod(formatted(single, true), NULL) == single);
        }
    }
    static const char *const short_forms[] = {"0",       "-0",     "1",   "-12.5", "0.1",
                                              "0.00012", "1.2e-5", "300", "1e+15", "-inf"};
    for (size_t i = 0; i < sizeof short_forms / sizeof *short_forms; i++) {
        assert_string_equal(formatted(strtod(short_forms[i], NULL), false), short_forms[i]);
        assert_string_equal(formatted(strtof(short_forms[i], NULL), true), short_forms[i]);
    }
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        ON_CPU(rounds_as_strtod_does), ON_CPU(writes_what_strtod_reads_back),
        ON_CPU(reads_the_edges_of_the_range), ON_CPU(knows_the_spellings_of_fortran)};
    return RUN_SUITE(tests, argc, argv);
}
