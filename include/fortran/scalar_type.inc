! The three modules of one scalar type.
#include "scalar_calls.inc"

#define INDEX integer(c_int32_t)
#define INDEX_MODULE krait_i32
#define ENTRY_MODULE MODULE_32
#include "entry_calls.inc"
#undef INDEX
#undef INDEX_MODULE
#undef ENTRY_MODULE

#define INDEX integer(c_int64_t)
#define INDEX_MODULE krait_i64
#define ENTRY_MODULE MODULE_64
#include "entry_calls.inc"
#undef INDEX
#undef INDEX_MODULE
#undef ENTRY_MODULE

#undef SCALAR
#undef TAG
#undef SCALAR_MODULE
#undef MODULE_32
#undef MODULE_64
