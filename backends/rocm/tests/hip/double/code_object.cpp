// Reads a code object, and builds its bitcode for the host.

#include <dlfcn.h>
#include <elf.h>

#include <cstring>
#include <fstream>
#include <sstream>
#include <string_view>

#include "double.h"

namespace {

// A place in the metadata, which is MessagePack with sorted keys.
struct Cursor {
  std::string_view rest;

  bool seek(const std::string& key) {
    size_t at = rest.find(char(0xa0 | key.size()) + key);
    if (at == rest.npos) return false;
    rest.remove_prefix(at + 1 + key.size());
    return true;
  }

  uint32_t big_endian(int bytes) {
    uint32_t value = 0;
    for (; bytes > 0; bytes--, rest.remove_prefix(1)) value = value << 8 | uint8_t(rest[0]);
    return value;
  }

  uint32_t number() {
    uint32_t tag = big_endian(1);
    return tag < 0x80 ? tag : big_endian(1 << (tag - 0xcc));
  }

  uint32_t number(const std::string& key) {
    REQUIRE(seek(key));
    return number();
  }

  std::string text(const std::string& key) {
    REQUIRE(seek(key));
    uint32_t tag = big_endian(1);
    uint32_t size = tag == 0xd9 ? big_endian(1) : tag & 31;
    return std::string(rest.substr(0, size));
  }
};

// The IR of `HostCode::run_threads`, which finds each argument where the metadata says.
std::string entry_point(const CodeObject& object) {
  std::ostringstream ir, arguments;
  ir << "define void @run_threads(ptr %kernarg, i32 %first, i32 %end) {\nstart:\n";
  for (const Argument& argument : object.arguments) {
    uint32_t at = argument.offset;
    ir << "  %at" << at << " = getelementptr i8, ptr %kernarg, i32 " << at << "\n";
    if (argument.is_pointer) ir << "  %pointer" << at << " = load ptr, ptr %at" << at << "\n";
    arguments << (at ? ", " : "") << (argument.is_pointer ? "ptr %pointer" : "ptr %at") << at;
  }
  ir << "  br label %loop\nloop:\n"
     << "  %thread = phi i32 [%first, %start], [%next, %loop]\n"
     << "  store i32 %thread, ptr @workitem.id.x\n"
     << "  call void @" << object.kernel << "(" << arguments.str() << ")\n"
     << "  %next = add i32 %thread, 1\n"
     << "  %more = icmp ult i32 %next, %end\n"
     << "  br i1 %more, label %loop, label %done\ndone:\n  ret void\n}\n";
  return ir.str();
}

}  // namespace

CodeObject::CodeObject(const void* image) {
  auto bytes = static_cast<const char*>(image);
  Elf64_Ehdr header;
  memcpy(&header, bytes, sizeof header);
  REQUIRE(memcmp(header.e_ident, ELFMAG, SELFMAG) == 0 && header.e_machine == EM_AMDGPU);
  size_t elf_bytes = header.e_shoff + header.e_shnum * header.e_shentsize;
  Trailer trailer;
  memcpy(&trailer, bytes + elf_bytes, sizeof trailer);
  REQUIRE(trailer.magic == Trailer::MAGIC);
  bitcode.assign(bytes + elf_bytes + sizeof trailer, trailer.bitcode_bytes);

  Cursor metadata{{bytes, elf_bytes}};
  for (Cursor list = metadata; list.seek(".offset");) {
    uint32_t offset = list.number(), size = list.number(".size");
    std::string kind = list.text(".value_kind");
    if (kind.find("hidden_") != 0) arguments.push_back({offset, size, kind == "global_buffer"});
  }
  lds_bytes = metadata.number(".group_segment_fixed_size");
  kernarg_bytes = metadata.number(".kernarg_segment_size");
  threads = metadata.number(".max_flat_workgroup_size");
  kernel = metadata.text(".name");
  wave_size = metadata.number(".wavefront_size");
  target = metadata.text("amdhsa.target").substr(strlen("amdgcn-amd-amdhsa--"));
}

HostCode CodeObject::build_for_host(bool optimise) const {
  static int builds = 0;
  std::string stem = std::string(getenv("DOUBLE_SCRATCH")) + "/" + std::to_string(builds++);
  std::ofstream(stem + ".bc") << bitcode;
  std::ofstream(stem + ".entry.ll") << entry_point(*this);
  std::string command = "sh '" SOURCES "/to_host.sh' '" + stem + (optimise ? "' 2" : "' 0");
  REQUIRE(system(command.c_str()) == 0);

  // The kernel calls the stand-ins in this library, which its user loaded privately.
  Dl_info self;
  REQUIRE(dladdr(reinterpret_cast<void*>(&run_grid), &self));
  REQUIRE(dlopen(self.dli_fname, RTLD_NOW | RTLD_NOLOAD | RTLD_GLOBAL));
  // AMD's math library mentions instructions that it never reaches, so binding is lazy.
  void* library = dlopen((stem + ".so").c_str(), RTLD_LAZY | RTLD_LOCAL);
  if (!library) fprintf(stderr, "%s\n", dlerror());
  REQUIRE(library);

  HostCode code;
  code.run_threads = reinterpret_cast<decltype(code.run_threads)>(dlsym(library, "run_threads"));
  auto lds = static_cast<char**>(dlsym(library, "lds_bounds"));
  code.lds_start = lds[0];
  code.lds_end = lds[1];
  std::ostringstream ir;
  ir << std::ifstream(stem + ".ll").rdbuf();
  for (const char* call : {"@amdgcn.s.barrier", "@amdgcn.wave.barrier", "@amdgcn.ds.", "@amdgcn.update.dpp",
                           "call i64 @ballot", "call void @matrix."}) {
    code.meets |= ir.str().find(call) != std::string::npos;
  }
  return code;
}
