#include <cstdlib>

#include "harness/worker/serve.hpp"

int main() {
  torchgauge::worker::serve(torchgauge::worker::make_backend);
  // Taking libtorch's operator tables apart would add to the cost of every launch.
  std::quick_exit(0);
}
