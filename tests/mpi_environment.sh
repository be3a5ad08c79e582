# shellcheck shell=sh
# Sourced by the test scripts: lets Open MPI run more ranks than cores, as any user, on one node
# and without its slow search for a network. Other MPIs ignore these.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export OMPI_MCA_rmaps_base_oversubscribe=1 PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
export OMPI_MCA_hwloc_base_binding_policy=none OMPI_MCA_mpi_yield_when_idle=1
export OMPI_MCA_pml=ob1 OMPI_MCA_btl="${OMPI_MCA_btl:-^tcp,openib,ofi,uct}"
export OMPI_MCA_ess_singleton_isolated=1 OMPI_MCA_btl_vader_single_copy_mechanism=none
# Suites run side by side: an idle thread must not spin, and programs started with no launcher
# would remove one another's session folder.
export OMP_WAIT_POLICY=passive OMPI_MCA_orte_top_session_dir="${TMPDIR:-/tmp}/krait-mpi.$$"
export OPENBLAS_NUM_THREADS=1
export MPIEXEC="${MPIEXEC:-mpiexec}"
unset KRAIT_OPTIONS
