/* cuSPARSE as a Krait format: its block routines for a matrix of blocks, and else its CSR ones. */
#ifndef CUSPARSE_FORMAT_H
#define CUSPARSE_FORMAT_H

#include <krait_plugin.h>

/* For kr_format_register, as format=cusparse. */
extern const kr_format cusparse_format;

#endif
