// Reaches every program with the rest of this folder, which scripts/sanitize.sh compiles as one unit.

#ifdef __SANITIZE_ADDRESS__
// The leak check needs ptrace, which a jail denies. ASAN_OPTIONS, which no jail inherits, turns it on outside them.
// A process jail preloads a library, which then comes before the sanitizer's.
extern "C" const char* __asan_default_options() {
  return "detect_leaks=0:verify_asan_link_order=0";
}
#endif
