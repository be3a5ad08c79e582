/* The matrix of the loaded problem, and what every command says of it. */
#ifndef MATRIX_H
#define MATRIX_H

#include "program.h"

kr_status create_matrix(const struct program *program, const char *options, kr_matrix **matrix);

/* Its bytes are those of all ranks. */
kr_matrix_info describe_over_ranks(const kr_matrix *matrix);

void print_matrix_rows(const struct program *program, kr_matrix_info matrix);
void json_matrix(const struct program *program, kr_matrix_info matrix);

#endif
