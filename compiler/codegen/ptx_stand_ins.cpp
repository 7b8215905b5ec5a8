// The runtime knows these operations by their exact PTX, and Halide has no way to write assembly. So
// instructions and calls that nothing else makes stand in for them until the PTX is text.
#include <regex>

#include "compiler/codegen/passes.h"
#include "compiler/codegen/read_ahead.h"
#include "runtime/core/native_ptx.h"

namespace tilewright::lowering {

using namespace Halide;
using namespace Halide::Internal;

Expr extreme_halves(bool least, const Expr &a, const Expr &b) {
  return Call::make(UInt(32), least ? least_halves : greatest_halves, {a, b}, Call::PureExtern);
}

std::string with_extreme_halves(const std::string &ptx) {
  static const std::regex stand_in(R"(\tmul24\.lo\.([us])32\s+([^,]+), ([^,]+), ([^;]+);)");
  std::istringstream lines(ptx);
  std::string result;
  std::smatch parts;
  for (std::string line; std::getline(lines, line); result += line + '\n')
    if (line.starts_with("\tmul24") && std::regex_match(line, parts, stand_in))
      line = parts.format("\t{ .reg .b32 %tw_a, %tw_b, %tw_c; mov.b32 %tw_a, $3; mov.b32 %tw_b, $4; ") +
             (parts[1] == "u" ? TW_PTX_LEAST_HALVES : TW_PTX_GREATEST_HALVES) +
             parts.format(" mov.b32 $2, %tw_a; }");
  return result;
}

// LLVM declares the function, and writes each call as a block just after the load of its argument. The
// assembler drops that load once nothing uses it.
std::string with_reads_ahead(const std::string &ptx) {
  const std::string declaration = std::string(") ") + read_ahead + '\n',
                    call = std::string(read_ahead) + ", (";
  const size_t declared = ptx.find(declaration);
  if (declared == std::string::npos) return ptx;
  std::string result = ptx.substr(0, ptx.rfind(".extern", declared));
  size_t done = ptx.find(';', declared) + 1;
  for (size_t at; (at = ptx.find(call, done)) != std::string::npos;
       done = ptx.find('\n', ptx.find('}', at))) {
    const size_t block = ptx.rfind('{', at), load = ptx.rfind("\tld.global.", block);
    result.append(ptx, done, block - done);
    if (load == std::string::npos || ptx.find('\n', load) != ptx.rfind('\n', block)) continue;
    const size_t address = ptx.find('[', load);
    result.append(TW_PTX_READ_AHEAD).append(ptx, address, ptx.find('\n', address) - address);
  }
  return result.append(ptx, done);
}

}  // namespace tilewright::lowering
