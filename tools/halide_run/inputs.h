// From the files on the command line to the arrays that a pipeline's ports take.
#pragma once

#include <deque>

#include "tools/halide_run/pipeline_source.h"

namespace tilewright {

// A file for each port: the one that `named` gives it, else the next of `unnamed`, which loses it, else "".
std::vector<std::string> assign_files(const std::vector<Port> &ports, const Settings &named,
                                      std::deque<std::string> &unnamed);
// A usage error unless every input has a file, and standard input feeds at most one.
void require_inputs(const PipelineSource &source, const std::vector<std::string> &files);

struct Input {
  Array array;
  bool from_text = false;  // CSV, which has no element type of its own
};

// A colour picture becomes grey for a port with one channel.
Input load_input(const PipelineSource &source, size_t port, const std::string &file, int64_t max_pixels);
// Gives a table from CSV the type and rank that its port, or an input beside it, calls for.
std::vector<Array> settle_inputs(const PipelineSource &source, const std::vector<Input> &inputs,
                                 const std::vector<std::string> &files);
std::vector<Array> load_inputs(const PipelineSource &source, const std::vector<std::string> &files,
                               int64_t max_pixels);

}  // namespace tilewright
