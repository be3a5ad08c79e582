/* The types of one instantiation of the kernels. The build sets KERNEL_TYPE to s, d, c or z, or to
 * i for the kernels that touch no values, and KERNEL_TYPE_s and so on to match.
 * `wide` is the type in which sums are kept. The back end defines COMPLEX_OF first. */
#ifndef KR_SCALAR_TYPE_H
#define KR_SCALAR_TYPE_H

#include <float.h>

#ifdef KERNEL_TYPE_i
#define INDEX_BODIES
#else
#define TYPED_BODIES

#if defined(KERNEL_TYPE_s) || defined(KERNEL_TYPE_c)
typedef float real;
#define REAL_EPSILON FLT_EPSILON
#define REAL_MAX FLT_MAX
#else
typedef double real;
#define REAL_EPSILON DBL_EPSILON
#define REAL_MAX DBL_MAX
#endif

#if defined(KERNEL_TYPE_c)
typedef COMPLEX_OF(float) scalar;
#elif defined(KERNEL_TYPE_z)
typedef COMPLEX_OF(double) scalar;
#else
typedef real scalar;
#endif

#if defined(KERNEL_TYPE_c) || defined(KERNEL_TYPE_z)
#define IS_COMPLEX 1
typedef COMPLEX_OF(double) wide;
#else
#define IS_COMPLEX 0
typedef double wide;
#endif

#endif

#define PASTE_(name, backend, type) name##_##backend##_##type
#define EXPAND_AND_PASTE_(name, backend, type) PASTE_(name, backend, type)

/* The function that launches a kernel in this instantiation. */
#define LAUNCHER(name) EXPAND_AND_PASTE_(name, BACKEND, KERNEL_TYPE)

#define QUOTE_(path) #path
#define EXPAND_AND_QUOTE_(path) QUOTE_(path)

/* The header in which this back end keeps its own version of a kernel. */
/* clang-format off */
/* NOLINTNEXTLINE(bugprone-macro-parentheses) */
#define OWN_VERSION(name) EXPAND_AND_QUOTE_(BACKEND/name.BACKEND_HEADER)
/* clang-format on */

#endif
