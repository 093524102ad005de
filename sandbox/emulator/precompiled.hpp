// Every binding includes this, and it takes five times as long to parse as the binding takes to compile.
// Kernels are optimised even where they share a source with their binding, and optimising this would take far longer.
#pragma clang optimize off
#include <torch/extension.h>
#pragma clang optimize on
