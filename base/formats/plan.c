/* Chooses a format. Products are bound by memory, so each candidate costs the bytes that it would
 * move for the regular rows, weighted by how near its kernel comes to the memory's speed. */
#include "base/formats/plan.h"

#include "base/context.h"
#include "base/formats/block.h"
#include "base/formats/plan_kernels.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The entries of a row that a thread gets through within a launch's time. */
enum { SHORT_WALK = 16 };

/* What is known of a block, and the plans so far. */
struct choice {
    struct block *block;
    const scalar *values;
    const struct survey *survey;
    int samples;
    int64_t limit;          /* of a regular row's length */
    int64_t most_diagonals; /* that a slice is worth counting */
    double rows, entries;   /* the entries are those of the regular rows */
    double size;            /* of a value */
    bool may_leave_rest;
    int plans;
    double cost[MOST_PLANS];
    struct shortlist shortlist;
};

/* ---- The survey ---- */

static int64_t entries_per_thread(const struct block *block)
{
    return block->pattern->entries / block->device->threads;
}

/* A thread walks a whole row of a sliced format, which must not outlast the rest of the product. */
static int64_t longest_walk(const struct block *block)
{
    return SHORT_WALK + 8 * entries_per_thread(block);
}

/* Whether a GPU's product is bound by how many loads follow one another, and not by its bytes. */
static bool is_brief(const struct block *block)
{
    return is_queued(block->device) && entries_per_thread(block) < 5;
}

/* Each costs as much as a few products with its slice, which a small matrix would feel. */
static int samples_for(int64_t rows)
{
    enum { FEWEST = 16, ROWS_EACH = 4 * SLICE };
    return (int)smaller(smaller(SAMPLES, rows), larger(FEWEST, rows / ROWS_EACH));
}

/* CSR needs only a limit on the rows' lengths, which may be known already. */
static struct survey *take_survey(const struct choice *c, int format)
{
    struct device *device = c->block->device;
    struct rows rows = c->block->pattern->rows;
    struct survey *survey = host_allocate(device->context, 1, sizeof *survey);
    if (!survey || c->block->pattern->entries == 0)
        return survey;
    survey->longest_row = c->block->pattern->row_limit;
    if (format == FORMAT_CSR && c->samples == 0 && survey->longest_row > 0)
        return survey;
    struct survey *found = device_zeros(device, 1, sizeof *found);
    struct launch launch = over_slices(device, rows.count);
    if (found)
        run_index(survey_lengths, device, summing(launch, found->sums), rows, c->limit, found);
    launch.items = launch.work = c->samples;
    run_index(survey_sample, device, launch, rows, c->samples, c->most_diagonals, found);
    device_download(device, survey, found, 1,
                    offsetof(struct survey, sample) + (size_t)c->samples * sizeof(struct sample));
    device_release(device, found);
    return survey;
}

/* The largest size of which most sampled block rows are made. */
static int notice_block_size(const struct choice *c)
{
    for (int size = LARGEST_NOTICED; size > 1 && c->samples > 0; size--) {
        int votes = 0;
        for (int i = 0; i < c->samples; i++)
            votes += (int)(c->survey->sample[i].block_sizes >> size & 1);
        if (4 * votes >= 3 * c->samples)
            return size;
    }
    return 1;
}

/* Returns false if there is no room for it. */
static bool include_offset(struct offsets *offsets, int32_t offset)
{
    int32_t *at = offsets->offset + search32(offsets->offset, 0, offsets->count, offset);
    const int32_t *end = offsets->offset + offsets->count;
    if (at < end && *at == offset)
        return true;
    if (offsets->count == MOST_OFFSETS)
        return false;
    memmove(at + 1, at, (size_t)(end - at) * sizeof *at);
    *at = offset;
    offsets->count++;
    return true;
}

/* The sample's distinct offsets, rising, and how often each occurs. */
enum { MOST_TALLIED = 2 * MOST_OFFSETS };

struct tally {
    int count;
    int32_t offset[MOST_TALLIED];
    int rows[MOST_TALLIED];
};

