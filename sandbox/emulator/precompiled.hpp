// Every binding includes this, and it takes five times as long to parse as the binding takes to compile.
#include <torch/extension.h>
