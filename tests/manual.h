/* What the manual's fragments of C take as given. A fragment's arrays are pointers or else views.
 */
#include <krait.h>
#include <krait_plugin.h>

#include <stdio.h>
#include <stdlib.h>

extern kr_context *context, *ctx;
extern kr_layout *rows, *nodes;
extern kr_matrix *A, *P;
extern kr_solver *solver;
extern kr_result result;
extern kr_halo *halo;
extern kr_assembly *assembly;

#ifdef AS_VIEWS
extern kr_array start, column, value, values, b, x;
#else
extern int *start, *column;
extern double *value, *values, *b, *x;
#endif

extern int n, nnz, entries, steps, pitch, ghosts, elements, fixed;
extern int *offset, *owned_node, *ghost_node, *boundary_node, (*element_node)[3];
extern double *d_value, *z, *many, *u, *Ke, *fe, grid;

void integrate(int element, const double *at, double *matrix, double *vector);
void *my_layout(int64_t count, const void *row_start, const void *index);
void my_product(void *state, const void *entry, const void *from, void *to, void *stream);
