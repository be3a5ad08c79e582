#!/bin/sh
# install.sh FOLDER: installs conda-forge's PETSc, hypre and Open MPI there, for compare.sh.
set -eu
if [ $# -ne 1 ] || ! command -v micromamba >/dev/null; then
    echo "usage: $0 FOLDER, with micromamba on the PATH" >&2
    exit 2
fi
micromamba create -y -p "$1" --override-channels -c conda-forge 'petsc=3.26.*=real*' hypre openmpi
echo "Now run: PETSC_DIR=$1 make -C build run-bench-petsc"
