/* One tile of a CSR product, row by row. */
#ifndef KR_CPU_MULTIPLY_TILE_H
#define KR_CPU_MULTIPLY_TILE_H

BODY scalar csr_term(const struct csr_multiply *a, int64_t k)
{
    const struct storage *m = &a->matrix;
    return m->value[k] * gather_from(m, a->product.x, column_at(m->column, k));
}

/* A x over a range of entries, with no long chain of sums. */
BODY scalar sum_entries(const struct csr_multiply *a, int64_t k, int64_t end)
{
    scalar sum = ZERO;
    for (; k + 3 < end; k += 4)
        sum += (csr_term(a, k) + csr_term(a, k + 1)) + (csr_term(a, k + 2) + csr_term(a, k + 3));
    for (; k < end; k++)
        sum += csr_term(a, k);
    return sum;
}

/* The last of `count` callers sees what all have written, and leaves the counter at zero. */
BODY bool is_last_to_arrive(unsigned *arrived, unsigned count)
{
    bool last = __atomic_add_fetch(arrived, 1, __ATOMIC_ACQ_REL) == count;
    if (last)
        *arrived = 0;
    return last;
}

BODY void multiply_tile(const struct csr_multiply *a, struct finisher *finisher, int64_t first,
                        int count)
{
    const int64_t *start = a->matrix.csr.start + first;
    scalar sum[LANES];
    for (int lane = 0; lane < count; lane++)
        sum[lane] = sum_entries(a, start[lane], start[lane + 1]);
    finish_group(&a->product, finisher, a->matrix.place, first, first + count, sum);
}

#endif