/* Returns false if the row is too long for the sample, or there are too many offsets. */
static bool tally_row(struct tally *tally, const struct sample *row)
{
    if (row->length > SAMPLED_LENGTH)
        return false;
    for (int64_t k = 0, at = 0; k < row->length; k++) {
        at = search_onward(tally->offset, at, tally->count, row->offset[k]);
        if (at == tally->count || tally->offset[at] != row->offset[k]) {
            if (tally->count == MOST_TALLIED)
                return false;
            size_t later = (size_t)(tally->count++ - at);
            memmove(tally->offset + at + 1, tally->offset + at, later * sizeof *tally->offset);
            memmove(tally->rows + at + 1, tally->rows + at, later * sizeof *tally->rows);
            tally->offset[at] = row->offset[k];
            tally->rows[at] = 0;
        }
        tally->rows[at]++;
    }
    return true;
}

/* Finds the diagonals that an eighth of the sample touches, and returns the other entries of a mean
 * row. */
static double find_common_offsets(const struct choice *c, struct offsets *common)
{
    struct tally tally = {0};
    for (const struct sample *s = c->survey->sample; s < c->survey->sample + c->samples; s++)
        if (s->length <= c->limit && !tally_row(&tally, s))
            return INFINITY;
    int others = 0;
    for (int i = 0; i < tally.count; i++)
        if (8 * tally.rows[i] < c->samples || !include_offset(common, tally.offset[i]))
            others += tally.rows[i];
    return (double)others / c->samples;
}

/* ---- The candidates ---- */

static void propose(struct choice *c, double cost, struct format_plan plan)
{
    int at = c->plans++;
    for (; at > 0 && c->cost[at - 1] > cost; at--) {
        c->cost[at] = c->cost[at - 1];
        c->shortlist.plan[at] = c->shortlist.plan[at - 1];
    }
    c->cost[at] = cost;
    c->shortlist.plan[at] = plan;
}

/* The plan that holds every entry, whatever the padding. */
static struct format_plan whole_plan(const struct choice *c, const struct format *format)
{
    return (struct format_plan){format, INFINITY, c->survey->longest_row};
}

/* The fill at which a format that was estimated at `slots` has disappointed. */
static double tolerated_fill(const struct choice *c, double slots)
{
    return 1.3 * fmax(1, slots / (double)c->block->pattern->entries);
}

/* Sorted by length, each run pads about half a slice of its longest row. Returns the slots that
 * HLL's product costs as much as. */
static double plan_sorting(const struct choice *c, struct format_plan *plan)
{
    double slots = c->survey->sums[REGULAR_SLOTS].re;
    double sorted =
        c->entries + c->rows * (double)c->survey->longest_regular_row * SLICE / (2.0 * SORTED_RUN);
    double places = c->rows / 2;
    /* A CPU's product of 4-byte values is bound by its gathers, of which padding's cost little. */
    if (c->size == 4 && !is_queued(c->block->device))
        slots = c->entries + (slots - c->entries) / 6;
    plan->sorts_rows = c->entries > c->block->device->threads && 1.03 * sorted + places < slots;
    return plan->sorts_rows ? sorted + places : slots;
}

static void propose_hll(struct choice *c)
{
    struct format_plan plan = {&hll_format, .longest_row = c->survey->longest_regular_row,
                               .leaves_rest = c->survey->longest_row > c->limit};
    double slots = plan_sorting(c, &plan);
    plan.most_fill = tolerated_fill(c, plan.sorts_rows ? slots : c->survey->sums[REGULAR_SLOTS].re);
    bool is_slow = is_brief(c->block) && plan.longest_row > SHORT_WALK;
    if (!is_slow && (!plan.leaves_rest || c->may_leave_rest))
        propose(c, slots * (c->size + 3), plan);
}

static void propose_bsr(struct choice *c)
{
    double size = c->block->block_size;
    struct format_plan plan = whole_plan(c, &bsr_format);
    plan.most_fill = 1.15;
    if (size > 1 && c->survey->longest_row <= 32 * c->limit)
        propose(c, 1.1 * c->entries * (c->size + 4 / (size * size)), plan);
}

/* The cost of diagonals, whose mirrored half would come from the cache. The values are compared
 * only if that could decide the choice. */
static double cost_of_diagonals(struct choice *c, double slots, double besides)
{
    const double half = 0.6;
    if (half * slots * c->size + besides >= c->cost[0])
        return INFINITY;
    return (block_symmetry(c->block, c->values) == GENERAL ? 1 : half) * slots * c->size + besides;
}

