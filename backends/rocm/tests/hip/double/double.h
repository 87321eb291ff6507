// A strict test double of libamdhip64. ../on_double.rs says what it shows.
#pragma once

#include <hip/hip_runtime_api.h>

#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

// Misuse ends the process, so that no caller can overlook it.
#define REQUIRE(condition)                                                    \
  do {                                                                        \
    if (!(condition)) {                                                       \
      fprintf(stderr, "HIP double: %s requires %s\n", __func__, #condition);  \
      abort();                                                                \
    }                                                                         \
  } while (0)

// The double's hiprtc puts this after the real code object, and the bitcode after this.
struct Trailer {
  static constexpr uint64_t MAGIC = 0x65646f6374696221;
  uint64_t magic;
  uint64_t bitcode_bytes;
};

struct Argument {
  uint32_t offset;
  uint32_t size;
  bool is_pointer;
};

// A kernel, built for the host.
struct HostCode {
  // Runs a range of the current workgroup's threads, one after another.
  void (*run_threads)(char* kernarg, uint32_t first, uint32_t end) = nullptr;
  char* lds_start = nullptr;
  char* lds_end = nullptr;
  // Whether its threads ever wait for each other.
  bool meets = false;
};

// What a code object's metadata says of its one kernel, and the same kernel as bitcode.
struct CodeObject {
  explicit CodeObject(const void* image);
  HostCode build_for_host(bool optimise) const;

  std::string target;
  std::string kernel;
  std::vector<Argument> arguments;
  uint32_t wave_size;
  uint32_t threads;
  uint32_t lds_bytes;
  uint32_t kernarg_bytes;
  std::string bitcode;
};

// Waits until all the lanes of the wave have come here, and gives the caller's lane.
uint32_t meet_wave();

void run_grid(const HostCode& code, char* kernarg, dim3 grid, uint32_t threads, uint32_t wave_size);
