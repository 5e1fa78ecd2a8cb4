// Preloaded, it keeps a program from running its main loop until that has been told to quit. A busy
// machine does the same now and then.

#include <dlfcn.h>
#include <glib.h>
#include <unistd.h>

#include <atomic>

namespace {

std::atomic_flag was_quit;

void call_glib(const char* name, GMainLoop* loop) {
  reinterpret_cast<void (*)(GMainLoop*)>(dlsym(RTLD_NEXT, name))(loop);
}

}  // namespace

void g_main_loop_quit(GMainLoop* loop) {
  // A fault posts several errors. All count as too early, or the last would race with the loop.
  if (gettid() == getpid()) call_glib(__func__, loop);
  was_quit.test_and_set();
  was_quit.notify_all();
}

void g_main_loop_run(GMainLoop* loop) {
  was_quit.wait(false);
  call_glib(__func__, loop);
}
