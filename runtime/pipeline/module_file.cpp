#include "runtime/pipeline/module_file.h"

#include <dlfcn.h>
#include <elf.h>

#include <cerrno>
#include <cstring>
#include <fstream>

#include "runtime/array/error.h"

namespace tilewright {
namespace {

#ifdef __aarch64__
constexpr int own_machine = EM_AARCH64;
#else
constexpr int own_machine = EM_X86_64;
#endif

[[noreturn]] void not_a_module(const std::string &reason) {
  throw Error("not a Tilewright module: " + reason);
}

template <typename Record>
bool read_at(std::ifstream &stream, uint64_t offset, Record &record) {
  stream.seekg(static_cast<std::streamoff>(offset));
  return static_cast<bool>(stream.read(reinterpret_cast<char *>(&record), sizeof record));
}

// dlopen maps a truncated library without complaint, and the process then dies of SIGBUS.
bool is_whole(std::ifstream &stream, const Elf64_Ehdr &header, uint64_t size) {
  const auto fits = [&](uint64_t offset, uint64_t bytes) { return offset <= size && bytes <= size - offset; };
  for (uint64_t index = 0; index < header.e_phnum; ++index) {
    Elf64_Phdr segment{};
    if (!read_at(stream, header.e_phoff + index * sizeof segment, segment)) return false;
    if (!fits(segment.p_offset, segment.p_filesz)) return false;
  }
  return fits(header.e_shoff, uint64_t{header.e_shnum} * header.e_shentsize);
}

void check_library(const std::filesystem::path &path) {
  std::error_code problem;
  const uint64_t size = std::filesystem::file_size(path, problem);
  if (problem) throw Error(problem.message());
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw Error(std::strerror(errno));
  Elf64_Ehdr header{};
  const bool has_header = read_at(stream, 0, header);
  if (std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0) not_a_module("it is not a shared library");
  if (has_header && header.e_type != ET_DYN) not_a_module("it is not a shared library");
  if (has_header && (header.e_ident[EI_CLASS] != ELFCLASS64 || header.e_machine != own_machine))
    throw Error("the module was built for another kind of processor");
  if (!has_header || !is_whole(stream, header, size))
    throw Error("the module is truncated; copy or build it again");
}

}  // namespace

const tw_pipeline &open_module_file(const std::filesystem::path &path) {
  check_library(path);
  // Given a name with no slash, dlopen would search the system's folders.
  void *library = dlopen(std::filesystem::absolute(path).c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE);
  if (library == nullptr) throw Error(std::string("can't load the module: ") + dlerror());
  const auto *table = static_cast<const tw_pipeline *>(dlsym(library, "tw_module"));
  if (table == nullptr) not_a_module("the library does not export tw_module");
  if (table->version < 1 || table->version > TW_MODULE_VERSION)
    throw Error("the module's format version is " + std::to_string(table->version) +
                ", and this program reads version " + std::to_string(TW_MODULE_VERSION));
  return *table;
}

}  // namespace tilewright
