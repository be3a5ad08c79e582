/* The options of the incomplete factorizations. */
#include "prec/ilu/settings.h"

#include "base/formats/block.h"
#include "prec/pivot_kernels.h"

#define FIELD(name) offsetof(struct ilu_settings, name)

/* clang-format off */
#define FILL_OPTIONS                                                                               \
    {"fill", OPTION_INTEGER, FIELD(fill), "0", 0, MOST_FILL, .help = "the level of fill, k"},      \
    {"modified", OPTION_REAL, FIELD(modified), "0", 0, 1,                                          \
     .help = "the share of the dropped fill that goes to the diagonal; 1 keeps the row sums"}

#define BLOCK_OPTION                                                                               \
    {"block", OPTION_INTEGER, FIELD(block), "auto", 1, LARGEST_BLOCK,                              \
     .help = "take this many adjacent rows as one dense block; auto takes the matrix's nodes"}

#define MATCHING_OPTION                                                                            \
    {"matching", OPTION_CHOICE, FIELD(matching), "auto", .choices = "off|on",                      \
     .help = "move large entries onto the diagonal, and scale; auto is one of the remedies"}

#define COMMON_OPTIONS                                                                             \
    {"ordering", OPTION_CHOICE, FIELD(ordering), "auto", .choices = "natural|rcm|multicolour",     \
     .help = "the order of the rows; auto is the fastest on the back end"},                        \
    {"sweeps", OPTION_INTEGER, FIELD(sweeps), "0", 0, 1000,                                        \
     .help = "Jacobi iterations in place of each triangular solve; 0 solves exactly"},             \
    {"format", OPTION_CHOICE, FIELD(format), "auto", .name_of = format_name,                       \
     .help = "how the factors are stored"},                                                        \
    {"schedule", OPTION_CHOICE, FIELD(schedule), "auto", .choices = SCHEDULE_NAMES,                \
     .help = "how exact sweeps go through the rows"},                                              \
    {"remedies", OPTION_CHOICE, FIELD(remedies), "on", .choices = "off|on",                        \
     .help = "insert missing diagonal entries, match a weak diagonal, and shift bad pivots"}
/* clang-format on */

const struct option ilu_options[] = {
    FILL_OPTIONS, BLOCK_OPTION, COMMON_OPTIONS, MATCHING_OPTION, {0}};

const struct option ic_options[] = {FILL_OPTIONS, BLOCK_OPTION, COMMON_OPTIONS, {0}};

const struct option ilut_options[] = {
    {"drop", OPTION_REAL, FIELD(drop), "1e-3", 0, 1,
     .help = "drop entries below this share of the largest in their row of the matrix"},
    {"keep", OPTION_INTEGER, FIELD(keep), "50", 0, 1e9,
     .help = "the most entries that a row of either factor has beyond those of the matrix"},
    COMMON_OPTIONS,
    MATCHING_OPTION,
    {0}};

const struct option ssor_options[] = {
    {"omega", OPTION_REAL, FIELD(omega), "1", 0.001, 1.999,
     .help = "the relaxation factor; 1 is symmetric Gauss-Seidel"},
    BLOCK_OPTION,
    COMMON_OPTIONS,
    {0}};
