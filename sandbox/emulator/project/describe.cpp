// Linked with an operator project's host, this writes what its kernels must be compiled with.
extern "C" int opsmith_describe_operators();

int main() {
  return opsmith_describe_operators();
}
