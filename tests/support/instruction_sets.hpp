#pragma once

#include <hwy/targets.h>

#include <catch2/catch_test_macros.hpp>

namespace vrecon::test {

/// Calls `check` once with each instruction set that this processor has and the kernels are compiled for.
template <class Check>
void for_each_instruction_set(const Check& check) {
  for (const std::int64_t target : hwy::SupportedAndGeneratedTargets()) {
    INFO(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

}  // namespace vrecon::test
