#pragma once

// nvcc only warns when a kernel calls a function that a GPU does not have, and then leaves the call out. Eigen turns
// that warning off. This is read before every .cu file, lets Eigen do so once, and makes the warning an error.
#define EIGEN_PERMANENTLY_DISABLE_STUPID_WARNINGS
#include <Eigen/src/Core/util/DisableStupidWarnings.h>
#pragma nv_diag_error 20011
#pragma nv_diag_error 20014
