#include <malloc.h>

#include <algorithm>
#include <iostream>
#include <list>
#include <utility>

#include "runtime/array/error.h"
#include "runtime/io/csv.h"
#include "runtime/io/parallel.h"
#include "tools/halide_run/batch_files.h"
#include "tools/halide_run/batch_runner.h"
#include "tools/halide_run/commands.h"
#include "tools/halide_run/inputs.h"
#include "tools/halide_run/messages.h"
#include "tools/halide_run/outputs.h"

namespace tilewright {
namespace {

// What one file leaves to be printed, in the order of the files.
struct Outcome {
  std::string header, row;  // of its scalar outputs, if it has any
  std::string problem;
};

// Each thread takes a file through decoding, computing and encoding, so the three overlap across threads.
class Batch {
 public:
  Batch(const PipelineSource &source, const CommandLine &line, int threads_per_file)
      : source_(source),
        line_(line),
        names_(source, line),
        runner_(source, line, threads_per_file),
        save_(line.save) {
    save_.threads = threads_per_file;
    std::deque<std::string> none;
    fixed_files_ = assign_files(source.inputs(), line.named_inputs, none);
    if (std::ranges::count(fixed_files_, "") != 1)
      fail_usage("a run on many files feeds them to one input, and " + source.name() + " has " +
                 std::to_string(std::ranges::count(fixed_files_, "")) +
                 " left; --in port=FILE fixes the others");
    fixed_inputs_.resize(fixed_files_.size());
    for (size_t port = 0; port < fixed_files_.size(); ++port) {
      if (fixed_files_[port].empty())
        open_port_ = port;
      else
        fixed_inputs_[port] = load_input(source, port, fixed_files_[port], line.max_pixels);
    }
  }

  // Throws only what would stop every other file too.
  Outcome process(const std::string &file) {
    Outcome outcome;
    try {
      const std::vector<Array> outputs = runner_.run(load(file));
      save(file, outputs);
      outcome = tabulate(file, outputs);
    } catch (const std::exception &exception) {
      const auto *error = dynamic_cast<const Error *>(&exception);
      if (error != nullptr && error->failure() != Failure::failed) throw;
      outcome.problem = explain(exception);
      if (!outcome.problem.starts_with(file + ": ")) outcome.problem.insert(0, file + ": ");
    }
    return outcome;
  }

 private:
  std::vector<Array> load(const std::string &file) const {
    std::vector<std::string> files = fixed_files_;
    std::vector<Input> inputs = fixed_inputs_;
    files[open_port_] = file;
    inputs[open_port_] = load_input(source_, open_port_, file, line_.max_pixels);
    return settle_inputs(source_, inputs, files);
  }

  void save(const std::string &file, const std::vector<Array> &outputs) const {
    if (line_.out_dir.empty() && outputs.front().rank() > 0)
      fail_usage("the results for a folder need --out-dir=DIR");
    std::list<OutputFile> files;  // the first output ends up last, so that it vouches for the others
    for (size_t port = 0; port < outputs.size() && !line_.out_dir.empty(); ++port) {
      if (outputs[port].rank() == 0) continue;
      const Format format = names_.format_of(port, outputs[port]);
      files.emplace_front(source_, names_.path_of(file, port, format), format, save_).write(outputs[port]);
    }
    for (OutputFile &written : files) written.commit();
  }

  Outcome tabulate(const std::string &file, const std::vector<Array> &outputs) const {
    Outcome outcome;
    for (size_t port = 0; port < outputs.size(); ++port) {
      if (outputs[port].rank() > 0) continue;
      if (outcome.row.empty()) outcome = {.header = "file", .row = csv_cell(file)};
      outcome.header += "," + csv_cell(source_.outputs()[port].name);
      outcome.row += "," + element_text(outputs[port], {});
    }
    return outcome;
  }

  const PipelineSource &source_;
  const CommandLine &line_;
  const OutputNames names_;
  BatchRunner runner_;
  SaveOptions save_;
  std::vector<std::string> fixed_files_;
  std::vector<Input> fixed_inputs_;
  size_t open_port_ = 0;
};

std::vector<std::string> files_to_process(const PipelineSource &source, const CommandLine &line) {
  if (line.files.empty()) fail_usage("--out-dir needs input files, or a folder of them");
  std::vector<std::string> files = gather_inputs(line.files);
  if (line.out_dir.empty()) return files;
  const OutputNames names(source, line);
  names.check_distinct(files);
  if (line.skip_existing) std::erase_if(files, [&](const std::string &file) { return names.is_done(file); });
  return files;
}

// By default the allocator returns each picture's memory to the system, and the next pays to fault it in
// again.
void keep_freed_memory() {
  constexpr int largest_allowed = 32 << 20;
  mallopt(M_MMAP_THRESHOLD, largest_allowed);
  mallopt(M_TRIM_THRESHOLD, 2 * largest_allowed);
}

}  // namespace

int run_many(const CommandLine &line) {
  const LapTimer watch;
  const PipelineSource source(line.pipeline, line.parameters);
  const std::vector<std::string> files = files_to_process(source, line);
  const auto count = static_cast<int64_t>(files.size());
  const int workers = static_cast<int>(std::clamp<int64_t>(count, 1, line.threads));
  Batch batch(source, line, line.threads / workers);
  std::error_code error;
  if (!line.out_dir.empty()) std::filesystem::create_directories(line.out_dir, error);
  if (error) throw Error(line.out_dir.string() + ": cannot make this folder: " + error.message());
  keep_freed_memory();

  ProgressBar progress(count);
  int64_t failures = 0;
  bool header_printed = false;
  parallel_in_order(count, workers, [&](int64_t index) {
    return [&, outcome = batch.process(files[index])] {
      if (!outcome.problem.empty() || !outcome.row.empty()) progress.erase();
      if (!outcome.problem.empty()) {
        report(outcome.problem);
        ++failures;
      } else if (!outcome.row.empty()) {
        if (!std::exchange(header_printed, true)) std::cout << outcome.header << '\n';
        std::cout << outcome.row << '\n' << std::flush;
      }
      progress.advance();
    };
  });
  progress.erase();
  if (line.verbose) std::cerr << count << " file(s) in " << watch.milliseconds() / 1000 << " s\n";
  if (failures > 0) throw Error(std::to_string(failures) + " of " + std::to_string(count) + " files failed");
  return 0;
}

}  // namespace tilewright
