#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <iostream>

#include "compiler/ir/ir_text.h"
#include "compiler/package/build.h"
#include "compiler/package/graph_blueprint.h"
#include "compiler/package/link.h"
#include "compiler/package/variants.h"
#include "compiler/passes/front_end.h"
#include "runtime/array/error.h"
#include "runtime/io/atomic_file.h"
#include "tools/halide_compile/generator.h"

namespace tilewright {
namespace {

namespace fs = std::filesystem;

// The listing of the default variant.
std::string listing(Blueprint blueprint, const std::string &extension) {
  if (blueprint.manifest.targets.size() > 1)
    throw Error("a listing is of one target; name it with --target", Failure::usage);
  blueprint.manifest.targets.begin()->second.variants.resize(1);
  const TemporaryFolder folder;
  const fs::path dump = folder / "dump";
  blueprint.late_passes.dump = [&](const std::string &statement) { write_file(dump, statement); };
  const std::string stem = write_listings(blueprint, folder / "listings").front();
  if (blueprint.late_passes.after.empty()) return read_file(stem + extension);
  if (!fs::exists(dump))
    throw Error("the pass " + blueprint.late_passes.after + " does not run for this target", Failure::usage);
  return read_file(dump);
}

// Kernels are compiled in child processes, whose own standard error is not shown.
std::function<void(const std::string &)> remark_printer() {
  return [terminal = fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, 0)](const std::string &remark) {
    dprintf(terminal, "halide_compile: remark: %s\n", remark.c_str());
  };
}

// In the syntax of make, which is what CMake reads.
std::string dependency_rule(const Graph &graph, const fs::path &target) {
  const auto escaped = [](const fs::path &path) {
    std::string text;
    for (const char c : fs::absolute(path).string())
      text += c == '$' ? "$$" : (c == ' ' || c == '#' ? "\\" : "") + std::string(1, c);
    return text;
  };
  std::string rule = escaped(target) + ":";
  for (const Source &source : graph.sources)
    if (fs::is_regular_file(source.path)) rule += " " + escaped(source.path);
  return rule + "\n";
}

std::string output_or(const CommandLine &options, const std::string &otherwise) {
  return options.output.empty() ? otherwise : options.output;
}

// As C++, to paste into the generator.
std::string autoschedule_source(Blueprint blueprint) {
  const TemporaryFolder folder;
  blueprint.dump_autoschedule = [&](const std::string &source) { write_file(folder / "source", source); };
  listing(blueprint, ".loops.txt");
  if (fs::exists(folder / "source")) return read_file(folder / "source");
  throw Error("--emit=schedule is for an autoscheduler's work; name one with --autoscheduler or --schedule",
              Failure::usage);
}

void emit(Blueprint blueprint, const CommandLine &options) {
  blueprint.late_passes.without = options.late_passes.without;
  blueprint.late_passes.after = options.late_passes.after;
  if (options.verbose) blueprint.late_passes.report = remark_printer();
  if (options.emit == "module")
    return make_module(blueprint, output_or(options, blueprint.manifest.name + ".so"));
  if (options.emit == "static") return make_static_library(blueprint, output_or(options, "."));
  if (options.emit == "schedule") return write_file(output_or(options, "-"), autoschedule_source(blueprint));
  const std::string &target = options.targets.front();
  const std::map<std::string, std::string> extensions = {
      {"loops", ".loops.txt"},
      {"html", ".html"},
      {"stmt", ".stmt"},
      {"asm", target == "cpu" ? ".s" : (target == "cuda" ? ".ptx" : ".cl")}};
  if (extensions.contains(options.emit))
    return write_file(output_or(options, "-"), listing(blueprint, extensions.at(options.emit)));
  const TemporaryFolder objects;
  write_parts(blueprint, build_pipeline(blueprint, objects), output_or(options, "."));
}

void compile(const CommandLine &options) {
  const bool is_text = options.emit == "ir" || options.emit == "dot";
  if (!options.after.empty() && !is_text)
    throw Error("--after=" + options.after + " is for --emit=ir and --emit=dot", Failure::usage);
  if (names_generator(options)) {
    if (options.emit == "plugin") return write_file(output_or(options, "-"), compile_plugin(options));
    return emit(generator_blueprint(options), options);
  }
  Graph graph = build_graph({options.pipeline, options.overrides, options.input_types, {}, options.after});
  if (!options.name.empty()) graph.name = options.name;
  if (is_text) {
    if (!options.knobs.empty() || !options.schedule.empty())
      graph = grouped_as(graph, blueprint_of(graph, options).manifest.targets.begin()->second.variants[0]);
    return write_file(output_or(options, "-"), options.emit == "ir" ? print_ir(graph) : print_dot(graph));
  }
  emit(blueprint_of(graph, options), options);
  const fs::path folder = output_or(options, ".");
  if (options.emit == "cmake")
    write_file(folder / (graph.name + ".d"), dependency_rule(graph, folder / (graph.name + ".o")));
}

}  // namespace
}  // namespace tilewright

int main(int argc, char **argv) try {
  if (const auto options = tilewright::parse_command_line(argc, argv)) tilewright::compile(*options);
  return 0;
} catch (const std::exception &error) {
  std::cerr << "halide_compile: " << error.what() << '\n';
  const auto *ours = dynamic_cast<const tilewright::Error *>(&error);
  return static_cast<int>(ours != nullptr ? ours->failure() : tilewright::Failure::failed);
}
