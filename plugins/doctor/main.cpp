#include <gst/gst.h>

#include <iostream>

#include "plugins/doctor/doctor.hpp"

int main(int argc, char** argv) {
  gst_init(&argc, &argv);
  if (argc == 1) return cudachunk::doctor::print_report({});
  std::cerr << "usage: cudachunk-doctor\n"
               "Tells what gst-cudachunk finds on this machine, and how to get what is missing.\n";
  return g_str_equal(argv[1], "--help") || g_str_equal(argv[1], "-h") ? 0 : 2;
}
