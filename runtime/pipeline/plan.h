// Decides which schedule a call runs under.
#pragma once

#include "runtime/pipeline/pipeline.h"

namespace tilewright {

using Warn = std::function<void(const std::string &message)>;

struct ImageSize {
  int64_t width = 0, height = 0;

  int64_t pixels() const { return width * height; }
};

struct ScheduleOptions {
  Settings knobs;              // --knob
  std::filesystem::path file;  // --schedule; empty for none
  bool use_tuning_records = true;
  Warn warn = [](const std::string &) {};
};

// A pipeline that has kernels for a device, and how to run them.
struct Plan {
  Pipeline pipeline;
  Schedule schedule;
  bool compiled_in = true;  // nothing overrides the pipeline's own schedule

  // What to pass to `launch` or `run`. Null lets the pipeline shrink a work-group that the device refuses.
  const Schedule *chosen() const { return compiled_in ? nullptr : &schedule; }
};

// Each knob comes from the first that sets it of: `options.knobs`, the schedule file, the tuning record, the
// compiled-in schedules. Kernels that are missing, for the target or for a build-time setting, are built if
// the pipeline has a builder. A plan also serves other inputs of the same types and size class.
Plan plan_call(const Pipeline &pipeline, const Device &device, const std::vector<Array> &inputs,
               const Scalars &parameters, const ScheduleOptions &options);

// The same for a device that is not open.
Plan plan_call(const Pipeline &pipeline, const DeviceInfo &device, ImageSize size,
               const std::vector<Array> &inputs, const Scalars &parameters, const ScheduleOptions &options);

// The sides of an array, whose channels may come first or last.
ImageSize image_size(const tw_array &array);

// The size that schedules are chosen by: that of the first input, or of the first output if there is none.
ImageSize call_size(const Pipeline &pipeline, const Device &device, const std::vector<Array> &inputs,
                    const Scalars &parameters);

// Every knob of `schedule` by name, the build-time ones included.
Settings settings_of(const TargetSpace &space, const Schedule &schedule);
// Whether `name` is a knob of `space`, of either kind.
bool has_knob(const TargetSpace &space, const std::string &name);
// "block_x=32 block_y=8 (from the tuning record /path)".
std::string describe(const Plan &plan, tw_device kind);

}  // namespace tilewright
