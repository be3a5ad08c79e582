#include "krylov/lanczos.h"

#include <float.h>
#include <math.h>

/* The matrix is L D L', with 1/|alpha| in D and the roots of beta below L's unit diagonal. The
 * stationary qd transform counts its eigenvalues below `shift`, accurately even for tiny ones. */
static int eigenvalues_below(const struct cg_record *records, int steps, double shift)
{
    int count = 0;
    double carried = -shift;
    for (int j = 0; j < steps; j++) {
        double d = 1 / fabs(records[j].alpha);
        double pivot = d + carried != 0 ? d + carried : -DBL_EPSILON * d;
        count += pivot < 0;
        if (j + 1 < steps)
            carried = d * (records[j + 1].rho / records[j].rho) * (carried / pivot) - shift;
    }
    return count;
}

/* Eigenvalue number `index` from the least, by bisection of its exponent. */
static double eigenvalue(const struct cg_record *records, int steps, int index)
{
    double low = -500;
    double high = 500;
    while (high - low > 1e-6) {
        double middle = (low + high) / 2;
        if (eigenvalues_below(records, steps, exp2(middle)) > index)
            high = middle;
        else
            low = middle;
    }
    return exp2(high);
}

double lanczos_condition(const struct cg_record *records, int steps)
{
    return eigenvalue(records, steps, steps - 1) / eigenvalue(records, steps, 0);
}
