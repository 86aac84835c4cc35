#pragma once

// libtorch and Catch2 both have a macro named CHECK. Including libtorch through this header keeps Catch2's.
#pragma push_macro("CHECK")
#undef CHECK
#include <ATen/TensorOperators.h>
#include <ATen/core/grad_mode.h>
#include <c10/util/Logging.h>
#include <torch/csrc/autograd/autograd.h>
#undef CHECK
#pragma pop_macro("CHECK")
