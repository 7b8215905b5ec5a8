// libFuzzer's entry points. The program's name, fuzz_PARSER, picks the parser.
#include <cstdint>
#include <filesystem>

#include "runtime/array/error.h"
#include "runtime/io/atomic_file.h"
#include "tests/fuzz/parsers.h"

namespace {

const tilewright::FuzzedParser *parser = nullptr;

}  // namespace

// If the last argument is a corpus folder, the parser's seeds join it.
extern "C" int LLVMFuzzerInitialize(const int *argc, char ***argv) {
  for (const tilewright::FuzzedParser &candidate : tilewright::fuzzed_parsers())
    if (std::string_view(**argv).ends_with("fuzz_" + candidate.name)) parser = &candidate;
  const std::filesystem::path corpus = (*argv)[*argc - 1];
  for (size_t i = 0; i < parser->seeds.size() && std::filesystem::is_directory(corpus); ++i)
    tilewright::write_file(corpus / ("seed-" + std::to_string(i)), parser->seeds[i]);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  try {
    parser->parse(std::string(data, data + size));
  } catch (const tilewright::Error &) {
    // A refusal is a right answer.
  }
  return 0;
}
