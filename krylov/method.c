/* The table of methods, their workspace, and the operations that they share. */
#include "krylov/method.h"

#include "base/context.h"
#include "base/types.h"
#include "base/vector_kernels.h"

#include <stdlib.h>

const struct method *method_at(int index)
{
    static const struct method *const all[] = {
        &cg_method,       &fcg_method,       &pipecg_method, &minres_method,
        &bicgstab_method, &bicgstabl_method, &bicg_method,   &cgs_method,
        &gmres_method,    &fgmres_method,    &gcr_method,    &richardson_method};
    return index < (int)(sizeof all / sizeof *all) ? all[index] : NULL;
}

const char *method_name(const kr_context *context, int index)
{
    (void)context;
    return method_at(index) ? method_at(index)->name : NULL;
}

/* ---- Workspace ---- */

struct allocation {
    void *memory;
    struct allocation *next;
};

static void *allocate(struct krylov *krylov, int64_t count, size_t size)
{
    struct allocation *allocation = host_allocate(krylov->device->context, 1, sizeof *allocation);
    if (!allocation)
        return NULL;
    *allocation =
        (struct allocation){device_allocate(krylov->device, count, size), krylov->allocations};
    krylov->allocations = allocation;
    return allocation->memory;
}

void *krylov_scalars(struct krylov *krylov, int64_t count, size_t size)
{
    void *memory = allocate(krylov, count, size);
    device_set_bytes(krylov->device, memory, 0, count, size);
    return memory;
}

int64_t krylov_pitch(const struct krylov *krylov)
{
    return pitch_for(krylov->rows);
}

scalar *krylov_vectors(struct krylov *krylov, int64_t count)
{
    return allocate(krylov, count * krylov_pitch(krylov), kr_type_size(krylov->type));
}

scalar *krylov_vector(const struct krylov *krylov, scalar *vectors, int64_t j)
{
    return offset_by(vectors, krylov->type, j * krylov_pitch(krylov));
}

struct krylov *krylov_create(const struct method *method, const void *settings,
                             struct linear_operator *A)
{
    kr_context *context = A->device->context;
    struct krylov *krylov = host_allocate(context, 1, method->size);
    if (!krylov)
        return NULL;
    *krylov = (struct krylov){method, A->device, A->type, A->rows, .A = A, .M_factor = 1};
    method->prepare(krylov, settings);
    krylov->x = krylov_vectors(krylov, 1);
    krylov->r = krylov->r ? krylov->r : krylov_vectors(krylov, 1);
    krylov->progress = krylov_scalars(krylov, 1, sizeof *krylov->progress);
    if (!failed(context))
        return krylov;
    krylov_destroy(krylov);
    return NULL;
}

void krylov_set_operators(struct krylov *krylov, struct linear_operator *A,
                          struct linear_operator *M)
{
    if (krylov->graph)
        krylov->device->backend->forget(krylov->device, krylov->graph);
    krylov->graph = NULL;
    krylov->A = A;
    krylov->M = M;
}

void krylov_destroy(struct krylov *krylov)
{
    if (!krylov)
        return;
    krylov_set_operators(krylov, NULL, NULL);
    while (krylov->allocations) {
        struct allocation *allocation = krylov->allocations;
        krylov->allocations = allocation->next;
        device_release(krylov->device, allocation->memory);
        free(allocation);
    }
    free(krylov);
}

/* ---- Operations ---- */

void krylov_zero(const struct krylov *krylov, scalar *vector)
{
    device_set_bytes(krylov->device, vector, 0, krylov->rows, kr_type_size(krylov->type));
}

void krylov_copy(const struct krylov *krylov, const scalar *from, scalar *to)
{
    device_copy(krylov->device, to, from, krylov->rows, kr_type_size(krylov->type));
}

const scalar *krylov_diagonal(const struct krylov *krylov)
{
    return krylov->M ? krylov->M->diagonal : NULL;
}

bool krylov_needs_apply(const struct krylov *krylov)
{
    return krylov->M && !krylov->M->diagonal;
}

bool krylov_needs_host(const struct krylov *krylov)
{
    return krylov->A->needs_host || (krylov->M && krylov->M->needs_host);
}

scalar *precondition(const struct krylov *krylov, scalar *x, scalar *room)
{
    if (!krylov->M)
        return x;
    apply(krylov->M, x, room);
    return room;
}

scalar *precondition_dot(const struct krylov *krylov, scalar *x, scalar *room, struct number *sum)
{
    if (krylov->M)
        apply_dot(krylov->M, x, room, x, sum);
    else
        run_summing(dot, krylov, sum, .w = x, .z = x);
    sum_over_ranks(krylov->device, sum, 1);
    return krylov->M ? room : x;
}

void multiply_dot(const struct krylov *krylov, const scalar *x, scalar *z, const scalar *w,
                  struct number *sum)
{
    apply_dot(krylov->A, x, z, w, sum);
    sum_over_ranks(krylov->device, sum, 1);
}
