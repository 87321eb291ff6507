// The real hiprtc, asked twice: for the code object, and for the bitcode that the host will run.

#include <dlfcn.h>
#include <hip/hiprtc.h>

#include <cstring>

#include "double.h"

namespace {

void* real_symbol(const char* name) {
  static void* library = dlopen(getenv("DOUBLE_HIPRTC"), RTLD_NOW | RTLD_LOCAL);
  REQUIRE(library);
  void* symbol = dlsym(library, name);
  REQUIRE(symbol);
  return symbol;
}

#define REAL(name) reinterpret_cast<decltype(&name)>(real_symbol(#name))

// Gives one of a program's outputs, such as "Code" or "Bitcode".
std::string fetch(hiprtcProgram program, const std::string& output) {
  std::string get = "hiprtcGet" + output;
  size_t size = 0;
  auto get_size = reinterpret_cast<decltype(&hiprtcGetCodeSize)>(real_symbol((get + "Size").c_str()));
  auto get_bytes = reinterpret_cast<decltype(&hiprtcGetCode)>(real_symbol(get.c_str()));
  REQUIRE(get_size(program, &size) == HIPRTC_SUCCESS);
  std::string bytes(size, '\0');
  REQUIRE(size == 0 || get_bytes(program, bytes.data()) == HIPRTC_SUCCESS);
  return bytes;
}

struct Program {
  std::string source, name, log, image;

  hiprtcResult compile(std::vector<const char*> options, const char* output, std::string& bytes) {
    hiprtcProgram real;
    REQUIRE(REAL(hiprtcCreateProgram)(&real, source.c_str(), name.c_str(), 0, nullptr, nullptr) ==
            HIPRTC_SUCCESS);
    hiprtcResult status = REAL(hiprtcCompileProgram)(real, options.size(), options.data());
    log = fetch(real, "ProgramLog");
    if (status == HIPRTC_SUCCESS) bytes = fetch(real, output);
    REAL(hiprtcDestroyProgram)(&real);
    return status;
  }
};

Program& of(hiprtcProgram program) { return *reinterpret_cast<Program*>(program); }

}  // namespace

hiprtcResult hiprtcVersion(int* major, int* minor) { return REAL(hiprtcVersion)(major, minor); }

hiprtcResult hiprtcCreateProgram(hiprtcProgram* program, const char* source, const char* name,
                                 int header_count, const char**, const char**) {
  REQUIRE(header_count == 0);
  *program = reinterpret_cast<hiprtcProgram>(new Program{source, name, "", ""});
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcDestroyProgram(hiprtcProgram* program) {
  delete &of(*program);
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcCompileProgram(hiprtcProgram program, int count, const char** given) {
  std::vector<const char*> options(given, given + count);
  std::string code, bitcode;
  if (hiprtcResult failure = of(program).compile(options, "Code", code)) return failure;
  options.push_back("-fgpu-rdc");
  if (hiprtcResult failure = of(program).compile(options, "Bitcode", bitcode)) return failure;
  Trailer trailer{Trailer::MAGIC, bitcode.size()};
  of(program).image = code + std::string(reinterpret_cast<char*>(&trailer), sizeof trailer) + bitcode;
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetProgramLogSize(hiprtcProgram program, size_t* size) {
  *size = of(program).log.size();
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetProgramLog(hiprtcProgram program, char* log) {
  of(program).log.copy(log, std::string::npos);
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetCodeSize(hiprtcProgram program, size_t* size) {
  *size = of(program).image.size();
  return HIPRTC_SUCCESS;
}

hiprtcResult hiprtcGetCode(hiprtcProgram program, char* code) {
  of(program).image.copy(code, std::string::npos);
  return HIPRTC_SUCCESS;
}
