// Usage: train_rival NETWORK SAMPLES OUT STEPS
//
// Trains one of the networks of rivals.hpp, as vrecon-train trains GeoNet.
#include <iostream>

#include "rivals.hpp"

int main(int argc, char** argv) try {
  using namespace vrecon;
  if (argc != 5) throw Error("expected NETWORK SAMPLES OUT STEPS");
  const Stopwatch clock;
  const auto report = [&](const Checkpoint& at) {
    fmt::print(stderr, "step {} after {:.0f} s: loss {:.3f}; {:.2f}% of open space on the wrong side\n", at.step,
               clock.seconds(), at.loss, at.validation.wrong_side_percent);
  };
  train(*experiments::make_rival(argv[1]), argv[2], argv[3], {.steps = std::stoi(argv[4]), .checkpoint_steps = 100},
        report);
} catch (const std::exception& error) {
  std::cerr << "train_rival: " << error.what() << '\n';
  return 1;
}
