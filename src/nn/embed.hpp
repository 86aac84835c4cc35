#pragma once

// VRECON_EMBED(NAME) compiles data/NAME.safetensors in, from vrecon_NAME_begin up to vrecon_NAME_end. A program that
// links the library can then be moved anywhere. CMake's vrecon_embed says where the data folder is.
#define VRECON_EMBED(name)                                                                    \
  asm(".pushsection .rodata\nvrecon_" #name "_begin: .incbin \"" VRECON_DATA_FOLDER "/" #name \
      ".safetensors\"\n"                                                                      \
      "vrecon_" #name "_end:\n.popsection");                                                  \
  extern "C" __attribute__((visibility("hidden"))) const char vrecon_##name##_begin, vrecon_##name##_end
