# An application of an installed Krait, for test_install.sh.
cmake_minimum_required(VERSION 3.13)
project(application C)
find_package(Krait 0.1 REQUIRED)

add_executable(first_solve first_solve.c)
target_link_libraries(first_solve Krait::krait)

if(TARGET Krait::static)
  add_executable(first_solve_static first_solve.c)
  target_link_libraries(first_solve_static Krait::static)
endif()

if(TARGET Krait::fortran)
  enable_language(Fortran)
  add_executable(fortran_driver fortran_driver.f90)
  target_link_libraries(fortran_driver Krait::fortran)
endif()
