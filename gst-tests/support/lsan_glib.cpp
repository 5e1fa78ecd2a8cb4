// GLib's constructor makes a table of quarks, which it leaks on purpose when that grows. A
// suppression could tell it from a real leak only by its stack, and unwinding through GLib at each
// allocation makes the suite several times slower. So LeakSanitizer ignores what libraries allocate
// before the program's own constructors run. Only linked into builds with AddressSanitizer.

#include <sanitizer/lsan_interface.h>

namespace {

[[gnu::section(".preinit_array"), gnu::used]] void (*const before_libraries)() = __lsan_disable;

[[gnu::constructor(101)]] void after_libraries() { __lsan_enable(); }

}  // namespace