static void propose_dia(struct choice *c)
{
    struct format_plan plan = whole_plan(c, &dia_format);
    struct offsets common = {0};
    double others = find_common_offsets(c, &common);
    double slots = c->rows * common.count;
    int64_t most = larger(2 * (int64_t)SHORT_WALK, 4 * entries_per_thread(c->block));
    double cost = cost_of_diagonals(c, slots, c->rows * others * (3 * c->size + 16));
    if (isinf(cost) || common.count == 0 || common.count > most)
        return;
    plan.most_fill = tolerated_fill(c, slots);
    plan.leaves_rest = c->may_leave_rest;
    if (plan.leaves_rest) {
        plan.offsets = common;
        for (int i = 0; i < common.count && c->block->symmetry != GENERAL; i++)
            if (!include_offset(&plan.offsets, -common.offset[i]))
                return;
    }
    propose(c, cost, plan);
}

static void propose_hdia(struct choice *c)
{
    double slots = 0;
    for (int i = 0; i < c->samples; i++)
        slots += c->survey->sample[i].slice_diagonals * c->rows / c->samples;
    if (c->survey->longest_row > c->limit || slots > 0.9 * c->rows * (double)c->most_diagonals)
        return;
    struct format_plan plan = whole_plan(c, &hdia_format);
    plan.most_fill = tolerated_fill(c, slots);
    double cost = cost_of_diagonals(c, 1.15 * slots, slots * sizeof(struct diagonal) / SLICE);
    if (!isinf(cost))
        propose(c, cost, plan);
}

static void propose_all(struct choice *c)
{
    /* The rest costs a launch and a pass for the sums, which only a large product hides. */
    c->may_leave_rest = c->entries >= 8.0 * c->block->device->threads &&
                        c->survey->sums[IRREGULAR_ROWS].re <= 1 + c->rows / 2048;
    propose(c, 1.1 * (c->entries * (c->size + 4) + c->rows * 8), whole_plan(c, &csr_format));
    if (c->block->pattern->entries == 0)
        return;
    propose_hll(c);
    propose_bsr(c);
    propose_dia(c);
    if (!is_brief(c->block))
        propose_hdia(c);
}

static void propose_given(struct choice *c, const struct format *format)
{
    struct format_plan plan = whole_plan(c, format);
    plan_sorting(c, &plan);
    propose(c, 0, plan);
}

void check_block_size(kr_context *context, int size, int64_t rows, int64_t columns)
{
    if (rows % size != 0 || columns % size != 0)
        set_error(context, KR_ERROR_ARGUMENT,
                  "the block size, %d, does not divide this rank's %" PRId64 " rows and %" PRId64
                  " columns; give every rank whole blocks",
                  size, rows, columns);
}

struct shortlist shortlist_formats(struct block *block, const scalar *values, int format,
                                   int block_size)
{
    struct pattern *pattern = block->pattern;
    int64_t mean = divide_up(pattern->entries, larger(1, pattern->rows.count));
    bool automatic = format == AUTOMATIC;
    bool needs_sample = pattern->entries > 0 && (block_size < 1 || (automatic && block_size == 1));
    struct choice c = {block,
                       values,
                       .samples = needs_sample ? samples_for(pattern->rows.count) : 0,
                       .limit = automatic ? smaller(longest_walk(block), 32 + 4 * mean) : INT32_MAX,
                       .most_diagonals = automatic ? smaller(3 * mean, SAMPLED_LENGTH) : 0,
                       .rows = pattern->rows.count,
                       .size = (double)kr_type_size(block->type)};
    struct survey *survey = take_survey(&c, format);
    if (!survey)
        return c.shortlist;
    c.survey = survey;
    pattern->row_limit = survey->longest_row;
    c.entries = (double)pattern->entries - survey->sums[IRREGULAR_ENTRIES].re;
    block->block_size = block_size >= 1 ? block_size : notice_block_size(&c);
    check_block_size(block->device->context, block->block_size, pattern->rows.count,
                     pattern->rows.columns);
    if (!automatic)
        propose_given(&c, format_at(block->device->context, format));
    else if (block_size > 1)
        propose_given(&c, &bsr_format);
    else
        propose_all(&c);
    free(survey);
    return c.shortlist;
}
