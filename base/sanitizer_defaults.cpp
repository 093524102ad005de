// Reaches every program with the rest of this folder, which scripts/sanitize.sh compiles as one unit.

#ifdef __SANITIZE_ADDRESS__
// The leak check needs ptrace, which a jail denies. ASAN_OPTIONS, which no jail inherits, turns it on outside them.
extern "C" const char* __asan_default_options() {
  return "detect_leaks=0";
}
#endif
