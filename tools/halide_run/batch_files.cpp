#include "tools/halide_run/batch_files.h"

#include <algorithm>
#include <set>

#include "runtime/array/error.h"
#include "runtime/io/picture.h"
#include "tools/halide_run/messages.h"
#include "tools/halide_run/outputs.h"

namespace tilewright {
namespace {

namespace fs = std::filesystem;

// By Format.
constexpr std::array extensions = {".png", ".jpg", ".npy", ".csv", ".svg"};

// A file with a known extension counts even if it is damaged, so that it gets its error.
bool is_input(const fs::directory_entry &entry) {
  std::error_code unreadable;
  const std::optional<Format> named = format_from_extension(entry.path());
  if (!entry.is_regular_file(unreadable)) return named && !entry.exists(unreadable);
  if (named) return *named != Format::svg;
  try {
    InputFile file(entry.path());
    return format_from_content(file) != Format::csv;
  } catch (const Error &) {
    return false;
  }
}

std::vector<std::string> inputs_in(const std::string &folder) {
  std::vector<std::string> inputs, others;
  std::error_code error;
  for (const fs::directory_entry &entry : fs::directory_iterator(folder, error))
    if (!entry.path().filename().string().starts_with('.'))
      (is_input(entry) ? inputs : others).push_back(entry.path().string());
  if (error) throw Error(folder + ": cannot read: " + error.message());
  if (inputs.empty()) throw Error(folder + ": no PNG, JPEG, .npy or CSV file is directly in this folder");
  if (!others.empty())
    warn("leaving out " + std::to_string(others.size()) +
         " subfolder(s) or file(s) of other kinds, such as " + std::ranges::min(others));
  std::ranges::sort(inputs);
  return inputs;
}

}  // namespace

std::vector<std::string> gather_inputs(const std::vector<std::string> &arguments) {
  std::vector<std::string> inputs;
  for (const std::string &argument : arguments) {
    std::error_code absent;
    if (argument == "-") fail_usage("standard input has no name to give its result in --out-dir");
    if (fs::is_directory(argument, absent))
      std::ranges::move(inputs_in(argument), std::back_inserter(inputs));
    else
      inputs.push_back(argument);
  }
  return inputs;
}

void OutputNames::check_distinct(const std::vector<std::string> &inputs) const {
  std::error_code absent;
  std::set<std::string> originals;
  for (const std::string &input : inputs) originals.insert(fs::canonical(input, absent));
  for (const auto &[port, file] : line_.named_inputs) originals.insert(fs::canonical(file, absent));
  originals.erase("");

  std::map<std::string, const std::string *> writers;
  for (const std::string &input : inputs) {
    for (size_t port = 0; port < source_.outputs().size(); ++port) {
      const fs::path name = path_of(input, port, possible_formats(port).front());
      const auto [earlier, is_new] = writers.emplace(name.stem(), &input);
      if (!is_new)
        fail_usage(*earlier->second + " and " + input + " would both be written to " + name.string());
      for (const Format format : possible_formats(port))
        if (const fs::path path = path_of(input, port, format);
            originals.contains(fs::canonical(path, absent)))
          fail_usage("a result could replace the input " + path.string() +
                     "; choose another --out-dir or --format");
    }
  }
}

bool OutputNames::is_done(const std::string &input) const {
  std::error_code absent;
  return std::ranges::any_of(possible_formats(0),
                             [&](Format format) { return fs::exists(path_of(input, 0, format), absent); });
}

Format OutputNames::format_of(size_t port, const Array &output) const {
  if (port == 0 && line_.format) return *line_.format;
  if (is_histogram(source_, output.view())) return Format::csv;
  const bool is_gray =
      output.rank() == 2 && (output.type() == TW_U8 || output.type() == TW_U16 || output.type() == TW_BOOL);
  return is_gray || is_colour_picture(output) ? Format::png : Format::npy;
}

fs::path OutputNames::path_of(const std::string &input, size_t port, Format format) const {
  const std::string suffix = port == 0 ? "" : "." + source_.outputs()[port].name;
  return line_.out_dir /
         (fs::path(input).stem().string() + suffix + extensions.at(static_cast<size_t>(format)));
}

std::vector<Format> OutputNames::possible_formats(size_t port) const {
  if (port == 0 && line_.format) return {*line_.format};
  return {Format::png, Format::npy, Format::csv};
}

}  // namespace tilewright
